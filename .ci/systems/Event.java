import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** An event of a recording, with its times in milliseconds. Its number is its value. */
public class Event {
    public String key, source;
    public long time, arrival, nextArrival, number;

    /** What the printed code calls. */
    public long timeMillis() { return time; }

    /** Reads lines of number, time, arrival and key, after a header. */
    static List<Event> read(String file, boolean keyIsSource) throws IOException {
        List<Event> events = new ArrayList<>();
        List<String> lines = Files.readAllLines(Path.of(file));
        for (String line : lines.subList(1, lines.size())) {
            String[] cells = line.split(",", -1);
            Event e = new Event();
            e.number = Long.parseLong(cells[0]);
            e.time = Long.parseLong(cells[1]);
            e.arrival = e.nextArrival = Long.parseLong(cells[2]);
            e.key = cells[3];
            e.source = keyIsSource ? e.key : "";
            if (!events.isEmpty()) events.get(events.size() - 1).nextArrival = e.arrival;
            events.add(e);
        }
        return events;
    }
}
