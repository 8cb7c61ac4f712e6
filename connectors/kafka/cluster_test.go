package kafka

// These tests hold on kfake and on Apache Kafka alike.

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sasl/plain"

	"github.com/tidemark/tidemark/connectors"
	"github.com/tidemark/tidemark/connectors/internal/brokertest"
	"github.com/tidemark/tidemark/connectors/internal/runner"
	"github.com/tidemark/tidemark/internal/partition"
)

// saslBrokers names the real cluster's listeners on which the user app has only the rights that it is given.
const saslBrokers = "TIDEMARK_KAFKA_SASL_BROKERS"

// configured is a broker whose workers have other settings than the test's own clients.
type configured struct {
	*broker
	workers Config
}

func (c configured) Run(ctx context.Context, job *connectors.Job) error {
	return Run(ctx, job, c.workers)
}

// start runs a worker that should stop by itself. If it does not, its error is nil.
func start(t *testing.T, cfg Config) (log *brokertest.Log, wait func() error) {
	log = brokertest.NewLog(t, "worker")
	job, ended := brokertest.MustSum(t, brokertest.Config(log)), make(chan error, 1)
	go func() {
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		ended <- Run(ctx, job, cfg)
	}()
	return log, func() error { return <-ended }
}

// right is an ACL. That of the transactional IDs is a prefix.
type right struct {
	operation      kadm.ACLOperation
	resource, name string
}

func documentedRights(c Config) map[string]right {
	return map[string]right{
		"Read on the input":               {kadm.OpRead, "topic", c.Topic},
		"DescribeConfigs on the input":    {kadm.OpDescribeConfigs, "topic", c.Topic},
		"Read on the group":               {kadm.OpRead, "group", c.Group},
		"Write on the IDs":                {kadm.OpWrite, "transactional ID", "tidemark-" + c.Group + "-"},
		"Write on results":                {kadm.OpWrite, "topic", c.Results},
		"Write on dead letters":           {kadm.OpWrite, "topic", c.DeadLetters},
		"Write on state":                  {kadm.OpWrite, "topic", c.State},
		"Read on state":                   {kadm.OpRead, "topic", c.State},
		"DescribeConfigs on results":      {kadm.OpDescribeConfigs, "topic", c.Results},
		"DescribeConfigs on dead letters": {kadm.OpDescribeConfigs, "topic", c.DeadLetters},
		"DescribeConfigs on state":        {kadm.OpDescribeConfigs, "topic", c.State},
	}
}

// newGuarded returns a broker whose workers log in as a user without rights.
func newGuarded(t *testing.T) configured {
	if os.Getenv(realBrokers) != "" && os.Getenv(saslBrokers) == "" {
		t.Skip("this test needs " + saslBrokers)
	}
	t.Parallel()
	login := func(user string) kgo.Opt { return kgo.SASL(plain.Auth{User: user, Pass: "hunter2"}.AsMechanism()) }
	b := newBrokerWith(t, 1, []kfake.Opt{
		kfake.EnableSASL(), kfake.EnableACLs(), kfake.Superuser("PLAIN", "admin", "hunter2"), kfake.User("PLAIN", "app", "hunter2"),
	}, login("admin"))
	workers := b.cfg
	if workers.Options = []kgo.Opt{login("app")}; b.fake == nil {
		workers.Brokers = strings.Split(os.Getenv(saslBrokers), ",")
	}
	return configured{b, workers}
}

func (b *broker) grant(t *testing.T, rights map[string]right) {
	admin := kadm.NewClient(b.client)
	for _, r := range rights {
		acl := kadm.NewACLs().Allow("User:app").Operations(r.operation).ResourcePatternType(kadm.ACLPatternLiteral)
		switch r.resource {
		case "topic":
			acl.Topics(r.name)
		case "group":
			acl.Groups(r.name)
		default:
			acl.TransactionalIDs(r.name).ResourcePatternType(kadm.ACLPatternPrefixed)
		}
		created, err := admin.CreateACLs(t.Context(), acl)
		require.NoError(t, err)
		require.NoError(t, created[0].Err)
	}
	b.awaitChanges(t)
}

// awaitChanges returns when every broker knows what has been changed. They learn of changes in order, so a later topic shows that.
func (b *broker) awaitChanges(t testing.TB) {
	admin, marker := kadm.NewClient(b.client), b.cfg.Group+"."+rand.Text()[:8]
	_, err := admin.CreateTopic(t.Context(), 1, 1, nil, marker)
	require.NoError(t, err)
	b.awaitEverywhere(t, marker, 1)
	_, err = admin.DeleteTopic(t.Context(), marker)
	require.NoError(t, err)
}

