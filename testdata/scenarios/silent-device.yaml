name: A device falls silent
about: >
  The clock first shows a quiet key's open window, then raises one alert, and
  in the end completes the window and forgets the key.
windows: [tumbling:1m]
aggregates: [count]
delay: 0s
per_key: true
idle: 30s
alert_after: 2m
evict_after: 10m
steps:
  - {at: 1s, key: a}
  - {at: 2s, key: a}
  - {wait: 29s, expect: []}
  - wait: 1s
    expect:
      - {key: a, end: 1m, kind: early, count: 2}
  - wait: 5m
    expect:
      - {key: a, kind: silence, start: 0s, end: 2m}
  - {at: 3s, key: a, outcome: on_time, about: Its watermark has not moved.}
  - wait: 10m
    expect:
      - {key: a, end: 1m, kind: early, count: 3}
      - {key: a, kind: silence}
      - {key: a, end: 1m, kind: on_time, count: 3}
  - {flush: true, expect: []}
