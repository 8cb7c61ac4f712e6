about: docs/semantics.md, "Results".
windows: [session:3s]
lateness: 10s
steps:
  - {at: 1s, key: a, outcome: on_time}
  - {at: 4s, key: a, outcome: on_time}
  - watermark: 8s
    expect:
      - {start: 1s, end: 4s, kind: on_time}
      - {start: 4s, end: 7s, kind: on_time}
  - {at: 3s, key: a, outcome: late}
  - watermark: 17s
    expect:
      - {start: 1s, end: 4s, kind: retract}
      - {start: 4s, end: 7s, kind: retract}
      - {start: 1s, end: 7s, kind: late}
  - {at: 6s, key: a, outcome: dropped}
