import java.util.*;
import java.util.function.Function;
import org.apache.flink.api.common.eventtime.*;
import org.apache.flink.metrics.MetricGroup;
import org.apache.flink.streaming.api.datastream.*;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.windowing.ProcessWindowFunction;
import org.apache.flink.streaming.api.windowing.windows.TimeWindow;
import org.apache.flink.util.Collector;
import org.apache.flink.util.OutputTag;
import org.apache.flink.util.clock.RelativeClock;

/** Runs trials on a local Flink cluster. Each prints "TRIAL dropped" and "TRIAL row KEY START END SUM". */
class OnFlink {
    private StreamExecutionEnvironment cluster;
    private DataStream<String> lines;
    private int trials;

    void trial(String name, String file, boolean bySource, boolean periodic, WatermarkStrategy<Event> strategy,
            Function<KeyedStream<Event, String>, WindowedStream<Event, String, TimeWindow>> windows) throws Exception {
        if (cluster == null) cluster = StreamExecutionEnvironment.createLocalEnvironment(1);
        OutputTag<Event> late = new OutputTag<>("late") {};
        KeyedStream<Event, String> events = cluster.fromData(Event.read(file, bySource))
            .assignTimestampsAndWatermarks(replayed(strategy, periodic))
            .keyBy(e -> e.key, org.apache.flink.api.common.typeinfo.Types.STRING);
        SingleOutputStreamOperator<String> rows = windows.apply(events).sideOutputLateData(late).process(new Sum(name));
        DataStream<String> all = rows.union(rows.getSideOutput(late).map(e -> name + " dropped"));
        lines = lines == null ? all : lines.union(all);
        if (++trials % 40 == 0) finish();
    }

    void finish() throws Exception {
        if (lines != null) lines.executeAndCollect().forEachRemaining(System.out::println);
        cluster = null;
        lines = null;
    }

    static class Sum extends ProcessWindowFunction<Event, String, String, TimeWindow> {
        final String trial;

        Sum(String trial) { this.trial = trial; }

        public void process(String key, Context context, Iterable<Event> events, Collector<String> out) {
            long sum = 0;
            for (Event e : events) sum += e.number;
            out.collect(trial + " row " + key + " " + context.window().getStart() + " " + context.window().getEnd() + " " + sum);
        }
    }

    static WatermarkStrategy<Event> replayed(WatermarkStrategy<Event> strategy, boolean periodic) {
        return WatermarkStrategy.<Event>forGenerator(context -> new Replayed(strategy, periodic, context.getMetricGroup()))
            .withTimestampAssigner(strategy); // the records have no timestamps but those that it gives them
    }

    /**
     * Drives Flink's own generators as a source does, one for each partition, but by the recording's clock:
     * every 200 ms, or after each event.
     */
    static class Replayed implements WatermarkGenerator<Event>, WatermarkGeneratorSupplier.Context {
        static final long PERIOD = 200;
        final WatermarkStrategy<Event> strategy;
        final boolean periodic;
        final MetricGroup metrics;
        final Map<String, WatermarkGenerator<Event>> partitions = new HashMap<>();
        WatermarkOutputMultiplexer least;
        long now;

        Replayed(WatermarkStrategy<Event> strategy, boolean periodic, MetricGroup metrics) {
            this.strategy = strategy;
            this.periodic = periodic;
            this.metrics = metrics;
        }

        public MetricGroup getMetricGroup() { return metrics; }

        public RelativeClock getInputActivityClock() {
            return new RelativeClock() {
                public long relativeTimeMillis() { return now; }
                public long relativeTimeNanos() { return now * 1_000_000; }
            };
        }

        public void onEvent(Event e, long time, WatermarkOutput output) {
            if (least == null) least = new WatermarkOutputMultiplexer(output);
            now = e.arrival;
            partitions.computeIfAbsent(e.source, source -> {
                least.registerNewOutput(source);
                return strategy.createWatermarkGenerator(this);
            }).onEvent(e, time, least.getImmediateOutput(e.source));
            if (!periodic) {
                emit();
                return;
            }
            // In the middle of a long silence, the ticks tell nothing that the last ones do not.
            long first = e.arrival / PERIOD + 1, last = e.nextArrival / PERIOD;
            for (long tick = first; tick <= last; tick = tick < first + 3 ? tick + 1 : Math.max(tick + 1, last - 3)) {
                now = tick * PERIOD;
                emit();
            }
        }

        void emit() {
            partitions.forEach((source, generator) -> generator.onPeriodicEmit(least.getDeferredOutput(source)));
            least.onPeriodicEmit();
        }

        public void onPeriodicEmit(WatermarkOutput output) {} // this one goes by the wall clock
    }
}
