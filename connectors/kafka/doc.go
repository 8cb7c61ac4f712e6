// Package kafka runs a job from package connectors on Apache Kafka, or on a broker with the same protocol and
// transactions. Call [Run] in each worker process.
//
// A consumer group assigns each partition to one worker. One transaction commits a partition's results, its dead
// letters and its checkpoint, which is stored in a compacted topic. The broker refuses that transaction if another
// worker has taken over the partition.
//
// Read the results with isolation.level=read_committed. Otherwise you also see the results of aborted
// transactions, which are published again. See docs/scaling.md.
package kafka