func (b *broker) awaitEverywhere(t testing.TB, topic string, partitions int32) {
	for _, broker := range b.client.DiscoveredBrokers() {
		brokertest.Await(t, "every broker knows topic "+topic, func() bool {
			found, err := describe(t.Context(), broker, topic)
			return err == nil && found.partitions == partitions
		})
	}
}

func TestDocumentedRightsSuffice(t *testing.T) {
	for protocol, options := range map[string][]kgo.Opt{"classic": nil, "consumer": {kgo.ServerSideBalancer()}} {
		t.Run(protocol, func(t *testing.T) {
			b := newGuarded(t)
			b.workers.Options = append(b.workers.Options, options...)
			rights := documentedRights(b.cfg)
			b.grant(t, rights)
			feed := brokertest.NewFeed(t, b, 20)
			for range 2 {
				log := brokertest.NewLog(t, "worker")
				stop := brokertest.Start(t, b, brokertest.MustSum(t, brokertest.Config(log)))
				feed.Send(2000)
				brokertest.AwaitEnd(t, b.Input(t), log)
				stop()
			}
			counts := brokertest.RequireExact(t, b, b.Input(t))
			require.Positive(t, counts["unreadable"])
			offsets, err := kadm.NewClient(b.client).FetchOffsets(t.Context(), b.cfg.Group)
			require.NoError(t, err)
			offset, _ := offsets.Lookup(b.cfg.Topic, 0)
			require.Positive(t, offset.At)
		})
	}
}

func TestRightsOfARepartition(t *testing.T) {
	b := newGuarded(t)
	rights := documentedRights(b.cfg)
	for _, topic := range []string{b.cfg.Repartition, b.cfg.ownState()} {
		for _, operation := range []kadm.ACLOperation{kadm.OpCreate, kadm.OpRead, kadm.OpWrite, kadm.OpDescribeConfigs} {
			rights[fmt.Sprint(operation, topic)] = right{operation, "topic", topic}
		}
	}
	b.grant(t, rights)
	feed, cfg := brokertest.NewFeed(t, b, 5), brokertest.Config(brokertest.NewLog(t, "worker"))
	cfg.Repartition = 2
	feed.Send(100)
	require.ErrorContains(t, <-brokertest.Failure(t, b, brokertest.MustSum(t, cfg)), "grant this user Delete on topic "+b.cfg.Repartition)

	b.grant(t, map[string]right{"Delete": {kadm.OpDelete, "topic", b.cfg.Repartition}})
	stop := brokertest.Start(t, b, brokertest.MustSum(t, cfg))
	feed.Send(1000)
	brokertest.Await(t, "there are results", func() bool { return len(b.Output(t)[0].Results) > 0 })
	stop()
	cfg.Repartition = 3
	require.ErrorContains(t, <-brokertest.Failure(t, b, brokertest.MustSum(t, cfg)), "the group has a repartition into 2")
}

func TestEachMissingRightIsNamed(t *testing.T) {
	for missing := range documentedRights(Config{}) {
		t.Run(missing, func(t *testing.T) {
			b := newGuarded(t)
			rights := documentedRights(b.cfg)
			want := fmt.Sprintf("%s on %s %s", strings.Fields(missing)[0], rights[missing].resource, rights[missing].name)
			if rights[missing].operation == kadm.OpRead && rights[missing].name == b.cfg.Topic {
				// With this the worker starts, and is refused only as it reads.
				rights["Describe"] = right{kadm.OpDescribe, "topic", b.cfg.Topic}
			}
			delete(rights, missing)
			b.grant(t, rights)
			brokertest.NewFeed(t, b, 20).Send(2000)
			_, wait := start(t, b.workers)
			err := wait()
			require.ErrorContains(t, err, "grant this user")
			require.ErrorContains(t, err, want)
		})
	}
}

func TestCreatingATopicIsARightOfItsOwn(t *testing.T) {
	b := newGuarded(t)
	b.workers.Results = b.cfg.Group + ".new"
	b.grant(t, documentedRights(b.workers))
	_, wait := start(t, b.workers)
	require.ErrorContains(t, wait(), "Create on topic "+b.workers.Results)

	b.grant(t, map[string]right{"Create": {kadm.OpCreate, "topic", b.workers.Results}})
	log := brokertest.NewLog(t, "worker")
	brokertest.Start(t, b, brokertest.MustSum(t, brokertest.Config(log)))
	brokertest.Await(t, "the worker runs", func() bool { return log.Count(brokertest.Taken) > 0 })
}

