// Package seeded makes the property checks of a test that imports it the same on
// every run. RAPID_SEED=0 or -rapid.seed=0 asks for a random seed again.
package seeded

import (
	"flag"
	"os"

	_ "pgregory.net/rapid" // defines the flag
)

func init() {
	if os.Getenv("RAPID_SEED") == "" {
		_ = flag.Set("rapid.seed", "1") // a number is always accepted
	}
}
