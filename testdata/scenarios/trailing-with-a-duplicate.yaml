about: Each payment sees the ten minutes up to it, in any order, and a retry counts once.
windows: [trailing:10m]
aggregates: [sum]
dedupe: id
steps:
  - {at: 12m, id: 3, value: 100}
  - {at: 2m, id: 1, value: 1}
  - {at: 5m, id: 1.0, value: 10}
  - {at: 6m, id: 1, value: 1, outcome: duplicate}
  - flush: true
    expect:
      - {end: 2m, sum: 1}
      - {end: 5m, sum: 11}
      - {start: 2m, end: 12m, sum: 110}
