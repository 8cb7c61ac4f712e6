// Package natsjs runs a job from package connectors on NATS JetStream. It needs nats-server 2.12 or later. Call
// [Run] in each worker process.
//
// The input stream's subject transform divides the messages into partitions, and the server pins one worker to
// each partition. Results, dead letters and checkpoints all go to one stream, TIDEMARK_GROUP, so that an atomic
// batch can commit them together. The server refuses that batch if another worker has taken over the partition.
// See docs/scaling.md.
package natsjs
