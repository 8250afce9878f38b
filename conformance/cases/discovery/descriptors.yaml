shared:
  - &member { store: true, serve: { work: 100 } }
  - &uuid "-[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}"

cases:
  - name: a node describes itself
    rules: [DS-1, DS-2, HS-1, ST-1, ST-2, ST-4]
    steps:
      - a.start: { store: true, serve: { work: 7 } }
      - directory:
        eventually: true
        gives:
          - kind: node
            scope: main
            rid: { $regex: { $join: [a, *uuid] } }
            node:
              {
                rid: $a.rid,
                endpoint: $a.endpoint,
                state: Serving,
                role: None,
                channels: [{ name: work, weight: 7 }],
              }
      - a.saw: { script: acquire }
        gives: { lease_ms: "600000" }

  - name: a descriptor follows a change of weight
    rules: [DS-2]
    steps:
      - a.start: *member
      - a.set_weight: { channel: work, weight: 3 }
      - directory:
        eventually: true
        gives: [node: { channels: [weight: 3] }]

  - name: a descriptor says Draining and goes at the stop
    rules: [DS-2, OW-1]
    steps:
      - a.start: *member
      - a.tell: { json: { tag: 1, hold: gate } }
      - a.handled: [1]
      - { a.shutdown: null, later: stop }
      - { directory: null, eventually: true, gives: [node: { state: Draining }] }
      - a.open: gate
      - await: stop
      - { directory: null, eventually: true, gives: [] }

  - name: a manual node has no descriptor and dials none
    rules: [DS-1]
    steps:
      - p.listen:
      - p.register:
      - a.start: { store: true, discovery: manual, rid: a, rid_prefix: null }
      - { directory: null, gives: [rid: p] }
      - { p.status: null, gives: { connections: 0 } }

  - name: automatic mode refuses
    rules: [DS-1, ER-6]
    each:
      a fixed RID: [a.start: { store: true, rid: a, rid_prefix: null }]
      no store: [a.start: { discovery: automatic, rid: null }]
      a first intent: [a.start: { store: true, connect: [p] }]
      a later intent: [a.start: { store: true }, a.connect: p]
    steps:
      - p.listen:
      - { do: $it, fails: ConfigError }

  - name: a conflict fails startup with no second try
    rules: [DS-3]
    steps:
      - a.trap: { script: publish, result: [conflict] }
      - { a.start: *member, fails: ConfigError }
      - { a.events: { script: publish }, gives: { $length: 1 } }
      - { directory: null, gives: [] }

  - name: a replacement has a new RID
    rules: [DS-1, HS-1]
    steps:
      - a.start: { store: true, rid_prefix: game }
      - a.shutdown:
      - b.start: { store: true, rid_prefix: game }
      - { directory: null, eventually: true, gives: [rid: { $all: [$b.rid, $not: $a.rid] }] }

  - name: reserves its RID before it binds
    rules: [DS-4]
    steps:
      - a.start: *member
      - a.events: { script: { $any: [acquire, publish] } }
        as: calls
      - check: [$calls.0, $calls.1]
        gives:
          [script: acquire, { script: publish, table: { rid: $a.rid, endpoint: null, state: Preparing } }]
      - a.saw: { script: publish, table: { endpoint: $a.endpoint } }

  - name: is Preparing until its first dial has ended
    rules: [DS-4]
    steps:
      - p.listen:
      - p.register:
      - { a.start: *member, later: start }
      - { p.pick_up: null, gives: { node: { state: Preparing } } }
      - pending: start
      - p.send: Accept
      - { await: start, gives: { state: Serving, nodes: [peers: [rid: p]] } }

  - name: does not start without its store
    rules: [DS-4]
    steps:
      - store: { lease_ms: 300 }
      - a.cut:
      - mark:
      - {
          a.start: { store: true, settings: { store_timeout_ms: 100 } },
          fails: Unavailable,
          not_before_ms: 200,
        }