func TestLimitsOfTheBrokerAreNamed(t *testing.T) {
	t.Parallel()
	b := newBroker(t, 1)
	for want, change := range map[string]func(*Config){
		"transaction.max.timeout.ms":      func(c *Config) { c.TransactionTimeout = time.Hour },
		"group.max.session.timeout.ms":    func(c *Config) { c.SessionTimeout = time.Hour },
		"no more replicas than there are": func(c *Config) { c.Results, c.Replicas = c.Group+".new", 9 },
	} {
		cfg := b.cfg
		change(&cfg)
		_, wait := start(t, cfg)
		require.ErrorContains(t, wait(), want)
	}
}

func TestNewTopicsGetThreeReplicas(t *testing.T) {
	t.Parallel()
	b := newBroker(t, 1)
	cfg := Config{Brokers: b.cfg.Brokers, Topic: b.cfg.Group + ".single", Group: b.cfg.Group + ".second"}
	_, err := kadm.NewClient(b.client).CreateTopic(t.Context(), 1, 1, nil, cfg.Topic)
	require.NoError(t, err)
	w, err := newWorker(b.job, cfg)
	require.NoError(t, err)
	brokertest.Retry(t, "the topics exist", w.prepare)
	for _, topic := range []string{w.cfg.Results, w.cfg.DeadLetters, w.cfg.State} {
		b.awaitEverywhere(t, topic, 1)
		found, err := describe(t.Context(), b.client, topic)
		require.NoError(t, err)
		require.Equal(t, min(3, found.brokers), found.replicas)
	}
}

func TestNewPartitionsStopEveryWorker(t *testing.T) {
	t.Parallel()
	b := newBroker(t, 2)
	first, waitFirst := start(t, b.cfg)
	second, waitSecond := start(t, b.cfg)
	brokertest.Await(t, "both work", func() bool { return len(first.Owned()) == 1 && len(second.Owned()) == 1 })
	b.grow(t, 3)
	require.ErrorContains(t, waitFirst(), "has grown beyond 2 partitions")
	require.ErrorContains(t, waitSecond(), "has grown beyond 2 partitions")
}

func TestNothingIsCommittedOnceKeysHaveMoved(t *testing.T) {
	t.Parallel()
	b := newBroker(t, 1)
	lease, _ := b.Open(t, 0)
	require.NoError(t, lease.Commit(t.Context(), brokertest.Whole([]partition.Output{{Value: []byte("whole")}}, []byte("state"))))
	b.grow(t, 2)
	require.ErrorContains(t, lease.Commit(t.Context(), brokertest.Whole([]partition.Output{{Value: []byte("a part")}}, []byte("state"))), "has grown")
	require.Equal(t, []string{"whole"}, b.Output(t)[0].Results)
}

func (b *broker) grow(t *testing.T, partitions int32) {
	grown, err := kadm.NewClient(b.client).UpdatePartitions(t.Context(), int(partitions), b.cfg.Topic)
	require.NoError(t, err)
	require.NoError(t, grown.Error())
	b.awaitEverywhere(t, b.cfg.Topic, partitions)
}

func TestConsumerProtocol(t *testing.T) {
	t.Parallel()
	b := newBroker(t, 2)
	workers := configured{b, b.cfg}
	workers.workers.Options = []kgo.Opt{kgo.ServerSideBalancer()}
	feed, first, second := brokertest.NewFeed(t, b, 20), brokertest.NewLog(t, "first"), brokertest.NewLog(t, "second")
	stop := brokertest.Start(t, workers, brokertest.MustSum(t, brokertest.Config(first)))
	brokertest.Start(t, workers, brokertest.MustSum(t, brokertest.Config(second)))
	brokertest.Await(t, "both work", func() bool {
		feed.Send(40)
		return len(first.Owned()) == 1 && len(second.Owned()) == 1
	})
	groups, err := kadm.NewClient(b.client).DescribeConsumerGroups(t.Context(), b.cfg.Group)
	require.NoError(t, err)
	require.Len(t, groups[b.cfg.Group].Members, 2)
	require.ErrorIs(t, member{b.client, b.cfg}.confirmListed(t.Context(), "expelled"), runner.ErrFenced)

	stop()
	feed.Send(2000)
	input := b.Input(t)
	brokertest.AwaitEnd(t, input, first, second)
	brokertest.RequireExact(t, b, input)
}
