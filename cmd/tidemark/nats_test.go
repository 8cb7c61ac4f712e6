package main

import (
	"cmp"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/nats-io/nkeys"
	"github.com/stretchr/testify/require"
)

// startNATS returns a server's URL, and the command line of a worker on it.
func startNATS(t *testing.T, options server.Options) (url string, command []string) {
	for _, name := range []string{"NATS_CREDS", "NATS_NKEY", "NATS_USER", "NATS_PASSWORD", "NATS_TOKEN"} {
		t.Setenv(name, "")
	}
	options.Host, options.Port, options.NoSigs = "127.0.0.1", server.RANDOM_PORT, true
	options.JetStream, options.StoreDir, options.TLSTimeout, options.AuthTimeout = true, cmp.Or(options.StoreDir, t.TempDir()), 60, 60
	s, err := server.NewServer(&options)
	require.NoError(t, err)
	s.Start()
	t.Cleanup(func() { s.Shutdown(); s.WaitForShutdown() })
	require.True(t, s.ReadyForConnections(time.Minute))
	return s.ClientURL(), append([]string{"nats", "--server", s.ClientURL(), "--subject", "trips", "--partitions", "1"}, workerJob...)
}

func TestNATSWorkerOverTLS(t *testing.T) {
	secure, tlsFlags := mutualTLS(t)
	address, command := startNATS(t, server.Options{TLSConfig: secure, Username: "app", Password: workerPassword})
	login := []string{"--user", "app", "--password", workerPassword}
	startWorker(t, command, login, []string{"--tls"}).requireEnd(t, 1, "certificate")
	startWorker(t, command, tlsFlags, []string{"--user", "app", "--password", "hunter2"}).requireEnd(t, 1, "Authorization Violation")

	conn, err := nats.Connect(address, nats.Secure(secure), nats.UserInfo("app", workerPassword), nats.Timeout(time.Minute))
	require.NoError(t, err)
	defer conn.Close()
	js, err := jetstream.New(conn, jetstream.WithDefaultTimeout(time.Minute))
	require.NoError(t, err)
	publish := func(events []string) {
		for _, event := range events {
			_, err := js.Publish(t.Context(), "trips.a", []byte(event))
			require.NoError(t, err)
		}
	}
	first := startWorker(t, command, tlsFlags, login)
	first.await(t, "partition taken")
	publish(workerEvents[:2])
	first.await(t, "committed.* position=3")
	first.cancel()
	first.requireEnd(t, 0, "partition handed over")

	inURL, err := url.Parse(address)
	require.NoError(t, err)
	inURL.User = url.UserPassword("app", workerPassword)
	second := startWorker(t, command, tlsFlags, []string{"--server", inURL.String(), "--metrics", "127.0.0.1:0"})
	publish(workerEvents[2:])
	second.await(t, "committed.* position=5")
	require.Contains(t, second.scrape(t), `tidemark_dead_letters_total{outcome="unreadable"} 1`)
	second.cancel()
	second.requireEnd(t, 0, "partition handed over")

	output, err := js.Stream(t.Context(), "TIDEMARK_fares")
	require.NoError(t, err)
	result, err := output.GetLastMsgForSubject(t.Context(), "tidemark.fares.results.0")
	require.NoError(t, err)
	require.Equal(t, workerRow, string(result.Data))
	dead, err := output.GetLastMsgForSubject(t.Context(), "tidemark.fares.dead.0")
	require.NoError(t, err)
	require.Equal(t, workerEvents[2], string(dead.Data))
	require.Contains(t, dead.Header.Get("Tidemark-Reason"), "much")

	startWorker(t, command, tlsFlags, login, []string{"--key", "driver"}).requireEnd(t, 1, "from another job")
}

func TestNATSWorkerLogsInByTokenOrKey(t *testing.T) {
	_, command := startNATS(t, server.Options{Authorization: "hunter2"})
	t.Setenv("NATS_TOKEN", "hunter2")
	startWorker(t, command, []string{"--log-format", "json"}).await(t, `"msg":"partition taken"`)

	pair, err := nkeys.CreateUser()
	require.NoError(t, err)
	public, err := pair.PublicKey()
	require.NoError(t, err)
	seed, err := pair.Seed()
	require.NoError(t, err)
	file := filepath.Join(t.TempDir(), "seed")
	require.NoError(t, os.WriteFile(file, seed, 0o600))
	_, command = startNATS(t, server.Options{Nkeys: []*server.NkeyUser{{Nkey: public}}})
	startWorker(t, command, []string{"--nkey", file}).await(t, "partition taken")
}

func TestNATSWorkerNamesWhatIsMissing(t *testing.T) {
	address, command := startNATS(t, server.Options{})
	t.Setenv("NATS_URL", "")
	for want, args := range map[string]string{
		"--server":         "",
		"--subject":        "-s " + address,
		"--group":          "-s " + address + " --subject s --window 1m",
		"--time":           "-s " + address + " --subject s --window 1m --group g",
		"need --delay":     "-s " + address + " --subject s --window 1m --group g --time t",
		"./examples/nats":  "--subject s",
		"value is missing": "--password",
	} {
		startWorker(t, []string{"nats"}, strings.Fields(args)).requireEnd(t, 2, want)
	}
	startWorker(t, command, []string{"--tls-key", "key.pem"}).requireEnd(t, 2, "go together")
	startWorker(t, command, []string{"--subject", "trips.*"}).requireEnd(t, 2, "without wildcards")
}
