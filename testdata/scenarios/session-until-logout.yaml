about: A logout ends its session, though it arrives after the next login.
windows: [session:30m]
until: event == "logout"
steps:
  - {at: 0s, event: login}
  - {at: 5m, event: login}
  - {at: 2m, event: logout, outcome: on_time}
  - {at: 2m, event: click}
  - watermark: 3m
    expect:
      - {start: 0s, end: 2m0.000000001s, count: 3}
  - flush: true
    expect:
      - {start: 5m, end: 35m, count: 1}
