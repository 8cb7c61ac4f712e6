package natsjs

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"os"
	"strings"
	"time"

	"github.com/nats-io/nats-server/v2/server"
)

const readyAt = "ready at "

// serve is a node of a cluster. The lines of its argument are its name, its
// directory, its address for routes, and those of all nodes.
func serve(ctx context.Context, argument string) error {
	lines := strings.Split(argument, "\n")
	route := netip.MustParseAddrPort(lines[2])
	s, err := server.NewServer(&server.Options{
		ServerName: lines[0], Host: "127.0.0.1", Port: server.RANDOM_PORT, NoSigs: true,
		JetStream: true, StoreDir: lines[1], ConnectErrorReports: 1000, ReconnectErrorReports: 1000,
		Cluster: server.ClusterOpts{Name: "test", Host: route.Addr().String(), Port: int(route.Port())},
		Routes:  server.RoutesFromStr("nats://" + strings.ReplaceAll(lines[3], ",", ",nats://")),
	})
	if err != nil {
		return err
	}
	s.ConfigureLogger() // with a logger, a port that is taken ends the process
	s.Start()
	if !s.ReadyForConnections(time.Minute) {
		return errors.New("the server did not start")
	}
	fmt.Fprintln(os.Stderr, readyAt+s.ClientURL())
	<-ctx.Done()
	return nil
}
