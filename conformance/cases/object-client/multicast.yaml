shared:
  - &publisher { a.start: { role: Client, call: [news] } }
  - &listens { channels: [{ name: news, weight: 100, events_only: true }] }
  # Its first event leaves the host with no credit from p.
  - &starved
    - p.join: { to: a, node: *listens, limits: { window_bytes: 100 } }
    - a.multicast: { json: 0 }
    - { p.expect: Multicast, as: first }

cases:
  - name: sends one numbered frame to each eligible node
    rules: [MC-1, MC-2]
    steps:
      - *publisher
      - p.join: { to: a, node: *listens }
      - q.join: { to: a, node: { channels: [{ name: news, weight: 1 }] } }
      - { a.multicast: { json: $i }, times: 2 }
      - p.expect: &one { Multicast: { channel: news, topic: zone, packet: tell, sequence: "1", json: 0 } }
      - p.expect: &two { Multicast: { sequence: "2", json: 1 } }
      - [q.expect: *one, q.expect: *two, p.quiet: Multicast, q.quiet: Multicast]

  - name: sends one frame to a node that has several Spots
    rules: [MC-2]
    steps:
      - *publisher
      - p.listen: { node: { <<: *listens, role: Server } }
      - [p.register: null, p.admit: null, p.claim: { spot: x }, p.claim: { spot: y }]
      - [a.tell: { spot: x }, a.tell: { spot: y }, { p.expect: Routed, times: 2 }]
      - a.multicast:
      - [p.expect: Multicast, p.quiet: Multicast]

  - name: leaves out a node that
    rules: [MC-1, CH-2]
    each:
      has weight 0: { channels: [{ name: news, weight: 0, events_only: true }] }
      lacks the channel: {}
      is Draining: { <<: *listens, state: Draining }
    steps:
      - *publisher
      - p.join: { to: a, node: $it }
      - q.join: { to: a, node: *listens }
      - a.multicast:
      - q.expect: Multicast
      - p.quiet: Multicast

  - name: select-one passes over a node that takes only events
    rules: [MC-1]
    steps:
      - a.start: { role: Client, call: [news], settings: { send_timeout_ms: 50 } }
      - p.join: { to: a, node: *listens }
      - { a.call: { channel: news }, fails: Unavailable }
      - p.quiet: Routed

  - name: completes with no target and keeps nothing
    rules: [MC-2, MC-3]
    steps:
      - *publisher
      - { a.multicast: { json: early }, gives: { $equals: {} } }
      - p.join: { to: a, node: *listens }
      - a.multicast: { json: late }
      - p.expect: { Multicast: { json: late } }

  - name: waits for a place among the events in flight
    rules: [MC-3]
    steps:
      - a.start: { role: Client, call: [news], settings: { multicasts_in_flight: 1 } }
      - *starved
      - a.multicast: { json: 1 }
      - { a.multicast: { json: 2 }, later: second }
      - p.quiet: Multicast
      - pending: second
      - p.send: { Credit: { bytes: $first.cost } }
      - p.expect: { Multicast: { json: 1 } }
      - await: second

  - name: fails when no place comes within the send timeout
    rules: [MC-3]
    steps:
      - a.start: { role: Client, call: [news], settings: { multicasts_in_flight: 1, send_timeout_ms: 100 } }
      - *starved
      - { a.multicast: null, times: 10, fails: { code: DeadlineExceeded, not_run: true } }

  - name: a target with no credit affects no other
    rules: [MC-3]
    steps:
      - a.start: { role: Client, call: [news], settings: { send_timeout_ms: 100 } }
      - *starved
      - q.join: { to: a, node: *listens }
      - a.multicast: { json: 1 }
      - q.expect: { Multicast: { json: 1 } }
      - a.saw: { event: log, text: { $contains: news } }
      - p.send: { Credit: { bytes: $first.cost } }
      - p.sync:
      - a.multicast: { json: 2 }
      - p.expect: { Multicast: { json: 2 } }
