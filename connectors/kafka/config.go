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

// Config names a job's input and output on Kafka. Brokers, Topic and Group are required. All workers of a group
// must use the same Config.
type Config struct {
	// Brokers are the bootstrap brokers, as host:port.
	Brokers []string
	// Options apply to every client that the worker opens. Use them for TLS, SASL, a logger and the like; the
	// worker sets the options for consuming and for transactions. With kgo.ServerSideBalancer, the group uses the
	// protocol of KIP-848, in which the broker sets the session timeout.
	Options []kgo.Opt

	// Topic is the input. It must not be compacted, and its number of partitions must not change.
	Topic string
	// Group is the consumer group. Its workers share the partitions.
	Group string

	// Results, DeadLetters and State name the topics for the results, the dead letters and the checkpoints. The
	// worker creates any that are missing. The defaults are Group followed by ".results", ".dead" and ".state". No
	// other group may use the same state topic.
	Results, DeadLetters, State string
	// Repartition names the topic for the repartitioned events, if the job has a repartition. The checkpoints of
	// its partitions go to the same name followed by ".state". No other group may use either topic. The default is
	// Group followed by ".repartition".
	Repartition string

	// WindowTimestamps sets the timestamp of a result's record to the last millisecond of its window, so that
	// another job can use it as event time. By default it is the time of the commit.
	//
	// Kafka's retention goes by these timestamps, and would delete the results for old data at once. So the worker
	// creates the results topic without a time limit. If the topic has one, the worker stops rather than publish a
	// result that is older than half of it.
	WindowTimestamps bool

	// Replicas is the replication factor of the topics that the worker creates. The default is 3, or the number of
	// brokers if there are fewer, but never less than the input's.
	Replicas int
	// SessionTimeout is how long a worker may miss its heartbeats before the others take over its partitions. The
	// default is 10 s. Brokers usually refuse less than 6 s.
	SessionTimeout time.Duration
	// TransactionTimeout is how long a commit may take. It is also how long the open transaction of a killed
	// worker can block readers, if no other worker takes over. The default is a minute.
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
	// Fetch sessions are off. They save nothing for a client that reads one partition, and franz-go's Close races
	// with its own fetches when it ends one.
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
