package systems

import (
	"fmt"

	"github.com/tidemark/tidemark/internal/base/shape"
	"github.com/tidemark/tidemark/simulator/internal/lateness"
)

const ownTime = "In the code, Event is your class, and timeMillis() its event time in milliseconds since the epoch. Without it, %s would go by the time of the Kafka record."

const notRun = "These settings follow the documentation of %s, and were not run on it."

var flink = System{
	Flag: "flink", Name: "Flink", Follows: SlowestPartition, Sessions: lateness.Touching, Words: bothWords("a bound"),
	Timestamps: fmt.Sprintf(ownTime, "Flink"),
	Watermark: func(s Settings) string {
		code := "WatermarkStrategy.<Event>forBoundedOutOfOrderness(" + java(s.Delay) + ")\n    .withTimestampAssigner((event, recordTime) -> event.timeMillis())"
		if s.SourceIdle > 0 {
			code += "\n    .withIdleness(" + java(s.SourceIdle) + ")"
		}
		return code
	},
	window: func(w *shape.Shape, s Settings) string {
		assigner, arguments := "TumblingEventTimeWindows.of", java(w.Size)
		if w.Kind == shape.Session {
			assigner = "EventTimeSessionWindows.withGap"
		} else if w.Slide != w.Size {
			assigner, arguments = "SlidingEventTimeWindows.of", arguments+", "+java(w.Slide)
		}
		if w.Offset != 0 {
			arguments += ", " + java(w.Offset)
		}
		code := ".window(" + assigner + "(" + arguments + "))"
		if s.Lateness > 0 {
			code += "\n    .allowedLateness(" + java(s.Lateness) + ")"
		}
		return code
	},
	Notes: []string{
		"Flink's watermark includes the time that it names. forBoundedOutOfOrderness takes off that millisecond itself; a generator of your own must too.",
		"It emits the watermark only every 200 ms (pipeline.auto-watermark-interval), so results come up to that much later, and it may drop fewer events than are counted here.",
		"It has a watermark for each partition of a source, and none for a device or a key. Give the partition as --source, and the strategy to fromSource.",
		"Settings of this kind are tested on Flink 2.2.",
	},
}

var kafkaStreams = System{
	Flag: "kafka-streams", Name: "Kafka Streams", Follows: OwnPartition, Sessions: lateness.TouchingOrJustExpired, Words: sumWords("a grace period"),
	Timestamps: fmt.Sprintf(ownTime, "Kafka Streams") + " Give the Consumed to builder.stream.",
	Watermark: func(Settings) string {
		return "Consumed.with(keySerde, eventSerde)\n    .withTimestampExtractor((record, partitionTime) ->\n        ((Event) record.value()).timeMillis())"
	},
	window: func(w *shape.Shape, s Settings) string {
		arguments := "(" + java(w.Size) + ", " + java(s.sum()) + ")"
		switch {
		case w.Kind == shape.Session:
			return ".windowedBy(SessionWindows.ofInactivityGapAndGrace" + arguments + ")"
		case w.Offset != 0 || w.Slide > w.Size:
			return ""
		case w.Slide < w.Size:
			arguments += "\n    .advanceBy(" + java(w.Slide) + ")"
		}
		return ".windowedBy(TimeWindows.ofSizeAndGrace" + arguments + ")"
	},
	Notes: []string{
		"Kafka Streams has no watermark: each partition has a stream time of its own. Give the partition as --source. Without that the recording counts as one partition, which may ask for more grace than is needed.",
		"A window is updated until its grace has passed, so with suppress a result waits that long.",
		"A late event can join an expired session that is still in the record cache, so sessions may drop a few events fewer than are counted here.",
		"A repartition, as after groupBy, mixes the partitions anew: tune on a capture of the repartition topic.",
		"Settings of this kind are tested on the test driver of Kafka Streams 4.3.",
	},
}

var spark = System{
	Flag: "spark", Name: "Spark", Follows: Newest, Sessions: lateness.Alone, Words: sumWords("a watermark delay"),
	Timestamps: "In the code, timeMillis is your column of event times, in milliseconds since the epoch. The column timestamp of Spark's Kafka source is the time of the record instead.",
	Watermark: func(s Settings) string {
		return `.withColumn("eventTime", timestamp_millis(col("timeMillis")))` + "\n" + `.withWatermark("eventTime", ` + interval(s.sum()) + ")"
	},
	window: func(w *shape.Shape, _ Settings) string {
		function, arguments := "window", interval(w.Size)
		switch {
		case w.Kind == shape.Session:
			function = "session_window"
		case w.Slide > w.Size:
			return ""
		case w.Offset != 0:
			arguments += ", " + interval(w.Slide) + ", " + interval(w.Offset)
		case w.Slide < w.Size:
			arguments += ", " + interval(w.Slide)
		}
		return ".groupBy(" + function + `(col("eventTime"), ` + arguments + `), col("key"))`
	},
	Notes: []string{
		"Spark's watermark follows the newest event of all partitions, and has no lateness beside it. In append mode a result waits for the whole delay.",
		"It moves only between micro-batches, so Spark may drop fewer events than are counted here.",
		fmt.Sprintf(notRun, "Structured Streaming"),
	},
}

var beam = System{
	Flag: "beam", Name: "Beam", Follows: Clock, Sessions: lateness.Alone, Words: bothWords("a greatest delay"),
	Timestamps: "In the code, timeMillis() is your event's own time, in milliseconds since the epoch.",
	Watermark: func(s Settings) string {
		return ".withTimestampPolicyFactory((partition, previous) ->\n    new CustomTimestampPolicyWithLimitedDelay<>(\n" +
			"        record -> new Instant(record.getKV().getValue().timeMillis()),\n        " + joda(s.Delay) + ", previous))"
	},
	window: func(w *shape.Shape, s Settings) string {
		windows := "FixedWindows.of(" + joda(w.Size) + ")"
		if w.Kind == shape.Session {
			windows = "Sessions.withGapDuration(" + joda(w.Size) + ")"
		} else if w.Slide != w.Size {
			windows = "SlidingWindows.of(" + joda(w.Size) + ").every(" + joda(w.Slide) + ")"
		}
		if w.Offset != 0 {
			windows += ".withOffset(" + joda(w.Offset) + ")"
		}
		code := "Window.<Event>into(" + windows + ")"
		if s.Lateness > 0 {
			code += "\n    .triggering(AfterWatermark.pastEndOfWindow()\n        .withLateFirings(AfterPane.elementCountAtLeast(1)))" +
				"\n    .withAllowedLateness(" + joda(s.Lateness) + ")\n    .accumulatingFiredPanes()"
		}
		return code
	},
	Notes: []string{
		"In Beam the source sets the watermark, here KafkaIO. On an idle partition this policy follows the clock, so the delay covers how long events took to arrive. Without --arrival only their disorder is known, and it may be too short.",
		"Where partitions are never idle, Beam may drop fewer events than are counted here.",
		fmt.Sprintf(notRun, "Beam"),
	},
}
