about: A counter is reset, and then its device falls silent.
windows: [10s]
aggregates: [count, increase, rate, last, time_weighted_mean]
fill: previous
silent: 15s
steps:
  - {at: 0s, value: 100}
  - {at: 15s, value: 20}
  - {at: 5s, value: 130}
  - watermark: 1m
    expect:
      - {start: 0s, count: 2, increase: 30, rate: 6, last: 130, time_weighted_mean: 115}
      - {start: 10s, count: 1, increase: 20, rate: 2, last: 20, time_weighted_mean: 75}
      - {start: 20s, count: 0, increase: 0, rate: 2, last: 20, time_weighted_mean: 20}
