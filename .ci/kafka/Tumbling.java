import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Properties;
import org.apache.kafka.common.serialization.Serde;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.KeyValue;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.kstream.Consumed;
import org.apache.kafka.streams.kstream.Materialized;
import org.apache.kafka.streams.kstream.Produced;
import org.apache.kafka.streams.kstream.Suppressed;
import org.apache.kafka.streams.kstream.TimeWindows;
import org.apache.kafka.streams.kstream.Windowed;
import org.apache.kafka.streams.state.Stores;

/** The benchmark tumbling-10k-keys on Kafka Streams, exactly once. Arguments: brokers, topic, group, then settings as name=value. */
public final class Tumbling {
  private static final Duration SIZE = Duration.ofSeconds(10), GRACE = Duration.ofSeconds(2);
  private static final JsonFactory JSON = new JsonFactory();

  /** The user is the record's key too, which spares Kafka Streams a repartition and the reading of that field. */
  record Purchase(long ms, double amount) {
    static Purchase parse(byte[] json) {
      long ms = 0;
      double amount = 0;
      try (JsonParser parser = JSON.createParser(json)) {
        parser.nextToken();
        for (String name; (name = parser.nextFieldName()) != null; ) {
          parser.nextToken();
          switch (name) {
            case "ms" -> ms = parser.getLongValue();
            case "amount" -> amount = parser.getDoubleValue();
            default -> parser.skipChildren();
          }
        }
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
      return new Purchase(ms, amount);
    }
  }

  record Summary(long count, double sum, double min, double max) {
    static final Summary EMPTY = new Summary(0, 0, Double.POSITIVE_INFINITY, Double.NEGATIVE_INFINITY);

    Summary with(double amount) {
      return new Summary(count + 1, sum + amount, Math.min(min, amount), Math.max(max, amount));
    }

    byte[] encode() {
      return ByteBuffer.allocate(32).putLong(count).putDouble(sum).putDouble(min).putDouble(max).array();
    }

    static Summary decode(byte[] bytes) {
      ByteBuffer b = ByteBuffer.wrap(bytes);
      return new Summary(b.getLong(), b.getDouble(), b.getDouble(), b.getDouble());
    }

    String row(Windowed<String> of) {
      return "{\"key\":\"" + of.key() + "\",\"start\":\"" + of.window().startTime() + "\",\"end\":\"" + of.window().endTime()
          + "\",\"count\":" + count + ",\"sum\":" + sum + ",\"min\":" + min + ",\"max\":" + max + "}";
    }
  }

  public static void main(String[] args) {
    Serde<Purchase> purchases = Serdes.serdeFrom((topic, p) -> { throw new UnsupportedOperationException(); }, (topic, json) -> Purchase.parse(json));
    Serde<Summary> summaries = Serdes.serdeFrom((topic, s) -> s == null ? null : s.encode(), (topic, b) -> b == null ? null : Summary.decode(b));
    StreamsBuilder builder = new StreamsBuilder();
    builder.stream(args[1], Consumed.with(Serdes.String(), purchases).withTimestampExtractor((r, time) -> ((Purchase) r.value()).ms()))
        .groupByKey()
        .windowedBy(TimeWindows.ofSizeAndGrace(SIZE, GRACE))
        .aggregate(() -> Summary.EMPTY, (user, p, s) -> s.with(p.amount()),
            Materialized.<String, Summary>as(Stores.inMemoryWindowStore("windows", SIZE.plus(GRACE), SIZE, false))
                .withKeySerde(Serdes.String()).withValueSerde(summaries))
        .suppress(Suppressed.untilWindowCloses(Suppressed.BufferConfig.unbounded()))
        .toStream()
        .map((window, s) -> KeyValue.pair(window.key(), s.row(window)))
        .to(args[2] + ".results", Produced.with(Serdes.String(), Serdes.String()));

    Properties settings = new Properties();
    settings.put("bootstrap.servers", args[0]);
    settings.put("application.id", args[2]);
    settings.put("processing.guarantee", "exactly_once_v2");
    settings.put("num.stream.threads", "2");
    settings.put("statestore.cache.max.bytes", "268435456");
    settings.put("consumer.max.poll.records", "10000");
    settings.put("producer.batch.size", "262144");
    settings.put("producer.compression.type", "lz4");
    for (int i = 3; i < args.length; i++) {
      String[] setting = args[i].split("=", 2);
      settings.put(setting[0], setting[1]);
    }
    KafkaStreams streams = new KafkaStreams(builder.build(), settings);
    Runtime.getRuntime().addShutdownHook(new Thread(streams::close));
    streams.start();
  }
}
