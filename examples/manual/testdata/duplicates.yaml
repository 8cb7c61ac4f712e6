about: docs/semantics.md, "Duplicates".
windows: [tumbling:10s]
lateness: 5s
dedupe: id
steps:
  - {at: 1s, key: a, id: x, outcome: on_time}
  - watermark: 14s
  - {at: 20s, key: a, id: x, outcome: duplicate}
  - watermark: 15s
  - {at: 20s, key: a, id: x, outcome: on_time}
