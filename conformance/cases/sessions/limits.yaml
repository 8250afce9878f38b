cases:
  - name: closes a connection that does not log in in time
    rules: [SS-12]
    steps:
      - a.start: { meshes: [], gateway: { limits: { login_timeout_ms: 200 } } }
      - mark:
      - u.visit: a
      - v.login: { to: a, token: { hold: g } }
      - { u.dismissed: LoginTimeout, not_before_ms: 190 }
      - v.dismissed: LoginTimeout

  - name: makes room by closing a stranger, and is otherwise full
    rules: [SS-13]
    steps:
      - a.start: { meshes: [], gateway: { limits: { connections: 2 } } }
      - u.visit: a
      - v.enter: a
      - w.enter: a
      - u.dismissed: Full
      - x.visit: a
      - { x.dismissed: Full, gives: { reconnect: true } }
      - v.ask:

  - name: allows a burst and closes a flood
    rules: [SS-14]
    steps:
      - a.start: { meshes: [], gateway: { limits: { packet_rate: 1, packet_burst: 40 } } }
      - u.enter: a
      - { u.ask: null, times: 39 }
      - { u.post: null, times: 30 }
      - u.dismissed: RateLimited

  - name: refuses a request beyond those in flight
    rules: [SS-15]
    steps:
      - a.start: { meshes: [], gateway: { limits: { requests_in_flight: 2 } } }
      - u.enter: a
      - { u.ask: { json: { hold: g } }, times: 2, later: held }
      - { u.ask: null, fails: { code: CapacityExceeded, not_run: true } }
      - a.open: g
      - await: held
      - u.ask:

  - name: stops reading a client whose packets wait, and drops none
    rules: [SS-15]
    steps:
      - a.start: { meshes: [], gateway: { limits: { queued_bytes: 4096 } } }
      - u.enter: a
      - { u.post: { json: { tag: $i, hold: g, pad: { $text: 30000 } } }, times: 30 }
      - { u.ask: { packet: missing }, later: last }
      - pass_ms: 150
      - pending: last
      - a.open: g
      - { await: last, fails: NotFound }
      - a.handled: { $range: 30 }

  - name: fails its own push to a client that makes no room
    rules: [SS-16]
    steps:
      - a.start: { meshes: [], gateway: {}, settings: { send_timeout_ms: 100 } }
      - u.enter: a
      - u.stall:
      - { u.ask: { json: { push: { count: 1000, fill: 60000 }, catch: true, tag: 1 } }, later: call }
      - a.handled: [1]
      - u.post: { json: { tag: 2 } }
      - a.handled: [1, 2]
      - u.stall: false
      - { await: call, gives: { json: { result: { error: { code: DeadlineExceeded } } } } }

  - name: closes a client that does not read its Actor's pushes, and no other
    rules: [SS-16]
    steps:
      - a.start: { role: Server, gateway: {} }
      - a.create: { actor: x }
      - u.enter: { to: a, token: { bind: [x] } }
      - v.enter: a
      - u.stall:
      - a.call: { actor: x, json: { push: { count: 400, fill: 60000 } } }
      - a.saw: { hook: disconnected, id: x, reason: SlowReader }
      - v.ask:

  - name: keeps only the latest for a client that is behind
    rules: [SS-23]
    steps:
      - a.start: { role: Server, gateway: {} }
      - a.create: { actor: x }
      - u.enter: { to: a, token: { bind: [x] } }
      - u.stall:
      - a.call: { actor: x, json: { push: { count: 400, fill: 60000, latest: true } } }
      - u.stall: false
      - u.read: { Push: { json: { n: 399 } } }
      - { u.got: Push, gives: { $not: { $length: 400 } } }
      - u.ask:
