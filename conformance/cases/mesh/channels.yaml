shared:
  - &pair
    - b.start: { serve: { work: 100, other: 100 } }
    - a.start: { call: [work, other], connect: [b] }
    - a.knows: { b: Serving }
  - &three
    - b.start: { serve: { work: 3 } }
    - c.start: { serve: { work: 1 } }
    - a.start: { connect: [b, c] }
    - a.knows: { b: Serving, c: Serving }
  - &forty-calls { a.call: {}, times: 40, pluck: json.host }

cases:
  - name: calls cross a link in both directions
    rules: [CH-2, CH-6, CL-9]
    quick: true
    steps:
      - *pair
      - a.call: { json: { tag: "\U0001F3B2" } }
        gives: { json: { host: b, tag: "\U0001F3B2" } }
      - b.call: { rid: a }
        gives: { json: { host: a } }

  - name: shares calls by weight
    rules: [CH-3]
    quick: true
    steps:
      - *three
      - <<: *forty-calls
        gives: { $tally: { b: 30, c: 10 } }

  - name: counts its own node like any other
    rules: [CH-2, CH-3]
    steps:
      - b.start: { serve: { work: 3 } }
      - a.start: { serve: { work: 1 }, connect: [b] }
      - a.knows: { b: Serving }
      - <<: *forty-calls
        gives: { $tally: { b: 30, a: 10 } }

  - name: follows a change of weight over the same link
    rules: [CH-2, CH-5, HS-14, HS-15]
    quick: true
    steps:
      - *three
      - b.set_weight: { channel: work, weight: 0 }
      - a.knows: { b: { weights: { work: 0 } } }
      - <<: *forty-calls
        gives: { $tally: { c: 40 } }
      - a.call: { rid: b }
        gives: { json: { host: b } }
      - b.set_weight: { channel: work, weight: 10000 }
      - a.knows: { b: { weights: { work: 10000 } } }
      - <<: *forty-calls
        gives: { $tally: { b: 40 } }
      - a.events: { event: peer_lost }
        gives: []

  - name: a call with no eligible node fails after the send timeout
    rules: [CH-2, CH-4, CL-4]
    steps:
      - a.start: { serve: { work: 0 }, settings: { send_timeout_ms: 100 } }
      - mark:
      - a.call:
        fails: { code: Unavailable, not_run: true }
        not_before_ms: 90

  - name: a call waits for a server that comes later
    rules: [CH-4]
    steps:
      - a.start:
      - a.call:
        later: request
      - b.start: { serve: { work: 100 }, connect: [a] }
      - await: request
        gives: { json: { host: b } }

  - name: fails at once a call to
    rules: [CH-1, CH-6, ER-2]
    each:
      a channel that is tied to no mesh: [NotConfigured, channel: missing]
      a mesh that it is not in: [NotConfigured, { mesh: missing, rid: a }]
      an RID that is no member: [NotFound, rid: missing]
    steps:
      - a.start:
      - a.call: $it.1
        fails: { code: $it.0, not_run: true }

  - name: keeps each channel to its own mesh and relays nothing
    rules: [CH-1]
    steps:
      - b.start: { name: east, serve: { work: 100, other: 100 } }
      - c.start: { name: west, serve: { work: 100, other: 100 } }
      - a.start:
          meshes:
            - { name: east, call: [work], connect: [b] }
            - { name: west, call: [other], connect: [c] }
      - a.knows: { b: Serving, c: Serving }
      - <<: *forty-calls
        gives: { $tally: { b: 40 } }
      - a.call: { channel: other }
        gives: { json: { host: c } }
      - b.call: { mesh: east, rid: c }
        fails: NotFound

  - name: channels and node contracts have separate names
    rules: [CH-7]
    steps:
      - a.start: { serve: { work: 100 } }
      - p.join: a
      - p.call: { kind: Node, target: work }
        fails: NotFound
      - p.call: { kind: Channel, target: admin }
        fails: NotFound

  - name: tells a node handler its caller and a channel handler only its channel
    rules: [CH-7]
    steps:
      - b.start: { serve: { work: 100 }, contracts: [work] }
      - a.start: { connect: [b] }
      - a.call:
      - a.call: { rid: b, contract: work }
      - b.events: { event: handled }
        gives:
          - { kind: Channel, channel: work, mesh: null, source: null }
          - { kind: Node, mesh: main, source: a }

  - name: a call to its own node is like any other
    rules: [CH-8]
    each:
      in its message limit: [CapacityExceeded, { packet: echo, bytes: { $bytes: 2049 } }]
      in its format: [TypeMismatch, bytes: e30=]
      in its timeout: [DeadlineExceeded, { json: { hold: gate }, timeout_ms: 50 }]
      in its failure: [InternalFailure, json: { fail: broken }]
    steps:
      - a.start: { serve: { work: 100 }, settings: { message_bytes: 2048 } }
      - a.call: $it.1
        fails: $it.0
      - a.call: { rid: a }
        gives: { json: { host: a } }

  - name: a handler that waits holds up nobody
    rules: [CH-9]
    steps:
      - *pair
      - a.call: { json: { hold: gate } }
        later: held
      - a.call:
      - a.call: { channel: other }
      - b.call: { rid: a }
      - pending: held
      - b.open: gate
      - await: held

  - name: queues calls beyond the limit on handlers in flight for that channel only
    rules: [CH-9, CL-5]
    steps:
      - b.start: { serve: { work: 100, other: 100 }, settings: { handlers_in_flight: 2 } }
      - a.start: { call: [work, other], connect: [b] }
      - a.tell: { json: { tag: $i, hold: gate } }
        times: 5
      - b.handled: [0, 1]
      - a.call: { channel: other, json: { tag: other } }
      - b.handled: [0, 1, other]
      - b.open: gate
      - b.handled: [0, 1, other, 2, 3, 4]
