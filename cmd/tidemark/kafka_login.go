package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/oauth"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"
)

// kafkaFlags say how to reach Kafka.
type kafkaFlags struct {
	Brokers []string `group:"Kafka" short:"b" aliases:"bootstrap-server" env:"KAFKA_BROKERS" placeholder:"HOST:PORT" help:"The bootstrap brokers, separated by commas, such as localhost:9092."`

	tlsFlags `embed:""`

	SASL     string `group:"Security" name:"sasl" placeholder:"M" enum:"plain,scram-sha-256,scram-sha-512,oauthbearer," default:"" help:"The SASL mechanism: plain, scram-sha-256, scram-sha-512 or oauthbearer."`
	User     string `group:"Security" env:"KAFKA_USER" placeholder:"NAME" help:"The user name for --sasl. With --token-url, the OAuth client ID."`
	Password secret `group:"Security" env:"KAFKA_PASSWORD" placeholder:"TEXT" help:"The password or, with --token-url, the OAuth client secret. Prefer the environment variable, since other users can see a command line."`

	Token         secret            `group:"Security" env:"KAFKA_TOKEN" placeholder:"TEXT" help:"For oauthbearer: a fixed token. Prefer the environment variable here too."`
	TokenFile     string            `group:"Security" env:"KAFKA_TOKEN_FILE" placeholder:"FILE" help:"For oauthbearer: a file that holds the token. It is read again for each login."`
	TokenURL      string            `group:"Security" name:"token-url" env:"KAFKA_TOKEN_URL" placeholder:"URL" help:"For oauthbearer: an OAuth token endpoint. The client credentials are --user and --password."`
	TokenScope    []string          `group:"Security" placeholder:"S" help:"A scope to request from --token-url. Repeatable."`
	SASLExtension map[string]string `group:"Security" name:"sasl-extension" placeholder:"NAME=VALUE" help:"For oauthbearer: a SASL extension, such as logicalCluster=lkc-1. Repeatable."`
}

// clientOptions returns the client's options for TLS and SASL, and adds the secrets to hide. The caller must add
// the brokers.
func (f *kafkaFlags) clientOptions(ctx context.Context, hide *secrets) (options []kgo.Opt, err error) {
	hide.add(string(f.Password), url.QueryEscape(string(f.Password)), string(f.Token))
	if len(f.Brokers) == 0 {
		return nil, usageError(errors.New("--brokers or KAFKA_BROKERS must name a broker, such as localhost:9092"))
	}
	if strings.ContainsAny(strings.Join(f.Brokers, ""), "@/") {
		// The address may hold a password, and so is not shown.
		return nil, usageError(errors.New("a broker's address must be host:port, without a scheme or credentials"))
	}
	mechanism, err := f.mechanism(ctx)
	if err != nil {
		return nil, usageError(err)
	}
	if mechanism != nil {
		options = append(options, kgo.SASL(mechanism))
	}
	secure, err := f.tlsConfig()
	if secure != nil {
		options = append(options, kgo.DialTLSConfig(secure))
	}
	return options, err
}

// mechanism returns nil if no flag asks for SASL.
func (f *kafkaFlags) mechanism(ctx context.Context) (sasl.Mechanism, error) {
	switch {
	case f.SASL == "oauthbearer":
		return f.bearer(ctx)
	case string(f.Token)+f.TokenFile+f.TokenURL != "" || len(f.TokenScope)+len(f.SASLExtension) > 0:
		return nil, errors.New("the flags for tokens and --sasl-extension need --sasl oauthbearer")
	case (f.SASL == "") != (f.User == "") || (f.SASL == "") != (f.Password == ""):
		return nil, errors.New("--sasl, --user and --password go together")
	}
	switch auth := (scram.Auth{User: f.User, Pass: string(f.Password)}); f.SASL {
	case "scram-sha-256":
		return auth.AsSha256Mechanism(), nil
	case "scram-sha-512":
		return auth.AsSha512Mechanism(), nil
	case "plain":
		return plain.Auth{User: auth.User, Pass: auth.Pass}.AsMechanism(), nil
	}
	return nil, nil
}

func (f *kafkaFlags) bearer(ctx context.Context) (sasl.Mechanism, error) {
	var token func() (string, error)
	var err error
	switch all := string(f.Token) + f.TokenFile + f.TokenURL; {
	case all == "" || all != string(f.Token) && all != f.TokenFile && all != f.TokenURL:
		err = errors.New("--sasl oauthbearer needs exactly one of --token, --token-file and --token-url")
	case f.Token != "":
		token = func() (string, error) { return string(f.Token), nil }
	case f.TokenFile != "":
		token = f.readToken
		_, err = token()
	default:
		token, err = f.clientCredentials(ctx)
	}
	return oauth.Oauth(func(context.Context) (oauth.Auth, error) {
		text, err := token()
		return oauth.Auth{Token: text, Extensions: f.SASLExtension}, err
	}), err
}

func (f *kafkaFlags) readToken() (string, error) {
	content, err := os.ReadFile(f.TokenFile)
	if err != nil {
		return "", fmt.Errorf("--token-file: %w", err)
	}
	words := strings.Fields(strings.TrimPrefix(string(content), "\ufeff"))
	if len(words) != 1 {
		return "", fmt.Errorf("--token-file: %s must hold a token and nothing else", f.TokenFile)
	}
	return words[0], nil
}

// clientCredentials returns a function that fetches a token, and caches it until it is about to expire.
func (f *kafkaFlags) clientCredentials(ctx context.Context) (func() (string, error), error) {
	if u, err := url.Parse(f.TokenURL); err != nil || u.Host == "" || u.User != nil || u.Scheme != "https" && u.Scheme != "http" {
		return nil, errors.New("--token-url must be an https or http URL, without credentials")
	}
	if f.User == "" || f.Password == "" {
		return nil, errors.New("--token-url needs the client's ID in --user, and its secret in KAFKA_PASSWORD")
	}
	// The last commit comes after ctx has ended, and may need a new token.
	ctx = context.WithValue(context.WithoutCancel(ctx), oauth2.HTTPClient, &http.Client{Timeout: 10 * time.Second})
	source := (&clientcredentials.Config{ClientID: f.User, ClientSecret: string(f.Password), TokenURL: f.TokenURL, Scopes: f.TokenScope}).TokenSource(ctx)
	return func() (string, error) {
		token, err := source.Token()
		if err != nil {
			return "", fmt.Errorf("--token-url: %w", err)
		}
		return token.AccessToken, nil
	}, nil
}
