package natsjs

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/tidemark/tidemark/connectors/internal/runner"
	"github.com/tidemark/tidemark/slicer"
)

// Config says where a job's messages are. Only Subject and Group are required.
// All workers of a group must have the same.
type Config struct {
	// Subject is the input. Producers publish on Subject.KEY, where KEY is one
	// token, and the stream stores the message on Subject.N, the key's partition.
	Subject string
	// Stream names the stream that holds the input. By default it is found by
	// its subjects. If there is none, it is created.
	Stream string
	// Partitions is their number. By default it is read from the stream's
	// subject transform, and is 8 for a new stream.
	Partitions int

	// Domain is that of JetStream, as for a hub behind a leaf node. The default is the server's own.
	Domain string

	// Group names the job. Workers of one group share the partitions.
	Group string
	// Prefix starts the subject of all that the group publishes: results on
	// Prefix.results.N, and dead letters on Prefix.dead.N. The default is
	// tidemark.Group.
	Prefix string

	// Replicas applies to the streams that are created. The default is that of
	// the input stream, or 1.
	Replicas int
	// MaxBytes, if positive, is the size of the input's and the group's streams, if they are created.
	// A full input stream deletes its oldest messages. A full stream of the group holds the commits back.
	MaxBytes int64
	// MaxAge, if positive, is how long results and dead letters are kept. The workers delete older ones, since
	// the server's max_age also deletes checkpoints. They take over a max_age that they find on the group's stream.
	MaxAge time.Duration
	// SessionTimeout is how long a silent worker keeps its partitions. The
	// default is 10 s, and the least 1 s.
	SessionTimeout time.Duration
}

const (
	defaultPartitions = 8
	maxPartitions     = 10_000
)

var (
	validName    = regexp.MustCompile(`^[\w-]+$`)
	validToken   = regexp.MustCompile(`^[^\s.*>]+$`)
	validSubject = regexp.MustCompile(`^[^\s.*>]+(\.[^\s.*>]+)*$`)
)

func (c Config) withDefaults() Config {
	c.Prefix = cmp.Or(c.Prefix, "tidemark."+c.Group)
	c.SessionTimeout = cmp.Or(c.SessionTimeout, runner.DefaultSessionTimeout)
	return c
}

func (c Config) check() error {
	switch {
	case !validSubject.MatchString(c.Subject):
		return badConfig("the subject %q must be a subject without wildcards, such as events", c.Subject)
	case !validName.MatchString(c.Group) || len(c.Group) > 100:
		return badConfig("the group %q must be 1 to 100 letters, digits, - or _", c.Group)
	case !validSubject.MatchString(c.Prefix):
		return badConfig("the prefix %q must be a subject without wildcards", c.Prefix)
	case strings.HasPrefix(c.Prefix+".", c.Subject+"."):
		return badConfig("the prefix %q lies within the input %q", c.Prefix, c.Subject)
	case c.Partitions < 0 || c.Partitions > maxPartitions:
		return badConfig("the number of partitions must be from 1 to %d", maxPartitions)
	case c.Replicas < 0 || c.Replicas > 5:
		return badConfig("the number of replicas must be from 1 to 5")
	case c.Domain != "" && !validToken.MatchString(c.Domain):
		return badConfig("the domain %q must be one token of a subject", c.Domain)
	case c.MaxBytes < 0:
		return badConfig("the size of the streams is negative")
	case c.MaxAge < 0:
		return badConfig("the age of the results to keep is negative")
	case c.SessionTimeout < time.Second:
		return badConfig("the session timeout must be at least 1s")
	}
	return nil
}

func badConfig(format string, args ...any) error {
	return fmt.Errorf("%w: %s", slicer.ErrConfig, fmt.Sprintf(format, args...))
}

// These names are found again by later releases, and so cannot change.

func (c Config) outputStream() string  { return "TIDEMARK_" + c.Group }
func (c Config) workersStream() string { return "TIDEMARK-WORKERS_" + c.Group }

func (c Config) inputSubject(p int) string  { return fmt.Sprintf("%s.%d", c.Subject, p) }
func (c Config) resultSubject(p int) string { return fmt.Sprintf("%s.results.%d", c.Prefix, p) }
func (c Config) deadSubject(p int) string   { return fmt.Sprintf("%s.dead.%d", c.Prefix, p) }

func (c Config) ownSubject(p int) string { return fmt.Sprintf("%s.repartition.%d", c.Prefix, p) }
func (c Config) ownSubjects() string     { return c.Prefix + ".repartition.*" }

func (c Config) workerSubject(id string) string { return c.Prefix + ".workers." + id }

// A task's note lies among the heartbeats, whose IDs never start like this.
const notePrefix = "progress-"

func (c Config) noteSubject(task int) string { return c.workerSubject(notePrefix + strconv.Itoa(task)) }

func (c Config) checkpointSubject(p int, part string) string {
	return fmt.Sprintf("%s.checkpoint.%d.%s", c.Prefix, p, part)
}

func (c Config) outputSubjects() []string {
	return []string{c.Prefix + ".results.*", c.Prefix + ".dead.*", c.Prefix + ".checkpoint.*.*"}
}
