name: Each key in its own time
about: >
  With a watermark for each key, a device whose clock is a year ahead closes
  only its own windows, and one that uploads a backlog in order is on time.
windows: [tumbling:10s]
aggregates: [count]
delay: 0s
per_key: true
steps:
  - {at: 1971-01-01T00:00:01Z, key: ahead}
  - at: 1971-01-01T00:00:11Z
    key: ahead
    expect:
      - {key: ahead, end: 1971-01-01T00:00:10Z, kind: on_time, count: 1}
  - {at: 1s, key: backlog, outcome: on_time, expect: []}
  - {at: 2s, key: backlog, outcome: on_time, expect: []}
  - at: 12s
    key: backlog
    expect:
      - {key: backlog, start: 0s, end: 10s, kind: on_time, count: 2}
  - {at: 3s, key: backlog, outcome: dropped}
  - {at: 3s, key: other, outcome: on_time}
  - flush: true
    expect:
      - {key: ahead, end: 1971-01-01T00:00:20Z, count: 1}
      - {key: backlog, end: 20s, count: 1}
      - {key: other, end: 10s, count: 1}
