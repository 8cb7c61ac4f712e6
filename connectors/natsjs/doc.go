// Package natsjs runs a job on NATS JetStream, 2.12 or later.
//
// The server partitions the input by a subject transform, and gives each
// partition to one worker through a pinned consumer. Results, dead letters and
// checkpoints share the stream TIDEMARK_GROUP, so that an atomic batch commits
// them together. The batch is refused if another worker has claimed the
// partition since. See docs/scaling.md.
package natsjs
