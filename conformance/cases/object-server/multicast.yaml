shared:
  - &types { room: { subscribe: { channel: news, topic: zone } } }
  - &rooms { a.get_or_create: { spot: { $join: [r, $i] } }, times: 3 }
  - &server [a.start: { role: Server, types: *types }, *rooms]

cases:
  - name: lists the channel of a subscription
    rules: [MC-1]
    each:
      for events only: [{}, true]
      for calls too: [{ news: 100 }, false]
    steps:
      - a.start: { role: Server, serve: $it.0, types: *types }
      - {
          p.join: a,
          gives: { node: { channels: [{ name: news, weight: { $above: 0 }, events_only: $it.1 }] } },
        }

  - name: gives one frame to each Spot and passes it to no node
    rules: [MC-2, MC-4]
    steps:
      - *server
      - p.join: a
      - q.join: { to: a, node: { channels: [{ name: news, weight: 100 }] } }
      - p.send: { Multicast: { channel: news, topic: zone, sequence: "1", json: { tag: 1 } } }
      - a.handled: [1, 1, 1]
      - { a.events: { kind: Multicast, topic: zone }, pluck: "*.id", gives: { $unordered: [r0, r1, r2] } }
      - q.quiet: Multicast
      - a.get_or_create: { spot: late }
      - a.call: { spot: late, json: { tag: 2 } }
      - a.handled: [1, 1, 1, 2]

  - name: its own node hears it at weight 0
    rules: [MC-1]
    steps:
      - a.start: { role: Server, serve: { news: 0 }, types: *types }
      - *rooms
      - a.multicast: { json: { tag: 1 } }
      - a.handled: [1, 1, 1]

  - name: matches topics and prefixes once for each subscription
    rules: [MC-4]
    steps:
      - a.start: { role: Server, types: *types }
      - a.get_or_create: { spot: room }
      - a.multicast: { topic: zone.7, json: { tag: missed } }
      - a.call: { spot: room, json: { tag: add, subscribe: "zo*" } }
      - a.multicast: { topic: zone.7, json: { tag: prefix } }
      - a.multicast: { topic: zone, json: { tag: both } }
      - a.multicast: { topic: z, json: { tag: short } }
      - a.call: { spot: room, json: { tag: remove, unsubscribe: zone } }
      - a.call: { spot: room, json: { tag: remove, unsubscribe: "zo*" } }
      - a.multicast: { topic: zone, json: { tag: gone } }
      - a.call: { spot: room, json: { tag: end } }
      - a.handled: [add, prefix, both, remove, remove, end]

  - name: an event waits for its Spot's turn and sees no other handler's change
    rules: [MC-4, MC-5]
    steps:
      - *server
      - a.tell: { spot: r0, json: { tag: busy, hold: gate } }
      - a.handled: [busy]
      - { a.multicast: { json: { tag: 1, scribble: true } }, gives: { $equals: {} } }
      - a.handled: [busy, 1, 1]
      - a.open: gate
      - a.handled: [busy, 1, 1, 1]

  - name: drops an event for a full mailbox only
    rules: [MC-6]
    steps:
      - a.start: { role: Server, types: *types, settings: { mailbox_bytes: 10000 } }
      - [*rooms, p.join: a]
      - p.tell: { spot: r0, json: { tag: busy, hold: gate } }
      - p.tell: { spot: r0, json: { tag: ballast, pad: { $text: 9000 } } }
      - p.expect: Pause
      - a.multicast: { json: { tag: 1 } }
      - a.handled: [busy, 1, 1]
      - a.saw: { event: log, text: { $contains: news } }
      - a.open: gate
      - a.call: { spot: r0, json: { tag: end } }
      - a.handled: [busy, 1, 1, ballast, end]

  - name: a subscription ends with its Spot
    rules: [EX-7]
    steps:
      - *server
      - a.destroy: { spot: r1 }
      - a.multicast: { json: { tag: 1 } }
      - a.handled: [1, 1]
