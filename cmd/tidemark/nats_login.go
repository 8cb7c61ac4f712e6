package main

import (
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
)

// natsFlags say how to reach NATS.
type natsFlags struct {
	Server string `group:"NATS" short:"s" aliases:"servers" env:"NATS_URL" placeholder:"URLS" help:"The URLs of the servers, separated by commas, such as nats://localhost:4222."`
	Domain string `group:"NATS" aliases:"js-domain" env:"NATS_JS_DOMAIN" placeholder:"NAME" help:"The JetStream domain. Default: the server's own."`

	tlsFlags `embed:""`

	Creds    string `group:"Security" env:"NATS_CREDS" placeholder:"FILE" help:"A credentials file, with a JWT and a seed."`
	NKey     string `group:"Security" name:"nkey" env:"NATS_NKEY" placeholder:"FILE" help:"A file with an NKey seed."`
	User     string `group:"Security" env:"NATS_USER" placeholder:"NAME" help:"The user name."`
	Password secret `group:"Security" env:"NATS_PASSWORD" placeholder:"TEXT" help:"The password. Prefer the environment variable, since other users can see a command line."`
	Token    secret `group:"Security" env:"NATS_TOKEN" placeholder:"TEXT" help:"An authentication token. Prefer the environment variable here too."`
}

var errNoServer = errors.New("--server or NATS_URL must name a server, such as nats://localhost:4222")

// checkLogin checks the server URLs, and adds all secrets in the flags to hide.
func (f *natsFlags) checkLogin(hide *secrets) error {
	hide.add(string(f.Password), string(f.Token))
	return usageError(checkServers(f.Server, hide))
}

// checkServers checks the URLs, and adds their secrets to hide. It never returns the URL parser's error, which
// could quote part of a password.
func checkServers(list string, hide *secrets) error {
	for i, server := range strings.Split(list, ",") {
		if server = strings.TrimSpace(server); server == "" {
			return errNoServer
		}
		if !strings.Contains(server, "://") {
			server = "nats://" + server
		}
		u, err := url.Parse(server)
		if err != nil || u.Hostname() == "" || strings.Contains(u.Path+u.RawQuery+u.Fragment, "@") {
			return fmt.Errorf("--server: URL number %d is malformed; a password with special characters is better given in NATS_PASSWORD", i+1)
		}
		if password, ok := u.User.Password(); ok {
			hide.add(u.User.String(), password)
		} else {
			hide.add(u.User.String(), u.User.Username()) // a token
		}
	}
	return nil
}

func (f *natsFlags) connect(options ...nats.Option) (*nats.Conn, error) {
	secure, err := f.tlsConfig()
	if err != nil {
		return nil, err
	}
	options = append(options, nats.UserInfo(f.User, string(f.Password)), nats.Token(string(f.Token)), nats.Timeout(10*time.Second))
	if secure != nil {
		options = append(options, nats.Secure(secure))
	}
	if f.Creds != "" {
		options = append(options, nats.UserCredentials(f.Creds))
	}
	if f.NKey != "" {
		option, err := nats.NkeyOptionFromSeed(f.NKey)
		if err != nil {
			return nil, usageError(fmt.Errorf("--nkey: %w", err))
		}
		options = append(options, option)
	}
	conn, err := nats.Connect(f.Server, options...)
	if err != nil {
		return nil, fmt.Errorf("connecting to NATS: %w", err)
	}
	return conn, nil
}
