// Package simtest tests event-time jobs deterministically, without sleeps.
//
//   - [Pipeline] and [Operator] run a script of events, watermarks and time.
//   - [Scenarios] runs a folder of scenario files as subtests.
//   - [CheckOrders] checks that results do not depend on the order of arrival.
//   - [CheckFunction] checks that an aggregate function obeys its properties.
//
// A script reads like the story that it tests:
//
//	s := simtest.Pipeline(t, p)
//	s.Send(Sale{At: time.Unix(1, 0), Shop: "north", Cents: 250})
//	s.Expect()
//	s.Wait(2 * time.Minute)
//	s.Expect("tumbling:1m north [0s, 1m) on_time 250")
package simtest

// T is the part of *testing.T that the checks use.
type T interface {
	Helper()
	Fatalf(format string, args ...any)
}
