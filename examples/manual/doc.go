// Package manual holds the Go code of docs/service.md, docs/snapshots.md and docs/testing.md, as examples
// and tests that go test runs. Its testdata folder has worked cases of docs/semantics.md, as scenarios.
package manual
