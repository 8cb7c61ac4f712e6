//go:build unix

package natsjs

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tidemark/tidemark/connectors/internal/brokertest"
	"github.com/tidemark/tidemark/internal/testkit/slow"
)

func TestFailover(t *testing.T) {
	slow.Test(t)
	nodes, urls := startCluster(t)
	b := newBroker(t, urls, Config{Partitions: brokertest.FailoverPartitions, Replicas: 3, SessionTimeout: 2 * time.Second})
	brokertest.Failover(t, b, func() {
		brokertest.Retry(t, "the leader of the results' stream is killed", func(ctx context.Context) error {
			stream, err := b.js.Stream(ctx, b.cfg.outputStream())
			if err != nil {
				return err
			}
			leader, ok := nodes[stream.CachedInfo().Cluster.Leader]
			if !ok {
				return errors.New("it has none")
			}
			leader.Kill()
			return nil
		})
	})
}

// startCluster starts three servers, each a process. They must know each
// other's ports beforehand, so it starts anew if one has been taken meanwhile.
func startCluster(t *testing.T) (nodes map[string]*brokertest.Process, urls string) {
	brokertest.Retry(t, "the cluster runs", func(context.Context) error {
		routes := freeAddresses(t, 3)
		nodes = map[string]*brokertest.Process{}
		for i, route := range routes {
			name := fmt.Sprint("server-", i)
			nodes[name] = brokertest.StartProcess(t, name, "server", strings.Join([]string{name, t.TempDir(), route, strings.Join(routes, ",")}, "\n"))
		}
		var listening []string
		for _, node := range nodes {
			brokertest.Await(t, "the server is up or has failed", func() bool { return node.Count(readyAt) > 0 || node.Ended() })
			for _, e := range node.Since(0) {
				if url, ok := strings.CutPrefix(e.Msg, readyAt); ok {
					listening = append(listening, url)
				}
			}
		}
		if urls = strings.Join(slices.Sorted(slices.Values(listening)), ","); len(listening) == len(nodes) {
			return nil
		}
		for _, node := range nodes {
			node.Kill()
		}
		return errors.New("a server did not start")
	})
	return nodes, urls
}

func freeAddresses(t *testing.T, n int) (addresses []string) {
	for range n {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		require.NoError(t, err)
		defer listener.Close()
		addresses = append(addresses, listener.Addr().String())
	}
	return addresses
}
