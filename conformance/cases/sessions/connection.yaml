# A gateway with no mesh, and scripted clients.
shared:
  - &open [a.start: { meshes: [], gateway: {} }, u.enter: a]
  - &transports { TCP: false, WebSocket: true }

cases:
  - name: carries requests and pushes over
    rules: [SS-1, SS-5]
    each: *transports
    steps:
      - a.start: { meshes: [], gateway: { limits: { packet_bytes: 50000 } } }
      - { u.enter: { to: a, web: $it }, gives: { packet_bytes: 50000, heartbeat_ms: 600000 } }
      - { u.ask: { packet: echo, payload: { $bytes: 40000 } }, gives: { payload: { $bytes: 40000 } } }
      - u.post: { json: { push: { count: 20 } } }
      - { u.read: Push, times: 20, pluck: json.n, gives: { $range: 20 } }

  - name: closes for a packet that is too large
    rules: [SS-1]
    each:
      TCP: [false, { bytes: "", length: 1025 }]
      WebSocket: [true, { bytes: { $bytes: 1025 } }]
    steps:
      - a.start: { meshes: [], gateway: { limits: { packet_bytes: 1024 } } }
      - u.enter: { to: a, web: $it.0 }
      - u.write: $it.1
      - u.dismissed: PacketTooLarge

  - name: refuses to listen beyond loopback in the clear
    rules: [SS-2]
    steps:
      - { a.start: { meshes: [], gateway: { listen: ["ws://0.0.0.0:0"] } }, fails: ConfigError }

  - name: checks a page's origin
    rules: [SS-3]
    each:
      against its own address: [null, own, "http://127.0.0.1:1"]
      against a list: [["https://game.test"], "https://game.test", "https://game.test.other.test"]
    steps:
      - a.start: { meshes: [], gateway: { origins: $it.0 } }
      - u.enter: { to: a, web: true, origin: $it.1 }
      - { v.visit: { to: a, web: true, origin: $it.2 }, fails: { status: 403 } }

  - name: closes only the session that sends
    rules: [SS-4, SS-11]
    each:
      garbage: [false, { bytes: "/////wAAAAA=" }]
      an empty packet: [false, { bytes: "" }]
      text: [true, { text: hello }]
      a second Login: [false, { Login: { version: 1, token: "{}" } }]
      a Push: [false, { Push: { packet: news } }]
    steps:
      - *open
      - v.enter: { to: a, web: $it.0 }
      - v.write: $it.1
      - { v.dismissed: ProtocolError, gives: { reconnect: false } }
      - u.ask:

  - name: closes a connection that begins with
    rules: [SS-4]
    each:
      a call: { ClientCall: { call_id: 1, packet: echo } }
      another version: { Login: { version: 2, token: "{}" } }
    steps:
      - a.start: { meshes: [], gateway: {} }
      - u.visit: a
      - u.write: $it
      - u.dismissed: ProtocolError
      - a.handled: []

  - name: turns a client away when its login
    rules: [SS-5, SS-11]
    each:
      is refused: [{ reject: 1 }, Unauthorized, false]
      fails: [{ fail: secret }, InternalFailure, true]
    steps:
      - a.start: { meshes: [], gateway: {} }
      - u.login: { to: a, token: $it.0 }
      - { u.dismissed: $it.1, gives: { reconnect: $it.2, message: { $not: { $contains: secret } } } }
      - { u.got: Welcome, gives: [] }

  - name: runs a session's packets and its end in order, apart from other sessions
    rules: [SS-6]
    steps:
      - *open
      - u.post: { json: { tag: 1, hold: g } }
      - u.post: { json: { tag: 2 } }
      - u.write: { Close: { reason: Closed } }
      - a.handled: [1]
      - v.enter: a
      - v.ask: { json: { tag: 3 } }
      - a.handled: [1, 3]
      - { a.events: { hook: session_ended }, gives: [] }
      - a.open: g
      - a.saw: { hook: session_ended, reason: Closed }
      - a.handled: [1, 3, 2]

  - name: drops what a kicked session had queued
    rules: [SS-6, SS-11]
    steps:
      - *open
      - u.post: { json: { tag: 1, hold: g, push: { count: 3 }, kick: bye } }
      - u.post: { json: { tag: 2 } }
      - { u.ask: { packet: missing }, fails: NotFound }
      - a.open: g
      - { u.dismissed: Kicked, gives: { message: bye, reconnect: false } }
      - { u.got: Push, gives: { $length: 3 } }
      - a.saw: { hook: session_ended, reason: Kicked }
      - a.handled: [1]

  - name: fails only the call
    rules: [SS-7]
    each:
      to a method that is not exposed: [{ packet: admin }, NotFound]
      of the wrong kind: [{ packet: tell_here }, TypeMismatch]
      in the wrong format: [{ packet: echo, json: 1 }, TypeMismatch]
    steps:
      - *open
      - { u.ask: $it.0, fails: { code: $it.1, not_run: true } }
      - u.ask: { json: { tag: 1 } }
      - a.handled: [1]

  - name: passes on only the metadata that is allowed
    rules: [SS-7]
    steps:
      - a.start: { meshes: [], gateway: { metadata: [locale] } }
      - u.enter: a
      - u.ask: { metadata: [{ key: locale, value: fi }, { key: admin, value: "yes" }] }
      - { a.saw: { event: handled }, gives: { metadata: { $equals: { locale: fi } } } }

  - name: gives one reply however many are tried
    rules: [SS-9]
    steps:
      - *open
      - { u.ask: { json: { replies: [first, second] } }, gives: { json: first } }
      - a.saw: { hook: reply_failed, error: { code: InvalidOperation } }
      - u.ask:
      - { u.got: Reply, gives: [call_id: 1, call_id: 2] }

  - name: closes a client that answers no heartbeats, and keeps one that does
    rules: [SS-10]
    steps:
      - a.start: { meshes: [], gateway: {}, settings: { ping_interval_ms: 150 } }
      - { u.enter: a, gives: { heartbeat_ms: 150 } }
      - mark:
      - v.enter: a
      - v.doze:
      - { v.dismissed: Silent, gives: { reconnect: true }, not_before_ms: 450 }
      - u.ask:

  - name: answers what it took before it closes for a shutdown
    rules: [SS-29]
    steps:
      - *open
      - v.enter: a
      - { u.ask: { json: { tag: 1, hold: g } }, later: owed }
      - a.handled: [1]
      - { a.shutdown: null, later: stop }
      - { v.dismissed: ShuttingDown, gives: { reconnect: true } }
      - { u.ask: null, fails: { code: ShuttingDown, not_run: true } }
      - pending: stop
      - a.open: g
      - await: owed
      - u.dismissed: ShuttingDown
      - await: stop
