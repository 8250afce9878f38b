shared:
  - &greeted [p.greet: null, await: start]
  - &subscribed
    - p.broadcast:
    - { a.start: { subscribers: [connect: [p]] }, later: start }
    - *greeted

cases:
  - name: is Preparing until the first frame
    rules: [FO-5]
    steps:
      - p.broadcast:
      - { a.start: { subscribers: [connect: [p]] }, later: start }
      - p.greet: false
      - pending: start
      - p.emit: { Beacon: {} }
      - { await: start, gives: { subscribers: [{ channel: news, ready: [$p.endpoint] }] } }

  - name: gets every event from its start in order
    rules: [FO-5, FO-2]
    steps:
      - b.start: { publishers: [{}] }
      - a.start: { subscribers: [connect: [b]] }
      - { b.publish: { json: { tag: $i } }, times: 200 }
      - a.handled: { $range: 200 }

  - name: finds the publishers of its channel and no others
    rules: [FO-5]
    steps:
      - p.broadcast:
      - p.register: { kind: publisher, scope: other }
      - p.register: { kind: server, scope: news }
      - b.start: { store: true, publishers: [{}] }
      - a.start: { store: true, subscribers: [{}] }
      - c.start: { store: true, publishers: [{}] }
      - a.is: { subscribers: [ready: { $unordered: [$b.endpoint, $c.endpoint] }] }
      - b.publish: { json: { tag: b } }
      - a.handled: [b]
      - c.publish: { json: { tag: c } }
      - a.handled: [b, c]
      - { p.audience: null, gives: { connections: 0 } }

  - name: with endpoints dials only those
    rules: [FO-5]
    steps:
      - p.broadcast:
      - p.register: { kind: publisher, scope: news }
      - b.start: { publishers: [{}] }
      - {
          a.start: { store: true, subscribers: [connect: [b]] },
          gives: { subscribers: [ready: [$b.endpoint]] },
        }
      - { p.audience: null, gives: { connections: 0 } }

  - name: dials again after
    rules: [FO-6]
    each:
      a malformed frame: { vector: a string with a surrogate }
      a frame of a link: { Ping: { id: 1 } }
      an event of another channel: { Multicast: { channel: other, sequence: "1", json: { tag: stray } } }
      a Beacon of another channel: { Beacon: { channel: other } }
    steps:
      - *subscribed
      - p.emit: $it
      - p.greet:
      - { p.audience: null, eventually: true, gives: { connections: 2, open: 1 } }
      - p.emit: { Multicast: { sequence: "1", json: { tag: 1 } } }
      - a.handled: [1]

  - name: dials again when no frame comes in time
    rules: [FO-6]
    steps:
      - p.broadcast:
      - a.start: { subscribers: [connect: [p]], settings: { handshake_timeout_ms: 50 } }
      - { p.audience: null, eventually: true, gives: { connections: { $above: 1 } } }

  - name: dials again after a silence of three intervals
    rules: [FO-6]
    steps:
      - p.broadcast:
      - {
          a.start: { subscribers: [connect: [p]], settings: { ping_interval_ms: 10, dead_interval_ms: 30 } },
          later: start,
        }
      - mark:
      - p.greet: { interval_ms: 100 }
      - await: start
      - { p.greet: null, not_before_ms: 290 }

  - name: skips an unknown kind and an unknown packet
    rules: [FO-6, FO-7, FR-7]
    steps:
      - *subscribed
      - p.emit: { vector: an unknown kind }
      - p.emit: { Multicast: { sequence: "1", packet: nothing } }
      - p.emit:
          { Multicast: { sequence: "2", topic: zone.7, json: { tag: 1 }, metadata: [{ key: k, value: v }] } }
      - a.handled: [1]
      - {
          a.saw: { event: handled },
          gives: { kind: Fanout, packet: tell, topic: zone.7, metadata: { k: v } },
        }
      - { p.audience: null, gives: { connections: 1 } }

  - name: filters by topic
    rules: [FO-7, MC-4]
    steps:
      - b.start: { publishers: [{}] }
      - a.start: { subscribers: [{ connect: [b], topics: [rain, "zone.*", zone.7] }] }
      - b.publish: { topic: rainbow, json: { tag: 1 } }
      - b.publish: { topic: zone.7, json: { tag: 2 } }
      - b.publish: { topic: zones, json: { tag: 3 } }
      - b.publish: { topic: rain, json: { tag: 4 } }
      - a.handled: [2, 4]

  - name: logs a gap before
    rules: [FO-8]
    advice: true
    each:
      an event: { Multicast: { sequence: "9" } }
      a Beacon: { Beacon: { sequence: "9" } }
    steps:
      - *subscribed
      - p.emit: { Multicast: { sequence: "1", json: { tag: 1 } } }
      - a.handled: [1]
      - { a.events: { event: log }, gives: [] }
      - p.emit: $it
      - a.saw: { event: log, text: { $contains: news } }

  - name: drops what comes while it is paused
    rules: [FO-9]
    steps:
      - p.broadcast:
      - { a.start: { subscribers: [connect: [p]], settings: { job_queue_bytes: 100000 } }, later: start }
      - *greeted
      - p.emit: { Multicast: { sequence: "1", json: { tag: 1, hold: gate, pad: { $text: 90000 } } } }
      - a.is: { paused: true }
      - p.emit: { Multicast: { sequence: "2", json: { tag: 2 } } }
      # By the time that it dials again for this, it has read the event.
      - p.emit: { Ping: {} }
      - p.greet: { sequence: "2" }
      - a.open: gate
      - a.is: { paused: false }
      - p.emit: { Multicast: { sequence: "3", json: { tag: 3 } } }
      - a.handled: [1, 3]
      - a.saw: { event: log, text: { $contains: news } }

  - name: closes its sockets once it is Draining
    rules: [FO-9]
    steps:
      - *subscribed
      - p.emit: { Multicast: { sequence: "1", json: { tag: 1, hold: gate } } }
      - a.handled: [1]
      - { a.shutdown: null, later: stop }
      - { p.audience: null, eventually: true, gives: { connections: 1, open: 0 } }
      - pending: stop
      - a.open: gate
      - await: stop
