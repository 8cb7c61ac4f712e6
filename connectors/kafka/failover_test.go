//go:build unix

package kafka

import (
	"testing"

	"github.com/tidemark/tidemark/connectors/internal/brokertest"
	"github.com/tidemark/tidemark/internal/testkit/slow"
)

func TestFailover(t *testing.T) {
	slow.Test(t)
	b := newBroker(t, brokertest.FailoverPartitions)
	brokertest.Failover(t, b, func() {
		if b.fake != nil {
			b.fake.Compact()
			b.fake.ShufflePartitionLeaders()
			b.fake.RehashCoordinators()
		}
	})
}
