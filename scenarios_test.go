package tidemark_test

import (
	"testing"
	_ "time/tzdata"

	"github.com/tidemark/tidemark/simulator/simtest"
)

// The scenarios are the rules of docs/semantics.md as worked examples, so
// nothing rewrites them.
func TestScenarios(t *testing.T) {
	simtest.Scenarios(t, "testdata/scenarios", simtest.ScenarioConfig{})
}
