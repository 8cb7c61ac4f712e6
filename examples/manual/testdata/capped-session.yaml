about: docs/semantics.md, "Windows that depend on order".
windows: [session:5s/8s]
steps:
  - {at: 0s, key: a}
  - {at: 4s, key: a}
  - {at: 7s, key: a}
  - {at: 9s, key: a}
  - flush: true
    expect:
      - {start: 0s, end: 8s, count: 3}
      - {start: 9s, end: 14s, count: 1}
