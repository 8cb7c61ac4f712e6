about: docs/semantics.md, "Times far ahead".
windows: [tumbling:1m]
delay: 0s
steps:
  - {at: 12h, key: a}
  - {at: 12h0m10s, key: b}
  - {at: 12h0m15s, key: c}
  - {at: 15h, key: a, outcome: on_time, expect: []}
  - {at: 12h0m20s, key: b, outcome: on_time, expect: []}
  - {at: 15h0m10s, key: a, expect: []}
  - {at: 15h0m20s, key: b, expect: []}
  - at: 15h0m30s
    key: c
    expect:
      - {key: a, start: 12h, kind: on_time, count: 1}
      - {key: b, start: 12h, kind: on_time, count: 2}
      - {key: c, start: 12h, kind: on_time, count: 1}
