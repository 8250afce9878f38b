# The host is a gateway, and a scripted peer owns the Actor.
shared:
  - &p [p.listen: { node: { role: Server } }, p.register: null, p.admit: null, p.claim: { actor: x }]
  - &connected { Reply: { table: { Bound: { connected: true, generation: first } } } }
  - &binding
    - a.start: { role: Client, gateway: { metadata: [locale] } }
    - *p
    - u.login: { to: a, token: { bind: [x] } }
    - { p.expect: { Routed: { kind: Actor, target: x, operation: Session, packet: bind } }, as: bind }
  - &bound [*binding, p.send: *connected, { u.read: Welcome, as: welcome }]
  - &push { kind: Session, target: x, packet: news, bindings: [$bind.table.token] }
  - &release { kind: Session, target: x, operation: Session, packet: release }

cases:
  - name: binds by the Actor's id, and takes a push before the answer
    rules: [SS-17, SS-21]
    steps:
      - *binding
      - { check: $bind.table.nodes, gives: [{ mesh: main, rid: $a.rid }] }
      - p.tell: { <<: *push, json: early }
      - { u.read: Push, gives: { packet: news, json: early } }
      - p.send: *connected
      - { u.read: Welcome, gives: { session_id: $bind.table.session_id } }

  - name: unbinds after a bind that failed
    rules: [SS-17]
    steps:
      - *binding
      - p.send: { Reply: { failure: { code: DeadlineExceeded } } }
      - p.expect: { Routed: { packet: unbind, table: { token: $bind.table.token } } }

  - name: relays with the token, and keeps a failure's words from the client
    rules: [SS-19, SS-8]
    steps:
      - *bound
      - u.ask: { packet: run, json: 5, metadata: [{ key: locale, value: fi }, { key: admin, value: "1" }] }
        later: call
      - p.expect: { Routed: { kind: Actor, target: x, operation: Call, packet: run, json: 5 } }
        gives: { bindings: [$bind.table.token], metadata: [key: locale] }
      - p.send: { Reply: { failure: { code: InternalFailure, message: secret, error_id: e1 } } }
      - await: call
        fails: { code: InternalFailure, error_id: e1, message: { $not: { $contains: secret } } }
      - { u.ask: { packet: run }, later: refused }
      - p.expect: Routed
      - p.send: { Reply: { failure: { code: Rejected, message: poor }, json: 2 } }
      - { await: refused, fails: { code: Rejected, message: poor, detail: 2 } }

  - name: sends nothing for an Actor id that the session is not bound to
    rules: [SS-19]
    steps:
      - *bound
      - p.claim: { actor: y }
      - { u.ask: { packet: run, actor: y }, fails: { code: NotFound, not_run: true } }
      - p.quiet: Routed

  - name: passes over unknown tokens, and answers a flush behind the pushes
    rules: [SS-21]
    steps:
      - *bound
      - { p.tell: { <<: *push, bindings: [stale, $bind.table.token], json: $i }, times: 10 }
      - p.tell: { <<: *push, bindings: [stale], json: lost }
      - p.call: { kind: Session, target: x, operation: Session, packet: flush }
      - u.ask:
      - { u.got: Push, pluck: "*.json", gives: { $range: 10 } }

  - name: closes a session that is released as
    rules: [SS-18, SS-27, SS-11]
    each:
      Replaced: [Replaced, false]
      Kicked: [Kicked, false]
      ActorEnded: [ActorEnded, false]
      ActorLost: [ActorLost, true]
    steps:
      - *bound
      - p.tell: { <<: *release, table: { BindingNotice: { token: $bind.table.token, reason: $it.0 } } }
      - { u.dismissed: $it.0, gives: { reconnect: $it.1 } }

  - name: unbinds behind what it relayed, and again if that fails
    rules: [SS-24]
    steps:
      - *bound
      - u.post: { packet: tell, json: last }
      - u.write: { Close: { reason: Closed } }
      - p.expect: { Routed: { packet: tell, json: last } }
      - &unbind
        p.expect: { Routed: { packet: unbind, table: { token: $bind.table.token, reason: Closed } } }
      - p.send: { Reply: { failure: { code: Unavailable } } }
      - *unbind

  - name: asks after its Actors when it loses a server
    rules: [SS-26]
    steps:
      - *bound
      - [q.listen: { node: { role: Server } }, q.register: null, q.admit: null, q.close: null]
      - p.expect: { Routed: { target: x, packet: check, table: { token: $bind.table.token } } }
      - p.send: { Reply: { table: { Bound: { connected: false } } } }
      - u.dismissed: ActorLost
