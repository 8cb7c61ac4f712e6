package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"time"
)

// contender gives the command line of a worker that reads topic and writes to group.results.
// dir is the worker's own. A worker with a peer is set up to take over quickly.
type contender struct {
	name    string
	command func(topic, group, dir string, hasPeer bool) []string
}

// repartitioned is tidemark without --keyed. Its recovery is not measured, since its input's offsets move before its windows do.
const repartitioned = "repartitioned"

func (b *bench) contenders() []contender {
	tidemark := func(flags string) func(topic, group, _ string, _ bool) []string {
		return func(topic, group, _ string, _ bool) []string {
			return append([]string{b.tidemark}, strings.Fields(fmt.Sprintf(
				"kafka --brokers %s --topic %s --group %s --commit-every %v --session-timeout %v %s "+
					"--time ms --time-format unix_ms --key user --value amount --window 10s --agg count,sum,min,max --delay 2s",
				b.brokers, topic, group, commitEvery, sessionTimeout, flags))...)
		}
	}
	streams := func(topic, group, dir string, hasPeer bool) []string {
		command := []string{
			"java", "-XX:+UseParallelGC", "-Xms2g", "-Xmx2g", "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn", "-cp", b.classpath,
			"Tumbling", b.brokers, topic, group, "state.dir=" + dir,
			fmt.Sprint("replication.factor=", b.replicas()), fmt.Sprint("commit.interval.ms=", commitEvery.Milliseconds()),
			fmt.Sprint("session.timeout.ms=", sessionTimeout.Milliseconds()), fmt.Sprint("heartbeat.interval.ms=", sessionTimeout.Milliseconds()/8),
			"windowstore.changelog.additional.retention.ms=3153600000000", // the events are years old
		}
		if hasPeer {
			// The successor has the state already, and the dead one's transaction has expired when it takes over.
			return append(command, "num.standby.replicas=1", "num.stream.threads=1", "transaction.timeout.ms=5000")
		}
		return append(command, "transaction.timeout.ms=60000")
	}
	// Kafka Streams' groupByKey trusts the records' keys, as --keyed does.
	return []contender{{"tidemark", tidemark("--keyed")}, {repartitioned, tidemark("")}, {"streams", streams}}
}

type process struct {
	cmd  *exec.Cmd
	log  strings.Builder
	done chan struct{}
}

// start calls fail if the worker ends by itself.
func (b *bench) start(c contender, topic, group string, hasPeer bool, fail context.CancelCauseFunc) (*process, error) {
	dir, err := os.MkdirTemp(b.scratch, c.name)
	if err != nil {
		return nil, err
	}
	command := c.command(topic, group, dir, hasPeer)
	p := &process{cmd: exec.Command(command[0], command[1:]...), done: make(chan struct{})}
	p.cmd.Stdout, p.cmd.Stderr = &p.log, &p.log
	if err := p.cmd.Start(); err != nil {
		return nil, err
	}
	go func() {
		defer close(p.done)
		if err := p.cmd.Wait(); p.cmd.ProcessState.Exited() {
			fail(fmt.Errorf("the worker ended: %w", err))
		}
	}()
	return p, nil
}

// kill returns the CPU time that the process has used.
func (p *process) kill() time.Duration {
	_ = p.cmd.Process.Kill() // it may have ended already
	<-p.done
	return p.cmd.ProcessState.UserTime() + p.cmd.ProcessState.SystemTime()
}

// finish kills the process, and adds its log to a failure.
func (p *process) finish(err *error) {
	if p.kill(); *err != nil {
		*err = fmt.Errorf("%w\n%s", *err, p.log.String())
	}
}
