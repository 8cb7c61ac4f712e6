about: docs/semantics.md, "Empty windows".
windows: [tumbling:10s]
empty: true
steps:
  - {at: 1s, key: a}
  - watermark: 20s
    expect:
      - {start: 0s, kind: on_time, count: 1}
  - {at: 35s, key: a}
  - watermark: 40s
    expect:
      - {start: 10s, kind: late, count: 0}
      - {start: 20s, kind: on_time, count: 0}
      - {start: 30s, kind: on_time, count: 1}
