about: docs/semantics.md, "Outcomes".
windows: [tumbling:10s, tumbling:1m]
lateness: 5s
steps:
  - watermark: 72s
  - {at: 75s, key: a, outcome: on_time}
  - {at: 65s, key: a, outcome: late}
  - {at: 55s, key: a, outcome: dropped}
  - watermark: 75s
  - {at: 65s, key: a, outcome: partly_dropped}
