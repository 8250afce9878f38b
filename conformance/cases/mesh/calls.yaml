shared:
  - &pair
    - b.start: { serve: { work: 100 } }
    - a.start: { connect: [b] }

cases:
  - name: a burst of sends arrives whole and in order
    rules: [CL-5, FC-5, FR-5]
    steps:
      - b.start: { serve: { work: 100 }, settings: { window_bytes: 65536 } }
      - a.start: { connect: [b] }
      - a.tell: { json: { tag: $i, pad: { $text: $i } } }
        times: 1500
      - b.handled: { $range: 1500 }

  - name: each of many requests gets its own reply
    rules: [CL-8]
    steps:
      - *pair
      - a.call: { json: { tag: $i } }
        times: 500
        pluck: json.tag
        gives: { $range: 500 }

  - name: a payload larger than the window comes back unchanged
    rules: [CL-2, FC-2]
    steps:
      - *pair
      - a.call: { packet: echo, bytes: { $bytes: 2000000 } }
        gives: { bytes: { $bytes: 2000000 } }

  - name: a send completes before its handler does
    rules: [CL-4]
    steps:
      - *pair
      - a.tell: { json: { tag: held, hold: gate } }
      - b.handled: [held]

  - name: a request that times out has run once
    rules: [CL-6, CL-7]
    steps:
      - *pair
      - a.call: { json: { tag: slow, hold: gate }, timeout_ms: 500 }
        fails: { code: DeadlineExceeded, not_run: false }
      - b.open: gate
      - a.call: { json: { tag: next } }
      - b.events: { event: handled, json: { tag: slow } }
        gives: { $any: [[{}], []] } # on a stalled host it may have expired unstarted

  - name: metadata reaches the handler unchanged
    rules: [CL-12]
    steps:
      - *pair
      - a.call: { metadata: &odd { Tenant: "bl\u00FCe ", tenant: "", "": "\U0001F3B2", constructor: "a\nb" } }
      - b.saw: { event: handled, metadata: *odd }

  - name: limits metadata at the sender by
    rules: [CL-12]
    each:
      its bytes of UTF-8: [100, { k: { $text: 99 } }, { "\u00E9": { $text: 99 } }]
      its number of pairs: [4096, { $pairs: 128 }, { $pairs: 129 }]
    steps:
      - b.start: { serve: { work: 100 } }
      - a.start: { connect: [b], settings: { metadata_bytes: $it.0 } }
      - a.call: { metadata: $it.2, json: { tag: over } }
        fails: { code: CapacityExceeded, not_run: true }
      - a.call: { metadata: $it.1, json: { tag: within } }
      - b.handled: [within]

  - name: a handler passes on
    rules: [CL-13]
    each:
      no metadata by default: { listed: [], seen: { tenant: null, token: null } }
      only the listed keys: { listed: [tenant], seen: { tenant: blue, token: null } }
    steps:
      - b.start: { serve: { work: 100 }, forward_metadata: $it.listed }
      - a.start: { connect: [b] }
      - a.call:
          metadata: { tenant: blue, token: secret }
          json: { call: { mesh: main, rid: a, contract: admin, packet: run } }
        gives: { json: { host: b, result: { json: { host: a } } } }
      - a.saw: { event: handled, metadata: $it.seen }

  - name: a refusal reaches the caller with its detail
    rules: [ER-3]
    quick: true
    steps:
      - *pair
      - a.call: { json: { reject: { need: 5 } } }
        fails: { code: Rejected, not_run: false, message: refused, detail: { need: 5 } }

  - name: a handler fails with InternalFailure when its own call
    rules: [ER-2, ER-4]
    each:
      is not run: { mesh: main, rid: missing, contract: admin, packet: run }
      is refused: { mesh: main, rid: a, contract: admin, packet: run, json: { reject: private } }
    steps:
      - *pair
      - a.call: { json: { call: $it } }
        fails: { code: InternalFailure, not_run: false, detail: null, error_id: { $contains: "" } }

  - name: a failing handler harms no other call and no link
    rules: [ER-5]
    steps:
      - *pair
      - a.call: { json: { hold: gate } }
        later: bystander
      - a.tell: { json: { fail: broken } }
      - a.call: { json: { fail: broken } }
        fails: InternalFailure
      - b.open: gate
      - await: bystander
      - a.events: { event: peer_lost }
        gives: []

  - name: two PAUSED hosts complete the requests that they have started
    rules: [FC-6, FC-7]
    steps:
      - b.start: { settings: &small { job_queue_bytes: 100000, window_bytes: 20000 } }
      - a.start: { settings: *small, connect: [b] }
      - a.call: { rid: b, json: { tag: started, hold: reply } }
        later: from-a
      - b.call: { rid: a, json: { tag: started, hold: reply } }
        later: from-b
      - a.tell: { rid: b, json: &ballast { tag: ballast, hold: ballast, pad: { $text: 90000 } } }
      - b.tell: { rid: a, json: *ballast }
      - a.is: { paused: true }
      - b.is: { paused: true }
      - a.open: reply
      - b.open: reply
      - await: from-a
      - await: from-b
      - a.is: { paused: true }
      - b.is: { paused: true }

  - name: a full receiver makes its senders wait and loses nothing
    rules: [FC-5, FC-6]
    steps:
      - b.start: { serve: { work: 100 }, settings: { job_queue_bytes: 100000, window_bytes: 20000 } }
      - a.start: { connect: [b] }
      - a.tell: { json: { tag: $i, hold: gate, pad: { $text: 5000 } } }
        times: 60
        later: sends
      - b.is: { paused: true }
      - pending: sends
      - b.open: gate
      - await: sends
      - b.handled: { $range: 60 }
