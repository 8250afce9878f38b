shared:
  - &dialed
    - a.start:
    - p.listen:
    - a.connect: p
    - p.pick_up:
      as: first
  # Several times the most redial delay that a host is given here.
  - &no-dial-comes { pass_ms: 300 }
  - &impatient { settings: { send_timeout_ms: 100 } }
  - &lanes { Application: Application, Completion: Completion }

cases:
  - name: dials nobody without an intent
    rules: [LK-1]
    steps:
      - a.start:
      - p.listen:
      - q.join: { to: a, node: { endpoint: $p.endpoint } }
      - q.close:
      - a.knows: { q: null }
      - *no-dial-comes
      - p.status:
        gives: { dials: 0 }

  - name: has one dial for an endpoint that it is given twice
    rules: [LK-1]
    steps:
      - *dialed
      - a.connect: p
      - p.send: Accept
      - p.expect: Confirm
      - a.connect: p
      - *no-dial-comes
      - p.quiet: Goodbye
      - p.status:
        gives: { dials: 1 }

  - name: dials again with a new id after
    rules: [LK-2]
    each:
      a refusal: { Reject: { reason: MeshMismatch } }
      a malformed frame: { vector: plain text }
      a Goodbye: { batch: [Accept: {}, Goodbye: {}] }
    steps:
      - *dialed
      - p.send: $it
      - p.pick_up:
        gives: { dial_id: { $not: $first.dial_id }, node: { generation: $first.node.generation } }

  - name: doubles the delay between dials
    rules: [LK-2]
    steps:
      - a.start: { settings: { redial_min_ms: 50, redial_max_ms: 400 } }
      - p.listen:
      - a.connect: p
      - p.pick_up:
      - mark:
      - do: [p.send: Reject, p.pick_up: {}]
        count: 4
        not_before_ms: 360 # half of 50 + 100 + 200 + 400, less the clocks' rounding

  - name: never waits longer than the most redial delay
    rules: [LK-2]
    steps:
      - a.start: { settings: { redial_min_ms: 10, redial_max_ms: 20 } }
      - p.listen:
      - a.connect: p
      - do: [p.pick_up: {}, p.send: Reject]
        count: 14

  - name: does not dial a node that is a peer over another link
    rules: [LK-3]
    each:
      as its Reject says: { Reject: { reason: Duplicate } }
      as its Accept says: Accept
    steps:
      - *dialed
      - q.join: { to: a, node: { rid: p } }
      - p.send: $it
      - p.closed:
      - *no-dial-comes
      - p.status:
        gives: { dials: 1 }
      - q.close:
      - p.pick_up:

  - name: removing an intent closes its link in good order and for good
    rules: [LK-4, SD-8]
    steps:
      - a.start:
      - p.admit: a
      - a.disconnect: p
        later: removal
      - p.expect: Goodbye
      - p.send: Goodbye
      - p.closed:
      - a.knows: { p: null }
      - *no-dial-comes
      - p.status:
        gives: { dials: 1 }

  - name: an Accept that comes after the removal makes no peer
    rules: [LK-4]
    steps:
      - *dialed
      - a.disconnect: p
      - p.send: Accept
      - p.closed:
      - p.none: Confirm
      - a.events: { event: peer_ready }
        gives: []
      - a.call: { rid: p }
        fails: NotFound
      - p.admit: a

  - name: removes an intent beside an inbound peer and then reaches a new RID there
    rules: [LK-4]
    steps:
      - *dialed
      - q.join: { to: a, node: { rid: p, endpoint: $p.endpoint } }
      - a.disconnect: p
      - p.closed:
      - q.quiet: [Goodbye, Reject]
      - a.connect: { to: p, expected_rid: successor }
      - p.pick_up:
        gives: { expected_rid: successor }
      - p.send: { Accept: { node: { rid: successor } } }
      - a.knows: { p: Serving, successor: Serving }

  - name: an intent with another expected RID replaces the old one
    rules: [LK-4]
    steps:
      - a.start:
      - p.admit: a
      - a.connect: { to: p, expected_rid: successor }
        later: replacement
      - p.expect: Goodbye
      - p.send: Goodbye
      - p.pick_up:
        gives: { expected_rid: successor }

  - name: reports a peer once for each link
    rules: [LK-5]
    each: { as acceptor: [p.join: a], as dialer: [p.admit: a] }
    steps:
      - a.start:
      - do: $it
      - a.saw: { event: peer_ready }
      - p.close:
      - a.saw: { event: peer_lost }
      - a.events: { mesh: main, rid: p }
        gives: [event: peer_ready, event: peer_lost]

  - name: an acceptor ends only the link that loses its lane
    rules: [LK-6]
    each: *lanes
    steps:
      - a.start:
      - p.join: a
      - q.join: a
      - p.close: $it
      - a.knows: { p: null, q: Serving }
      - q.quiet: Reject

  - name: says on the lane that is left that the other was lost
    rules: [LK-6]
    advice: true
    steps:
      - a.start:
      - p.join: a
      - p.close: Application
      - p.expect: { Reject: { reason: LaneLost }, lane: Completion }

  - name: a dialer notices that its acceptor has gone and finds it again
    rules: [LK-2, LK-6]
    steps:
      - a.start:
      - p.admit: a
      - p.close:
      - a.knows: { p: null }
      - q.listen: { at: $p.endpoint }
      - q.pick_up:

  - name: pings on each lane again and again
    rules: [LK-7]
    steps:
      - a.start: { settings: { ping_interval_ms: 30 } }
      - p.join: a
      - p.expect: { Ping: { id: { $not: 0 } } }
        times: 3

  - name: answers a Ping on its own lane
    rules: [LK-7]
    each: *lanes
    steps:
      - a.start:
      - p.join: a
      - p.send: { Ping: { id: 4294967295 }, lane: $it }
      - p.expect: { Pong: { id: 4294967295 }, lane: $it }
      - p.quiet: Pong

  - name: ignores a Ping with id 0 and a Pong that nobody asked for
    rules: [LK-7]
    steps:
      - a.start:
      - p.join: a
      - p.send: { batch: [Ping: { id: 0 }, Pong: { id: 123456 }] }
      - p.quiet: Pong

  - name: ends a link that falls silent on the lane
    rules: [LK-8]
    each: *lanes
    steps:
      - a.start: { settings: { ping_interval_ms: 100, dead_interval_ms: 1000 } }
      - mark:
      - p.join: a
      - p.mute: $it
      - p.rejected: Timeout
        not_before_ms: 950
      - a.knows: { p: null }

  - name: takes any frame as a sign of life
    rules: [LK-8]
    steps:
      - a.start: { settings: { ping_interval_ms: 100, dead_interval_ms: 1500 } }
      - p.join: a
      - p.mute:
      - do: [p.send: { Ping: { id: 0 } }, pass_ms: 100]
        count: 19
      - p.quiet: Reject

  - name: fails the calls of a lost link and never sends them again
    rules: [LK-9, CL-7, ER-2]
    steps:
      - a.start:
      - p.join: { to: a, limits: { window_bytes: 1 } }
      - a.call:
        later: sent
      - a.call:
        later: waiting
      - p.expect: Routed
      - p.close:
      - await: sent
        fails: { code: Unavailable, not_run: false }
      - await: waiting
        fails: { code: Unavailable, not_run: true }
      - p.join: a
      - a.tell: { json: { tag: new } }
      - p.expect: { Routed: { json: { tag: new } } }
      - p.quiet: Routed

  - name: drops the reply to a request whose link has ended
    rules: [LK-9, CL-9]
    steps:
      - a.start: { serve: { work: 100 }, settings: { handlers_in_flight: 1 } }
      - p.join: a
      - p.send: { Routed: { call_id: 500, packet: run, json: { tag: old, hold: gate } } }
      - a.handled: [old]
      - p.close:
      - a.knows: { p: null }
      - p.join: a
      - a.open: gate
      - p.call:
      - p.quiet: Reply

  - name: the RID that an intent expects is a member until the intent is removed
    rules: [LK-10, CH-6]
    steps:
      - a.start: *impatient
      - p.listen:
      - a.connect: { to: p, expected_rid: p }
      - mark:
      - a.call: { rid: p }
        fails: { code: Unavailable, not_run: true }
        not_before_ms: 90
      - a.disconnect: p
      - a.call: { rid: p }
        fails: NotFound

  - name: the last peer that an intent led to stays a member
    rules: [LK-10]
    steps:
      - a.start: *impatient
      - p.admit: a
      - p.send: Goodbye
      - a.knows: { p: null }
      - a.call: { rid: p }
        fails: Unavailable

  - name: a dialer that said Goodbye is no member
    rules: [LK-10, SD-9]
    steps:
      - a.start:
      - p.join: a
      - p.send: Goodbye
      - p.expect: Goodbye
      - a.call: { rid: p }
        fails: NotFound

  - name: calls wait in order for a dialer that was lost
    rules: [LK-10, CH-6]
    steps:
      - a.start:
      - p.join: a
      - p.close:
      - a.knows: { p: null }
      - a.tell: { rid: p, json: { tag: $i } }
        times: 3
        later: sends
      - p.join: a
      - p.expect: { Routed: { json: { tag: $i } } }
        times: 3
      - await: sends

  - name: a dialer that was lost is no member after the dead interval
    rules: [LK-10]
    steps:
      - a.start: { settings: { send_timeout_ms: 100, ping_interval_ms: 100, dead_interval_ms: 1000 } }
      - p.join: a
      - mark:
      - p.close:
      - a.knows: { p: null }
      - a.call: { rid: p }
        fails: NotFound
        eventually: true
        not_before_ms: 950
