about: docs/semantics.md, "Count and marker windows".
windows: [count:2]
lateness: 2s
steps:
  - {at: 1s, key: a}
  - {at: 4s, key: a}
  - {watermark: 5s, expect: []}
  - {at: 3s, key: a, outcome: late}
  - watermark: 5s
    expect:
      - {start: 1s, end: 3s, seq: 0, kind: on_time}
  - flush: true
    expect:
      - {start: 4s, end: 4s, seq: 1, kind: partial}
