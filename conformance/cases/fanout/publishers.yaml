shared:
  - &publisher { a.start: { publishers: [{}] } }

cases:
  - name: greets every subscriber with a Beacon
    rules: [FO-1, FO-4]
    steps:
      - *publisher
      - { p.subscribe: a, gives: { channel: news, sequence: "0", interval_ms: 600000 } }
      - a.publish:
      - { q.subscribe: a, gives: { sequence: "1" } }

  - name: sends a Beacon in each interval
    rules: [FO-4]
    steps:
      - a.start: { publishers: [{}], settings: { ping_interval_ms: 20 } }
      - p.subscribe: a
      - { p.hear: { Beacon: { interval_ms: 20 } }, times: 3 }

  - name: numbers its events and sends each to every subscriber
    rules: [FO-1, FO-2]
    steps:
      - *publisher
      - p.subscribe: a
      - q.subscribe: a
      - a.publish: { json: 1, metadata: { tenant: blue } }
      - a.publish: { json: 2, topic: zone.7 }
      - p.hear: &first
          Multicast:
            {
              channel: news,
              packet: tell,
              topic: tell,
              sequence: "1",
              json: 1,
              metadata: [{ key: tenant, value: blue }],
            }
      - p.hear: &second { Multicast: { packet: tell, topic: zone.7, sequence: "2", json: 2 } }
      - q.hear: *first
      - q.hear: *second

  - name: completes with no subscriber and keeps nothing
    rules: [FO-3]
    steps:
      - *publisher
      - { a.publish: { json: early }, gives: { $equals: {} } }
      - { p.subscribe: a, gives: { sequence: "1" } }
      - a.publish: { json: late }
      - p.hear: { Multicast: { json: late, sequence: "2" } }

  - name: does not wait for a handler
    rules: [FO-3, FO-7]
    steps:
      - *publisher
      - b.start: { subscribers: [connect: [a]] }
      - { a.publish: { json: { tag: $i, hold: never } }, times: 3 }
      - b.handled: [0, 1, 2]

  - name: has a descriptor
    rules: [FO-1]
    steps:
      - a.start: { store: true, publishers: [{}] }
      - directory:
        gives:
          [
            {
              kind: publisher,
              scope: news,
              rid: { $regex: ".+-[0-9a-f-]{36}" },
              node: { endpoint: $a.endpoint },
            },
          ]

  - name: lets in only the keys that it allows
    rules: [FO-1, FO-5, SE-3]
    steps:
      - a.start: { publishers: [trust: { name: blue, keys: $keys.0, allow: [$keys.1.public_key] }] }
      - b.start:
          subscribers:
            - trust: { name: blue, keys: $keys.1, allow: [$keys.0.public_key] }
              connect: &intent [{ to: a, server_key: $keys.0.public_key }]
      - c.start:
          subscribers:
            [{ trust: { name: blue, keys: $keys.2, allow: [$keys.0.public_key] }, connect: *intent }]
          settings: { handshake_timeout_ms: 300 }
        gives: { subscribers: [ready: []] }
      - a.publish: { json: { tag: 1 } }
      - b.handled: [1]
      - c.handled: []

  - name: refuses to start
    rules: [CS-4, FO-1, SE-1]
    each:
      with the name of a mesh's channel: { meshes: [serve: { news: 100 }], publishers: [{}] }
      beyond loopback with no trust profile: { publishers: [advertise: "tcp://node.invalid:7000"] }
    steps:
      - { a.start: $it, fails: ConfigError }
