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

// Config names a job's input and output on NATS. Only Subject and Group are required. All workers of a group must
// use the same Config.
type Config struct {
	// Subject is the input. Producers publish on Subject.KEY, where KEY is one token. The stream stores the
	// message on Subject.N, where N is the key's partition.
	Subject string
	// Stream names the stream that holds the input. The default is the stream that has the subject. It is created
	// if there is none.
	Stream string
	// Partitions is the number of input partitions. The default is the number in the stream's subject transform,
	// or 8 for a new stream. A worker stops if the stream's number changes.
	Partitions int

	// Domain is the JetStream domain, such as that of a hub behind a leaf node. The default is the server's own.
	Domain string

	// Group names the job. Workers of one group share the partitions.
	Group string
	// Prefix starts all subjects that the group publishes on. Results go to Prefix.results.N, and dead letters to
	// Prefix.dead.N. The default is "tidemark." followed by Group.
	Prefix string

	// Replicas is the number of replicas of the streams that the worker creates. The default is that of the input
	// stream, or 1.
	Replicas int
	// MaxBytes, if positive, is the size limit of the input and output streams, if the worker creates them. A full
	// input stream deletes its oldest messages. A full output stream makes the commits wait.
	MaxBytes int64
	// MaxAge, if positive, is how long results and dead letters are kept. The workers delete older ones
	// themselves, because the stream's max_age would also delete checkpoints. If they find a max_age on the output
	// stream, they remove it, and use its value as the default for MaxAge.
	MaxAge time.Duration
	// SessionTimeout is how long a worker may miss its heartbeats before the others take over its partitions. The
	// default is 10 s, and the minimum is 1 s.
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
		return badConfig("the prefix %q lies within the input %q, so the worker would read its own output; choose another prefix", c.Prefix, c.Subject)
	case c.Partitions < 0 || c.Partitions > maxPartitions:
		return badConfig("the number of partitions must be from 1 to %d", maxPartitions)
	case c.Replicas < 0 || c.Replicas > 5:
		return badConfig("the number of replicas must be from 1 to 5")
	case c.Domain != "" && !validToken.MatchString(c.Domain):
		return badConfig("the domain %q must be one token of a subject", c.Domain)
	case c.MaxBytes < 0:
		return badConfig("--max-bytes (in Go, Config.MaxBytes) must not be negative")
	case c.MaxAge < 0:
		return badConfig("--max-age (in Go, Config.MaxAge) must not be negative")
	case c.SessionTimeout < time.Second:
		return badConfig("the session timeout must be at least 1s")
	}
	return nil
}

func badConfig(format string, args ...any) error {
	return fmt.Errorf("%w: %s", slicer.ErrConfig, fmt.Sprintf(format, args...))
}

// Existing groups have streams and subjects with these names, so the names must not change.

func (c Config) outputStream() string  { return "TIDEMARK_" + c.Group }
func (c Config) workersStream() string { return "TIDEMARK-WORKERS_" + c.Group }

func (c Config) inputSubject(p int) string  { return fmt.Sprintf("%s.%d", c.Subject, p) }
func (c Config) resultSubject(p int) string { return fmt.Sprintf("%s.results.%d", c.Prefix, p) }
func (c Config) deadSubject(p int) string   { return fmt.Sprintf("%s.dead.%d", c.Prefix, p) }

func (c Config) ownSubject(p int) string { return fmt.Sprintf("%s.repartition.%d", c.Prefix, p) }
func (c Config) ownSubjects() string     { return c.Prefix + ".repartition.*" }

func (c Config) workerSubject(id string) string { return c.Prefix + ".workers." + id }

// The tasks' progress notes share a stream with the heartbeats. No worker ID starts with this prefix.
const notePrefix = "progress-"

func (c Config) noteSubject(task int) string { return c.workerSubject(notePrefix + strconv.Itoa(task)) }

func (c Config) checkpointSubject(p int, part string) string {
	return fmt.Sprintf("%s.checkpoint.%d.%s", c.Prefix, p, part)
}

func (c Config) outputSubjects() []string {
	return []string{c.Prefix + ".results.*", c.Prefix + ".dead.*", c.Prefix + ".checkpoint.*.*"}
}
