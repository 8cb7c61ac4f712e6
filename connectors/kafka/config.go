package kafka

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/tidemark/tidemark/connectors/internal/runner"
	"github.com/tidemark/tidemark/internal/partition"
	"github.com/tidemark/tidemark/slicer"
)

// Config says where a job's messages are. Brokers, Topic and Group are required.
// All workers of a group must have the same.
type Config struct {
	// Brokers are the addresses to start from, as host:port.
	Brokers []string
	// Options are for every client that the worker opens: TLS, SASL, a logger
	// and the like. With kgo.ServerSideBalancer the group uses the protocol of
	// KIP-848, and the broker's session timeout. The worker sets the options for
	// consuming and transactions.
	Options []kgo.Opt

	// Topic is the input. It must not be compacted, and its number of partitions must not change.
	Topic string
	// Group is the consumer group. Its workers share the partitions.
	Group string

	// Results, DeadLetters and State are topics, created if they are missing.
	// The defaults are Group.results, Group.dead and Group.state. The state
	// topic belongs to this group alone.
	Results, DeadLetters, State string
	// Repartition is the topic of a job that has one, and Repartition.state holds the
	// checkpoints of its partitions. Both are the group's alone. The default is Group.repartition.
	Repartition string

	// WindowTimestamps gives a result's record the last millisecond of its window as its timestamp, so that
	// another job can window on that. The default is the time of the commit. Kafka deletes records by their
	// timestamps, so a new topic of results then gets no time limit, and a worker stops rather than publish
	// a result that is older than half of the limit.
	WindowTimestamps bool

	// Replicas applies to the topics that are created. The default is 3, or the
	// number of brokers if that is less, but never fewer than the input has.
	Replicas int
	// SessionTimeout is how long a silent worker keeps its partitions. The
	// default is 10 s. Brokers usually refuse less than 6 s.
	SessionTimeout time.Duration
	// TransactionTimeout is how long a commit may take, and so how long a killed
	// worker without a successor holds up readers. The default is a minute.
	TransactionTimeout time.Duration
}

var validTopic = regexp.MustCompile(`^[\w.-]+$`)

func (c Config) withDefaults() Config {
	c.Results = cmp.Or(c.Results, c.Group+".results")
	c.DeadLetters = cmp.Or(c.DeadLetters, c.Group+".dead")
	c.State = cmp.Or(c.State, c.Group+".state")
	c.Repartition = cmp.Or(c.Repartition, c.Group+".repartition")
	c.SessionTimeout = cmp.Or(c.SessionTimeout, runner.DefaultSessionTimeout)
	c.TransactionTimeout = cmp.Or(c.TransactionTimeout, time.Minute)
	return c
}

func (c Config) ownState() string { return c.Repartition + ".state" }

// outputs returns the topics that a worker writes.
func (c Config) outputs(job *partition.Job) []string {
	topics := []string{c.Results, c.DeadLetters, c.State}
	if job.OwnPartitions() > 0 {
		topics = append(topics, c.Repartition, c.ownState())
	}
	return topics
}

func (c Config) check(job *partition.Job) error {
	switch {
	case len(c.Brokers) == 0 || slices.Contains(c.Brokers, ""):
		return badConfig("a broker's address is missing")
	case strings.ContainsAny(strings.Join(c.Brokers, ""), "@/"):
		// The address may hold a password, and so is not shown.
		return badConfig("a broker's address must be host:port, without a scheme or credentials")
	case c.Group == "":
		return badConfig("the group has no name")
	case c.Replicas < 0 || c.Replicas > 1000:
		return badConfig("the number of replicas must be from 1 to 1000")
	case c.SessionTimeout < time.Second:
		return badConfig("the session timeout must be at least 1s")
	case c.TransactionTimeout < time.Second || c.TransactionTimeout > 24*time.Hour:
		return badConfig("the transaction timeout must be from 1s to 24h")
	}
	topics := append(c.outputs(job), c.Topic)
	for i, topic := range topics {
		if !validTopic.MatchString(topic) || len(topic) > 249 {
			return badConfig("the topic %q must be 1 to 249 letters, digits, dots, - or _", topic)
		}
		if slices.Contains(topics[:i], topic) {
			return badConfig("the topic %q is named twice: input, results, dead letters, state and repartition each need their own", topic)
		}
	}
	return nil
}

func badConfig(format string, args ...any) error {
	return fmt.Errorf("%w: %s", slicer.ErrConfig, fmt.Sprintf(format, args...))
}

func (c Config) newClient(own ...kgo.Opt) (*kgo.Client, error) {
	// A lease's client reads one partition, so a fetch session saves nothing. And franz-go's Close races with its own fetches to end one.
	client, err := kgo.NewClient(slices.Concat(
		[]kgo.Opt{kgo.ClientID("tidemark"), kgo.DisableFetchSessions()}, c.Options, []kgo.Opt{kgo.SeedBrokers(c.Brokers...)}, own)...)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", slicer.ErrConfig, err)
	}
	return client, nil
}

// transactionalID is the same for every owner of a partition, in every release,
// which is what lets the broker fence the earlier ones.
func (c Config) transactionalID(task int) string {
	return fmt.Sprintf("%s%d", c.transactionalPrefix(), task)
}

func (c Config) transactionalPrefix() string { return "tidemark-" + c.Group + "-" }
