import java.time.Duration;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.streaming.api.datastream.*;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.co.ProcessJoinFunction;
import org.apache.flink.streaming.api.functions.source.legacy.SourceFunction;
import org.apache.flink.streaming.api.watermark.Watermark;
import org.apache.flink.util.Collector;

/**
 * Times Flink on the events of the benchmark interval-join, with state on the heap and no shuffle by key.
 * It prints the number of rows and their sum, which must be the benchmark's. docs/performance.md says how to run it.
 */
public class TimeIntervalJoin {
    public static class Purchase {
        public String user;
        public long millis, quarters;
    }

    static final Purchase[] PURCHASES = new Purchase[5_000_000];
    static volatile long began, ended, rows, sum;
    static long state = 1;

    /** SplitMix64, which the benchmark uses too. */
    static long below(long limit) {
        state += 0x9e3779b97f4a7c15L;
        long mixed = (state ^ (state >>> 30)) * 0xbf58476d1ce4e5b9L;
        mixed = (mixed ^ (mixed >>> 27)) * 0x94d049bb133111ebL;
        return Long.remainderUnsigned(mixed ^ (mixed >>> 31), limit);
    }

    static class Replay implements SourceFunction<Purchase> {
        public void run(SourceContext<Purchase> stream) {
            began = System.nanoTime();
            long sent = 0;
            for (Purchase p : PURCHASES) {
                stream.collectWithTimestamp(p, p.millis);
                if (++sent % 4000 == 0) stream.emitWatermark(new Watermark(1_700_000_000_000L + sent / 20 - 2001));
            }
        }

        public void cancel() {}
    }

    static class Tally extends ProcessJoinFunction<Purchase, Purchase, Long> {
        long ownRows, ownSum;

        public void processElement(Purchase left, Purchase right, Context context, Collector<Long> out) {
            ownRows++;
            ownSum += left.quarters + 2 * right.quarters;
        }

        public void close() {
            ended = System.nanoTime();
            rows = ownRows;
            sum = ownSum;
        }
    }

    static KeyedStream<Purchase, String> side(DataStream<Purchase> both, long parity) {
        return DataStreamUtils.reinterpretAsKeyedStream(both.filter(p -> p.quarters % 2 == parity), p -> p.user, Types.STRING);
    }

    public static void main(String[] args) throws Exception {
        for (int i = 0; i < PURCHASES.length; i++) {
            Purchase p = PURCHASES[i] = new Purchase();
            p.quarters = below(4000);
            boolean late = below(100) < 20;
            long delay = below(2000);
            p.millis = 1_700_000_000_000L + i / 20 - (late ? delay : 0);
            p.user = String.format("user-%07d", below(10_000));
        }
        for (int run = 0; run < 3; run++) {
            StreamExecutionEnvironment cluster = StreamExecutionEnvironment.createLocalEnvironment(1);
            cluster.getConfig().enableObjectReuse();
            DataStream<Purchase> both = cluster.addSource(new Replay());
            side(both, 0).intervalJoin(side(both, 1)).between(Duration.ofSeconds(-1), Duration.ofSeconds(1)).process(new Tally());
            cluster.execute();
            System.out.printf("%d ns an event, %d / %d%n", (ended - began) / PURCHASES.length, rows, sum);
        }
    }
}
