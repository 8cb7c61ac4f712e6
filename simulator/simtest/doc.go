// Package simtest tests event-time jobs deterministically, without sleeping.
//
//   - [Pipeline] and [Operator] let a test send events, move the watermark or the clock, and check
//     the results, one step at a time.
//   - [Scenarios] runs a folder of scenario files as subtests.
//   - [CheckOrders] checks that a job's results do not depend on the order of arrival.
//   - [CheckFunction] checks that an aggregate function has the properties that it declares.
//
// This test sends one sale, checks that nothing is emitted yet, and then moves the clock until the
// pipeline's idle timeout closes the window:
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
