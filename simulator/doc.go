// Package simulator replays a recorded stream to show what late data does to a job, and recommends
// a watermark for it.
//
//   - [Record] builds a [Recording] from events of any type. [Spool] does the same for a stream
//     that is too long to hold in memory.
//   - [Replay] runs a recording through the real operator and watermark on a virtual clock. It
//     compares the results with the true results, which are those of the same job with no event
//     dropped.
//   - [Explain] tells what happened to one event, and why.
//   - [Tune] finds a delay at which a target share of the events is on time, and the lateness that
//     keeps the rest. It also finds devices whose clocks are wrong.
//   - [PortTo] converts that advice to settings for Flink, Kafka Streams, Spark or Beam.
//   - [WriteReport] draws a replay and the advice as an HTML page that works offline.
//
// The results are structs of exact figures, whose String methods explain them in words. The package
// never reads the real clock, so a recording gives the same figures every time.
//
// Package generate makes synthetic streams for when you have no recording. Package simtest tests a
// job step by step, or from scenario files.
package simulator
