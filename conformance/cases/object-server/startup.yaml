shared:
  - &player { name: player, class: Actor, relocation: Recreate }
  - &uuid "[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}"

cases:
  - name: refuses
    rules: [OB-1, PL-1, PL-2, ER-6]
    each:
      a Server with no store: { role: Server, store: false, rid: null }
      a Server in manual mode: { role: Server, discovery: manual }
      a Server with a fixed RID: { role: Server, rid: a, rid_prefix: null }
      a type on a Client: { role: Client, types: [*player] }
      a type with no role: { role: None, types: [*player] }
      a placement weight on a Client: { role: Client, placement_weight: 5 }
      a type twice: { role: Server, types: [*player, *player] }
      no relocation policy: { role: Server, types: { room: { relocation: null } } }
      a placement weight below 0: { role: Server, placement_weight: -1 }
      a placement weight of 10001: { role: Server, placement_weight: 10001 }
      a negative limit of Actors: { role: Server, capacity: { actors: -1 } }
      a negative limit of a type: { role: Server, types: { room: { limit: -1 } } }
    steps:
      - { a.start: $it, fails: ConfigError }

  - name: offers its types and limits
    rules: [PL-1, PL-2]
    steps:
      - a.start:
          {
            role: Server,
            capacity: { actors: 5, spots: 6 },
            types: { room: { limit: 2, relocation: Disable } },
          }
      - p.join: a
        pluck: node
        gives:
          role: Server
          placement:
            weight: 100
            actor_limit: 5
            spot_limit: 6
            types:
              $unordered:
                - { name: player, object_class: Actor, relocation: Recreate, limit: 0 }
                - { name: room, object_class: UserSpot, relocation: Disable, limit: 2 }
                - { name: order, object_class: InstanceSpot }

  - name: takes a placement weight of
    rules: [PL-1]
    each: { "0": [0, 10000], "10000": [10000, 0] }
    steps:
      - a.start: { role: Server, serve: { work: 7 }, placement_weight: $it.0 }
      - { p.join: a, gives: { node: { placement: { weight: $it.0 } } } }
      - { a.set_placement_weight: -1, fails: ConfigError }
      - { a.set_placement_weight: 10001, fails: ConfigError }
      - p.quiet: Update
      - a.set_placement_weight: $it.1
      - p.expect: { Update: { placement_weight: $it.1, channels: [weight: 7] } }
      - { directory: null, eventually: true, gives: [node: { placement: { weight: $it.1 } }] }

  - name: a channel's weight leaves the placement weight alone
    rules: [PL-1]
    steps:
      - a.start: { role: Server, serve: { work: 7 }, placement_weight: 30 }
      - p.join: a
      - a.set_weight: { channel: work, weight: 0 }
      - p.expect: { Update: { placement_weight: 30, channels: [weight: 0] } }
      - a.create: { actor: x }

  - name: has an Entry Spot with its prefix and a UUID of its own
    rules: [OB-2, DS-4]
    steps:
      - a.start: { role: Server }
      - { check: $a.entry_spot_id, gives: { $regex: { $join: [a-entry-, *uuid] } } }
      - {
          check: { $join: [$a.rid, " ", $a.entry_spot_id] },
          gives: { $not: { $regex: 'a-(.+) a-entry-\1' } },
        }
      - { owner: { spot: $a.entry_spot_id }, gives: { state: ready, type: "", rid: $a.rid } }
      - { directory: null, gives: [node: { placement: { entry_spot_id: $a.entry_spot_id } }] }
      - a.saw: { script: { $any: [claim, publish] } }
        gives: { script: publish, table: { endpoint: null, placement: { entry_spot_id: null } } }
      - a.saw: { $any: [script: ready, table: { endpoint: $a.endpoint }] }
        gives: { script: ready }

  - name: a replacement has a new Entry Spot
    rules: [OB-2]
    steps:
      - a.start: { role: Server, rid_prefix: game }
      - a.shutdown:
      - b.start: { role: Server, rid_prefix: game }
      - { check: $b.entry_spot_id, gives: { $not: $a.entry_spot_id } }
      - { owner: { spot: $a.entry_spot_id }, gives: { outcome: missing } }

  - name: a taken Entry Spot id fails startup with no second try
    rules: [OB-2]
    steps:
      - a.trap: { script: claim, result: [owned, ready, "", first, main, p] }
      - { a.start: { role: Server }, fails: ConfigError }
      - { a.events: { script: claim }, gives: { $length: 1 } }

  - name: waits out a ban for its Entry Spot
    rules: [OB-2, ST-10]
    steps:
      - store: { lease_ms: 1000, declared: false }
      - mark:
      - { a.start: { role: Server }, not_before_ms: 990 }
