# The host calls an Actor that moves from p to q.
shared:
  - &moved
    - a.start: { role: Client }
    - [p.listen: { node: { role: Server } }, p.register: null, p.admit: null, p.claim: { actor: x }]
    - [q.listen: { node: { role: Server } }, q.register: null, q.admit: null]
    - [a.tell: { actor: x }, p.expect: Routed, p.mute: null, revoke: p, q.claim: { actor: x }]

cases:
  - name: holds its calls behind a Marker until
    rules: [RL-14, OB-11]
    each:
      it is answered: { p.send: Reply }
      it fails: { p.send: { Reply: { failure: { code: Unavailable } } } }
      the old link ends: { p.close: null }
    steps:
      - [*moved, p.send: { Reroute: { kind: Actor, target: x, rid: q } }, p.sync: null]
      - { a.tell: { actor: x, json: $i }, times: 3, later: calls }
      - p.expect: { Marker: { kind: Actor, target: x, hops: 0, call_id: { $above: 0 } } }
      - [q.quiet: Routed, $it]
      - { q.expect: Routed, times: 3, pluck: json, gives: [0, 1, 2] }

  - name: looks again when the owner is Draining
    rules: [RL-14]
    steps:
      - [*moved, p.send: { Update: { state: Draining } }, p.expect: Sealed]
      - { a.tell: { actor: x, json: 1 }, later: call }
      - [p.expect: Marker, q.quiet: Routed, p.send: Reply, q.expect: { Routed: { json: 1 } }]
