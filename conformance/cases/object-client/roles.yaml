shared:
  - &idle { role: Client, channels: [] }

cases:
  - name: a host with no role cannot
    rules: [OB-1]
    each:
      call an object: { a.call: { actor: x }, fails: NotConfigured }
      create one: { a.create: { actor: x }, fails: NotConfigured }
      find one: { a.find: { spot: x }, fails: NotConfigured }
      list them: { a.list: { spot: null }, fails: NotConfigured }
      destroy one: { a.destroy: { actor: x }, fails: NotConfigured }
    steps:
      - a.start: { store: true }
      - $it

  - name: a Client does not start with
    rules: [OB-1, ER-6]
    each:
      no store: { role: Client, store: false, rid: null }
      manual mode: { role: Client, discovery: manual }
      a fixed RID: { role: Client, rid: a, rid_prefix: null }
      a node contract: { role: Client, contracts: [admin] }
    steps:
      - { a.start: $it, fails: ConfigError }

  - name: a Client offers no placement and claims nothing
    rules: [OB-1]
    steps:
      - a.start: { role: Client }
      - { p.join: a, gives: { node: { role: Client, placement: null } } }
      - { a.events: { script: claim }, gives: [] }

  - name: a Client refuses a call for an object
    rules: [OB-12]
    steps:
      - a.start: { role: Client }
      - p.join: a
      - { p.call: { actor: x }, fails: { code: NotFound, not_run: true } }
      - p.expect: { Reroute: { kind: Actor, target: x } }

  - name: an acceptor refuses by row 7 a Client that serves no channel
    rules: [HS-9]
    steps:
      - a.start: { role: Client }
      - p.dial: { to: a, node: *idle }
      - p.send: Hello
      - p.rejected: NotNeeded

  - name: a dialer refuses by row 7 a Client that serves no channel
    rules: [HS-9]
    steps:
      - a.start: { role: Client }
      - p.listen: { node: *idle }
      - p.register: { node: { role: None } }
      - p.pick_up:
      - p.send: Accept
      - p.rejected: NotNeeded

  - name: two Clients link if a channel of weight 0 is served by
    rules: [HS-9]
    each:
      the acceptor: [{ work: 0 }, []]
      the dialer: [{}, [{ name: work, weight: 0 }]]
    steps:
      - a.start: { role: Client, serve: $it.0 }
      - p.join: { to: a, node: { role: Client, channels: $it.1 } }
      - a.knows: { p: Serving }

  - name: a Client does not dial another that serves no channel
    rules: [DS-5]
    steps:
      - a.start: { role: Client }
      - p.listen: { node: *idle }
      - p.register:
      - q.listen: { node: { role: Client } }
      - q.register:
      - q.admit:
      - { p.status: null, gives: { connections: 0 } }
