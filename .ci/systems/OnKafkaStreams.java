import java.nio.ByteBuffer;
import java.util.*;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.apache.kafka.common.Metric;
import org.apache.kafka.common.serialization.Serde;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.*;
import org.apache.kafka.streams.kstream.*;
import org.apache.kafka.streams.state.BuiltInDslStoreSuppliers;

/**
 * Runs trials on the test driver, which has one partition, so once for each source. Each prints
 * "TRIAL dropped" for an event that gave no row, "TRIAL missed" for one that the metric counts, "TRIAL row KEY START END SUM" and "TRIAL retract KEY START END".
 */
class OnKafkaStreams {
    static long rows;
    static final Serde<Event> EVENTS = Serdes.serdeFrom(
        (topic, e) -> ByteBuffer.allocate(16).putLong(e.time).putLong(e.number).array(),
        (topic, bytes) -> {
            Event e = new Event();
            e.time = ByteBuffer.wrap(bytes).getLong(0);
            e.number = ByteBuffer.wrap(bytes).getLong(8);
            return e;
        });

    static void trial(String name, String file, boolean bySource, boolean cached,
            BiFunction<Serde<String>, Serde<Event>, Consumed<String, Event>> consumed, Function<KGroupedStream<String, Long>, KTable<Windowed<String>, Long>> sums) throws Exception {
        Properties settings = new Properties();
        settings.put(StreamsConfig.APPLICATION_ID_CONFIG, "trial");
        settings.put(StreamsConfig.BOOTSTRAP_SERVERS_CONFIG, "127.0.0.1:1"); // the driver connects to none
        settings.put(StreamsConfig.STATE_DIR_CONFIG, "state");
        if (!cached) settings.put(StreamsConfig.STATESTORE_CACHE_MAX_BYTES_CONFIG, 0);
        // RocksDB gives the same, but opens a database for each stretch of time, which takes ten minutes in all.
        settings.put(StreamsConfig.DSL_STORE_SUPPLIERS_CLASS_CONFIG, BuiltInDslStoreSuppliers.InMemoryDslStoreSuppliers.class);
        for (List<Event> partition : Event.read(file, bySource).stream().collect(Collectors.groupingBy(e -> e.source)).values()) {
            StreamsBuilder builder = new StreamsBuilder(new TopologyConfig(new StreamsConfig(settings)));
            sums.apply(builder.stream("events", consumed.apply(Serdes.String(), EVENTS))
                .mapValues(e -> e.number).groupByKey(Grouped.with(Serdes.String(), Serdes.Long()))).toStream().foreach((w, sum) -> {
                rows++;
                String window = w.key() + " " + w.window().start() + " " + w.window().end();
                System.out.println(sum == null ? name + " retract " + window : name + " row " + window + " " + sum);
            });
            try (TopologyTestDriver driver = new TopologyTestDriver(builder.build(), settings)) {
                TestInputTopic<String, Event> input = driver.createInputTopic("events", Serdes.String().serializer(), EVENTS.serializer());
                Metric dropped = driver.metrics().values().stream().filter(m -> m.metricName().name().equals("dropped-records-total")).findAny().orElseThrow();
                for (Event e : partition) {
                    Object before = dropped.metricValue();
                    long rowsBefore = rows;
                    input.pipeInput(e.key, e, e.arrival); // as on a real topic, the record's time is not the event's
                    if (!dropped.metricValue().equals(before)) System.out.println(name + " missed");
                    if (rows == rowsBefore) System.out.println(name + " dropped");
                }
            }
        }
    }
}
