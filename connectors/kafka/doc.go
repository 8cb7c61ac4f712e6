// Package kafka runs a job on Apache Kafka, or a broker that has its protocol
// and its transactions.
//
// A consumer group gives each partition to one worker. One transaction commits
// a partition's results, dead letters and checkpoint, which lies in a compacted
// topic. It is refused if another worker has claimed the partition since.
//
// Read the results with isolation.level=read_committed: other readers also see
// those of aborted transactions. See docs/scaling.md.
package kafka
