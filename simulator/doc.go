// Package simulator shows what late data does to a job, on a recording of its
// own input, and says what watermark to use.
//
//   - [Record] puts events of any type in order of arrival. [Spool] keeps them out of memory.
//   - [Replay] runs them through the real operator and watermark strategy, on a
//     virtual clock, and compares the results with those of the same job with
//     nothing dropped.
//   - [Explain] tells one event's story.
//   - [Tune] finds a delay that keeps a share of the events wherever the window
//     edges fall, and the lateness that loses none. It sets wrong clocks aside.
//   - [PortTo] gives that advice as settings of Flink, Kafka Streams, Spark or Beam.
//   - [WriteReport] draws a replay and the advice on a page that works offline.
//
// Each finding is a struct of exact figures that also prints as plain sentences.
// Nothing here reads a clock, so the same recording gives the same figures every time.
//
// Package generate makes streams to try, and package simtest tests a job step by
// step or from scenario files.
package simulator
