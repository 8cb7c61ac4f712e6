about: A reading on an edge belongs to the step that ends there.
windows: [cumulative:30s/10s]
aggregates: [sum, top1_counts, "ewma(value,10s)"]
closed: right
steps:
  - {at: 10s, value: 1}
  - {at: 20s, value: 4}
  - flush: true
    expect:
      - {start: 0s, end: 10s, sum: 1, top1_counts: [[1, 1]]}
      - {start: 0s, end: 20s, sum: 5, "ewma(value,10s)": 3}
      - {start: 0s, end: 30s, sum: 5}
