//go:build unix

package kafka

import (
	"testing"

	"github.com/tidemark/tidemark/connectors/internal/brokertest"
)

func TestFailover(t *testing.T) {
	b := newBroker(t, brokertest.FailoverPartitions)
	brokertest.Failover(t, b, func() {
		if b.fake != nil {
			b.fake.Compact()
			b.fake.ShufflePartitionLeaders()
			b.fake.RehashCoordinators()
		}
	})
}
