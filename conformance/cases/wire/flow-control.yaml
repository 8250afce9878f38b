shared:
  # Its first call leaves the host with no credit.
  - &spent
    - p.join: { to: a, limits: { window_bytes: 100 } }
    - a.tell:
    - p.expect: Routed
      as: first
  - &refill { p.send: { Credit: { bytes: $first.cost } } }
  - &paused
    - a.start: { serve: { work: 100 }, settings: { job_queue_bytes: 100000, window_bytes: 20000 } }
    - p.join: a
    - a.tell: { rid: a, json: { tag: ballast, hold: gate, pad: { $text: 90000 } } }
    - a.is: { paused: true }

cases:
  - name: sends while its balance is above zero to the byte
    rules: [FC-1, FC-2]
    quick: true
    steps:
      - a.start:
      - *spent
      - a.tell: { json: { pad: { $text: 50000 } } }
        later: large
      - p.send: { Credit: { bytes: { $sum: [$first.cost, -100] } } }
      - p.sync:
      - p.quiet: Routed
      - pending: large
      - p.send: { Credit: { bytes: 1 } }
      - p.expect: Routed
      - await: large

  - name: replies and Updates need no credit
    rules: [FC-1]
    steps:
      - a.start: { serve: { other: 100 } }
      - *spent
      - p.call: { target: other }
      - a.set_weight: { channel: other, weight: 9 }
      - p.expect: { Update: { channels: [weight: 9] } }

  - name: ends a link whose Credit would pass the window
    rules: [FC-3]
    steps:
      - a.start:
      - *spent
      - *refill
      - p.sync:
      - p.send: { Credit: { bytes: 1 } }
      - p.rejected: ProtocolError

  - name: ends a link that sends with no credit
    rules: [FC-3]
    steps:
      - *paused
      - p.tell: { json: { tag: overdraft, pad: { $text: 30000 } } }
      - p.sync:
      - p.send: Routed
      - p.rejected: ProtocolError

  - name: returns the exact cost of
    rules: [FC-1, FC-4]
    each:
      a call whose handler is at work: { Routed: { json: { hold: gate, pad: { $text: 5000 } } } }
      a call that it refuses: { Routed: { target: missing, payload: { $bytes: 5000 } } }
      a Multicast that it discards: { Multicast: { payload: { $bytes: 5000 } } }
    steps:
      - a.start: { serve: { work: 100 }, settings: { window_bytes: 10000 } }
      - p.join: a
      - p.send: $it
      - p.status:
        gives: { balance: 10000 }
        eventually: true

  - name: keeps many small calls flowing through a small window
    rules: [FC-4]
    steps:
      - a.start: { serve: { work: 100 }, settings: { window_bytes: 4096 } }
      - p.join: a
      - p.tell: { json: { tag: $i } }
        times: 200
      - a.handled: { $range: 200 }

  - name: calls wait for credit in order
    rules: [FC-5, CL-4, CL-5]
    steps:
      - a.start:
      - *spent
      - a.tell: { json: { tag: $i } }
        times: 5
        later: sends
      - do:
          - *refill
          - p.expect: { Routed: { json: { tag: $round } } }
            as: first
        count: 5
      - await: sends

  - name: a call that gets no credit in time fails and is never sent
    rules: [FC-5, CL-4, ER-2]
    each: { a send: { one_way: true }, a request: {} }
    steps:
      - a.start: { settings: { send_timeout_ms: 100 } }
      - *spent
      - mark:
      - a.call: $it
        fails: { code: DeadlineExceeded, not_run: true }
        not_before_ms: 90
      - *refill
      - p.sync:
      - p.quiet: Routed

  - name: holds back credit while PAUSED and drops nothing
    rules: [FC-4, FC-6]
    steps:
      - *paused
      - p.tell: { json: { tag: queued, pad: { $text: 15000 } } }
      - p.sync:
      - p.quiet: Credit
      - a.open: gate
      - p.status:
        gives: { balance: 20000 }
        eventually: true
      - a.saw: { event: handled, json: { tag: queued } }

  - name: pauses at 80% of the job queue and runs again at 60%
    rules: [FC-6]
    steps:
      - a.start: { serve: { work: 100 }, settings: { job_queue_bytes: 100000 } }
      - p.join: a
      - p.tell: { json: { tag: 55, hold: last, pad: { $text: 55000 } } }
      - p.tell: { json: { tag: 75, hold: second, pad: { $text: 20000 } } }
      - a.handled: [55, 75]
      - a.snapshot:
        gives: { paused: false }
      - p.call: { json: { hold: first, pad: { $text: 7000 } } }
        later: top
      - a.is: { paused: true }
      - a.open: first
      - await: top
      - a.snapshot:
        gives: { paused: true }
      - a.open: second
      - a.is: { paused: false }

  - name: a PAUSED host answers pings and takes replies
    rules: [FC-7, LK-7]
    steps:
      - *paused
      - p.sync:
      - a.call: { rid: p }
        later: request
      - p.expect: Routed
      - p.send: { Reply: { json: 5 } }
      - await: request
        gives: { json: 5 }

  - name: refuses at once a call that would wait beyond the cap
    rules: [FC-8]
    steps:
      - a.start: { settings: { waiting_bytes: 10000 } }
      - *spent
      - a.tell: { json: { pad: { $text: 6000 } } }
        times: 2
        later: waiting
      - a.tell:
        fails: { code: CapacityExceeded, not_run: true }
      - pending: waiting

  - name: caps the replies that a peer does not read
    rules: [FC-9]
    advice: true
    steps:
      - a.start: { serve: { work: 100 }, settings: { unread_reply_bytes: 100000 } }
      - p.join: a
      - p.mute: Completion
      - p.call: { json: { fill: 30000 } }
        fails: CapacityExceeded
        eventually: true
