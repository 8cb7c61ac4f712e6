about: An event may bring its own gap, and no session outlasts the maximum.
windows: [session:10s/1m]
gap: timeout
steps:
  - {at: 0s, timeout: 40s}
  - {at: 30s, timeout: 45}
  - {at: 65s}
  - flush: true
    expect:
      - {start: 0s, end: 1m, count: 2}
      - {start: 65s, end: 75s, count: 1}
