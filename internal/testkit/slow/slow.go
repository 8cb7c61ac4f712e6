// Package slow marks the tests that go test -short leaves out.
package slow

import "testing"

// Test skips a test that takes seconds, under -short.
func Test(t *testing.T) {
	if testing.Short() {
		t.Skip("it takes seconds")
	}
}
