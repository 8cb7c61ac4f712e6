package natsjs

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/stretchr/testify/require"

	"github.com/tidemark/tidemark/connectors"
	"github.com/tidemark/tidemark/connectors/internal/brokertest"
	"github.com/tidemark/tidemark/connectors/internal/runner"
)

const shortAge = 200 * time.Millisecond

// workedGroup has published the window to 2 s, and has a sum of 2 in the next.
func workedGroup(t *testing.T) (b *broker, s *server.Server, dir string) {
	t.Parallel()
	dir = t.TempDir()
	s = newServer(t, server.Options{}, dir)
	b = newBroker(t, s.ClientURL(), Config{Partitions: 1, SessionTimeout: 2 * time.Second})
	b.Publish(t, []connectors.Message{brokertest.Event("a", 1000, 1), brokertest.Event("a", 3000, 2)})
	brokertest.Drain(t, b)
	return b, s, dir
}

func (b *broker) limitOutputAge(t *testing.T) {
	limited := b.output.CachedInfo().Config
	limited.MaxAge, limited.Duplicates = shortAge, 0
	_, err := b.js.UpdateStream(t.Context(), limited)
	require.NoError(t, err)
}

// awaitNoResults runs a worker until all results have been deleted.
func (b *broker) awaitNoResults(t *testing.T) {
	log := brokertest.NewLog(t, "worker")
	defer brokertest.Start(t, b, brokertest.MustSum(t, brokertest.Config(log)))()
	brokertest.AwaitEnd(t, b.Input(t), log)
	brokertest.Await(t, "the results are gone", func() bool {
		_, err := b.output.GetLastMsgForSubject(t.Context(), b.cfg.resultSubject(0))
		return errors.Is(err, jetstream.ErrMsgNotFound)
	})
}

func TestWorkersTakeOverAnAgeLimit(t *testing.T) {
	b, s, dir := workedGroup(t)
	b.limitOutputAge(t)
	brokertest.Drain(t, b)
	b.Publish(t, []connectors.Message{brokertest.Event("a", 3900, 4)}) // it ends a session
	b.awaitNoResults(t)

	b.restart(t, s, dir, func() { runner.Pause(t.Context(), 2*shortAge) })
	b.cfg.MaxAge = time.Hour
	b.Publish(t, []connectors.Message{brokertest.Event("a", 4600, 0)})
	brokertest.Drain(t, b)
	require.ElementsMatch(t, []string{"a tumbling:2s 2000..4000 on_time 6"}, b.Output(t)[0].Results)
}

func TestOnlyOldResultsAreDeleted(t *testing.T) {
	b, _, _ := workedGroup(t)
	stream, err := b.lookUp(t.Context(), b.cfg.outputStream())
	require.NoError(t, err)
	_, err = b.js.Publish(t.Context(), b.cfg.resultSubject(0), []byte("young"))
	require.NoError(t, err)

	b.cfg.MaxAge = time.Hour
	stream.CachedInfo().TimeStamp = stream.CachedInfo().TimeStamp.Add(b.cfg.MaxAge)
	require.NoError(t, b.trim(t.Context(), stream))
	require.Equal(t, []string{"young"}, b.Output(t)[0].Results)
	_, checkpoint := b.Open(t, 0)
	require.NotEmpty(t, checkpoint)
}

func TestEachLossOfStateIsNoticed(t *testing.T) {
	for name, lose := range map[string]func(t *testing.T, b *broker, s *server.Server, dir string){
		"a restart with an age limit that no worker has seen": func(t *testing.T, b *broker, s *server.Server, dir string) {
			b.limitOutputAge(t)
			b.restart(t, s, dir, func() { runner.Pause(t.Context(), 2*shortAge) })
		},
		"the stream is deleted": func(t *testing.T, b *broker, _ *server.Server, _ string) {
			log := brokertest.NewLog(t, "worker")
			running := brokertest.Failure(t, b, brokertest.MustSum(t, brokertest.Config(log)))
			brokertest.Await(t, "the worker runs", func() bool { return log.Count(brokertest.Taken) > 0 })
			require.NoError(t, b.js.DeleteStream(t.Context(), b.cfg.outputStream()))
			require.ErrorIs(t, <-running, connectors.ErrStateLost)
		},
		"the chunks are gone": func(t *testing.T, b *broker, _ *server.Server, _ string) {
			require.NoError(t, b.output.Purge(t.Context(), jetstream.WithPurgeSubject(b.cfg.checkpointSubject(0, "body"))))
		},
	} {
		t.Run(name, func(t *testing.T) {
			b, s, dir := workedGroup(t)
			lose(t, b, s, dir)
			require.ErrorIs(t, brokertest.Refusal(t, b), connectors.ErrStateLost)
		})
	}
}

func TestTheLogSaysWhetherTheServerSyncs(t *testing.T) {
	const accounts = `system_account: SYS, no_auth_user: app
		accounts: {
			SYS: {exports: [{service: "$SYS.REQ.SERVER.*.JSZ"}]}
			APP: {jetstream: enabled, users: [{user: app}], imports: [{service: {account: SYS, subject: "$SYS.REQ.SERVER.*.JSZ"}}]}
		}`
	for want, settings := range map[string]string{
		"the server does not tell":            "jetstream: {sync_interval: always}",
		"the server does not sync each write": accounts,
		"the server syncs each write":         fmt.Sprintln("jetstream: {sync_interval: always}\n", accounts),
	} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			file := filepath.Join(t.TempDir(), "server.conf")
			require.NoError(t, os.WriteFile(file, []byte(settings), 0o600))
			options, err := server.ProcessConfigFile(file)
			require.NoError(t, err)
			options.NoLog = true
			b, log := newBroker(t, newServer(t, *options.Clone(), t.TempDir()).ClientURL(), Config{Partitions: 1}), brokertest.NewLog(t, "worker")
			b.log = log.Logger()
			brokertest.Await(t, "the server has answered in time", func() bool {
				b.reportDurability(t.Context())
				return log.Count(want) > 0
			})
		})
	}
}
