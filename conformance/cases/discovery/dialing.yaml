shared:
  - &member { store: true, serve: { work: 100 } }
  - &trust { name: blue, keys: $keys.0, allow: [$keys.1.public_key] }
  - &linked [a.start: *member, p.listen: null, p.register: null, p.admit: null]
  # The host has read p's descriptor by the time that it dials q.
  - &passed-over
    - q.register:
    - q.pick_up:
    - pass_ms: 30
    - { p.status: null, gives: { connections: 0 } }

cases:
  - name: hosts find each other in any order
    rules: [DS-5, CH-3]
    steps:
      - b.start: *member
      - c.start: *member
      - a.start: { store: true }
      - a.knows: { b: Serving, c: Serving }
      - b.knows: { a: Serving, c: Serving }
      - { a.call: null, times: 4, pluck: json.host, gives: { $tally: { b: 2, c: 2 } } }
      - { b.events: { event: peer_ready }, gives: { $length: 2 } }

  - name: dials a larger RID and expects it
    rules: [DS-5]
    steps:
      - a.start: *member
      - p.listen:
      - p.register:
      - { p.pick_up: null, gives: { expected_rid: p, node: { rid: $a.rid } } }

  - name: reads the directory on a hint
    rules: [DS-5, ST-15]
    steps:
      - a.start: { store: true, settings: { renew_interval_ms: 200000 } }
      - p.listen:
      - p.register:
      - p.pick_up:

  - name: reads the directory at each interval
    rules: [DS-5]
    steps:
      - a.start: *member
      - { a.events: { script: directory }, eventually: true, gives: { $length: { $above: 5 } } }

  - name: passes over a descriptor
    rules: [DS-5, DS-6]
    each:
      with a smaller RID: { node: { rid: A } }
      of another mesh: { scope: other }
      of a server: { kind: server }
      that is Draining: { node: { state: Draining } }
      that is Stopped: { node: { state: Stopped } }
      with no endpoint: { node: { endpoint: null } }
      that does not decode: { body: nonsense }
      with a trust profile: { node: { trust_profile: blue, public_key: $keys.1.public_key } }
      on the loopback of another machine: { node: { machine: elsewhere.invalid } }
      # This is not loopback by SE-1, yet a host that wrongly dials it reaches only the runner's own peer.
      beyond loopback: { node: { endpoint: { $join: ["tcp://0.0.0.0:", $p.port] } } }
    steps:
      - a.start: *member
      - p.listen:
      - p.register: $it
      - q.listen:
      - *passed-over

  - name: with a trust profile dials only by an allowed key
    rules: [DS-5, DS-6]
    each:
      not one off the list: { name: blue, keys: $keys.2 }
      not one of another profile: { name: green, keys: $keys.1 }
      not without one: null
    steps:
      - a.start: { store: true, trust: *trust }
      - p.listen: { trust: $it }
      - p.register:
      - q.listen: { trust: { name: blue, keys: $keys.1 } }
      - *passed-over

  - name: reports a descriptor that it must not dial once
    rules: [DS-6]
    advice: true
    steps:
      - a.start: *member
      - p.listen: { node: { rid: stranger, trust_profile: blue } }
      - p.register:
      - a.saw: &report { event: log, text: { $contains: stranger } }
      - q.listen:
      - *passed-over
      - { a.events: *report, gives: { $length: 1 } }

  - name: reaches a successor at the endpoint of a crashed node
    rules: [DS-7]
    steps:
      - p.listen:
      - q.register:
          { node: { rid: old, generation: "5", revision: "1", state: Serving, endpoint: $p.endpoint } }
      - p.register:
      - { a.start: *member, later: start }
      - { p.admit: null, gives: { expected_rid: null } }
      - await: start
      - a.knows: { p: Serving }

  - name: dials again while the descriptor is open
    rules: [DS-8, LK-2]
    steps:
      - *linked
      - p.send: Reject
      - p.admit:

  - name: keeps a link whose descriptor has gone and then dials no more
    rules: [DS-8]
    steps:
      - *linked
      - revoke: p
      - q.listen:
      - q.register:
      - q.admit:
      - p.call:
      - p.quiet: [Goodbye, Reject]
      - s.listen:
      - p.close:
      - a.knows: { p: null }
      - s.register:
      - s.admit:
      - r.listen: { at: $p.endpoint }
      - pass_ms: 120
      - { r.status: null, gives: { connections: 0 } }

  - name: channels carry on when the lease lapses
    rules: [DS-8, OW-3]
    steps:
      - store: { lease_ms: 1500 }
      - a.start: { store: true }
      - b.start: *member
      - a.knows: { b: Serving }
      - a.cut:
      - b.cut:
      - { directory: null, eventually: true, gives: [] }
      - { a.call: null, gives: { json: { host: b } } }
      - { b.call: { rid: $a.rid }, gives: { json: { host: a } } }
      - { a.events: { event: peer_lost }, gives: [] }
