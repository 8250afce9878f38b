shared:
  - &plain { topology: ClientServer, mesh: work }
  - &client { <<: *plain, to: a, node: { channels: [] } }
  - &automatic { $regex: ".+-[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}" }
  - &two-ready { a.is: { nodes: [peers: [state: Serving, state: Serving]] } }

cases:
  - name: a server describes itself and answers
    rules: [CS-1]
    steps:
      - a.start: { servers: [weight: 7] }
      - p.join: *client
        gives:
          {
            <<: *plain,
            node:
              { rid: *automatic, role: None, endpoint: $a.endpoint, channels: [{ name: work, weight: 7 }] },
          }
      - { p.call: { json: { tag: 1 } }, gives: { json: { host: a, tag: 1 } } }
      - { a.saw: { event: handled }, gives: { kind: Channel, channel: work, source: null } }

  - name: a client describes itself and calls
    rules: [CS-1]
    steps:
      - p.listen: *plain
      - { a.start: { clients: [connect: [p]] }, later: start }
      - p.admit:
        gives: { <<: *plain, node: { rid: *automatic, role: None, endpoint: null, channels: [] } }
      - await: start
      - { a.call: null, later: call }
      - p.expect: { Routed: { kind: Channel, target: work } }
      - p.send: { Reply: { json: 5 } }
      - { await: call, gives: { json: 5 } }

  - name: a server refuses
    rules: [CS-1, HS-9]
    each:
      a node of a mesh with its name: { topology: Mesh }
      a client of another channel: { mesh: other }
    steps:
      - a.start: { servers: [{}] }
      - p.dial: *client
      - p.send: { Hello: $it }
      - p.rejected: MeshMismatch

  - name: a client shares calls by weight and follows a change
    rules: [CS-2, CH-3]
    steps:
      - b.start: { servers: [weight: 3] }
      - c.start: { servers: [weight: 1] }
      - a.start: { clients: [connect: [b, c]] }
      - *two-ready
      - { a.call: null, times: 8, pluck: json.host, gives: { $tally: { b: 6, c: 2 } } }
      - b.set_weight: { channel: work, weight: 0 }
      - a.is: { nodes: [peers: { $unordered: [weights: { work: 0 }, weights: { work: 1 }] }] }
      - { a.call: null, times: 3, pluck: json.host, gives: [c, c, c] }

  - name: a client with no server fails after the send timeout
    rules: [CS-2, CH-4]
    steps:
      - a.start: { store: true, clients: [{}], settings: { send_timeout_ms: 50 } }
      - mark:
      - { a.call: null, fails: { code: Unavailable, not_run: true }, not_before_ms: 45 }

  - name: a server alone cannot call its channel
    rules: [CS-2]
    steps:
      - a.start: { servers: [{}] }
      - p.join: { <<: *plain, to: a }
      - { a.call: null, fails: NotConfigured }
      - p.quiet: Routed

  - name: a host reaches its own server through its client
    rules: [CS-2, CS-3]
    steps:
      - a.start: { store: true, servers: [{}], clients: [{}] }
      - { a.call: null, gives: { json: { host: a } } }

  - name: a server finishes its calls as it drains
    rules: [CS-1, SD-3, SD-4]
    steps:
      - b.start: { servers: [{}] }
      - a.start: { clients: [connect: [b]] }
      - { a.call: { json: { tag: 1, hold: gate } }, later: call }
      - b.handled: [1]
      - { b.shutdown: null, later: stop }
      - a.is: { nodes: [peers: [state: Draining]] }
      - b.open: gate
      - { await: call, gives: { json: { tag: 1 } } }
      - await: stop

  - name: works under a trust profile
    rules: [CS-1, SE-2]
    steps:
      - b.start: { servers: [trust: { name: blue, keys: $keys.0, allow: [$keys.1.public_key] }] }
      - a.start:
          clients:
            - trust: { name: blue, keys: $keys.1, allow: [$keys.0.public_key] }
              connect: [{ to: b, server_key: $keys.0.public_key }]
      - { a.call: null, gives: { json: { host: b } } }
      - c.start: { clients: [connect: [b]], settings: { send_timeout_ms: 50, handshake_timeout_ms: 200 } }
      - { c.call: null, fails: Unavailable }

  - name: a server has a descriptor and a client has none
    rules: [CS-3]
    steps:
      - a.start: { store: true, servers: [{}] }
      - b.start: { store: true, clients: [{}] }
      - {
          directory: null,
          gives: [{ kind: server, scope: work, rid: $a.rid, node: { endpoint: $a.endpoint } }],
        }

  - name: a client dials every server of its channel whatever its RID
    rules: [CS-3]
    steps:
      - a.start: { store: true, clients: [{}] }
      - r.listen: *plain
      - r.register: { kind: server, scope: other }
      - r.register: { kind: node, scope: work }
      - p.listen: { <<: *plain, node: { rid: "!" } }
      - p.register: { kind: server, scope: work }
      - q.listen: { <<: *plain, node: { rid: "~" } }
      - q.register: { kind: server, scope: work }
      - p.admit:
      - q.admit:
      - *two-ready
      - { r.status: null, gives: { connections: 0 } }

  - name: a client with endpoints dials only those
    rules: [CS-3]
    steps:
      - p.listen: *plain
      - p.register: { kind: server, scope: work }
      - b.start: { servers: [{}] }
      - a.start: { store: true, clients: [connect: [b]] }
      - { a.call: null, gives: { json: { host: b } } }
      - { p.status: null, gives: { connections: 0 } }

  - name: a name in a mesh cannot also be
    rules: [CS-4, ER-6]
    each:
      a server: { meshes: [serve: { work: 100 }], servers: [{}] }
      a client: { meshes: [{}], clients: [connect: [p]] }
    steps:
      - p.listen:
      - { a.start: $it, fails: ConfigError }
