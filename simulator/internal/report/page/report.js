"use strict";
// The report's charts. Text from the recording reaches the page only through textContent.

const data = JSON.parse(document.getElementById("data").textContent);
const byId = (id) => document.getElementById(id);

// Okabe and Ito's palette, and a shape for each colour.
const SKY = "#56B4E9", BLUE = "#0072B2", ORANGE = "#E69F00", RED = "#D55E00", PURPLE = "#CC79A7", GREEN = "#007A5A", INK = "#222222", GREY = "#999999";
const OUTCOMES = [
  { label: "on time", color: SKY, shape: "dot", size: 1.6 },
  { label: "late, but kept", color: BLUE, shape: "dot", size: 2.2 },
  { label: "partly dropped", color: ORANGE, shape: "triangle", size: 2.6 },
  { label: "dropped", color: RED, shape: "cross", size: 2.6 },
  { label: "rejected", color: PURPLE, shape: "diamond", size: 5 },
  { label: "duplicate", color: GREY, shape: "diamond", size: 2.6 },
];

const BEHIND = data.perKey ? "behind its key's newest event" : "behind the newest event";

const dotOf = ([clock, age, height, line, key, events]) => ({ clock: data.origin + clock, age, height, line, key, events });
const across = (p) => (data.byLine ? p.line : p.clock);

function drawEvents(id, label, byOutcome, watermarkHeight) {
  const dots = byOutcome.map((list) => list.map(dotOf)), line = data.watermark.map(dotOf);
  const { scale, axis } = logDurations(label, dots.flat().map((p) => p.height));
  const most = dots.flat().reduce((n, p) => Math.max(n, p.events), 2);
  const layers = dots.map((points, outcome) => ({
    ...OUTCOMES[outcome], level: outcome, x: points.map(across), y: points.map((p) => scale(p.height)),
    // What was lost must not fade.
    strength: outcome < 2 && points.some((p) => p.events > 1) ? points.map((p) => Math.log(p.events) / Math.log(most)) : null,
    tip: (i) => {
      const p = points[i], key = data.keys[p.key];
      return [
        `Line ${p.line}: ${OUTCOMES[outcome].label}`, ...(key ? ["key " + key] : []), `${durationText(p.height)} ${label}`, "happened " + timeText(p.clock - p.age),
        ...(data.byLine ? [] : ["arrived " + timeText(p.clock)]), ...(p.events > 1 ? [`and ${plural(p.events - 1, "other")} like it`] : []),
      ];
    },
  }));
  const rule = (label, color, further) => ({
    label, color, shape: "line", stroke: 1.2, level: 1.5, x: line.map(across), y: line.map((p) => scale(watermarkHeight(p) + further)),
    tip: (i) => [`${label} ${timeText(line[i].clock - line[i].age - further)}`, data.byLine ? "at line " + line[i].line : "at " + timeText(line[i].clock)],
  });
  if (watermarkHeight) layers.push(rule("watermark", INK, 0));
  if (watermarkHeight && data.allowedLateness > 0) layers.push(rule("watermark − lateness", GREY, data.allowedLateness));
  chart(byId(id), { layers, x: data.byLine ? numberAxis("line, as there are no arrival times") : timeAxis("arrival time"), y: axis });
}

function drawLateness() {
  const bins = data.lateness, present = OUTCOMES.map((_, o) => o).filter((o) => bins.some((bin) => bin.counts[o]));
  const layers = present.map((o) => {
    const beside = (bin) => present.filter((other) => bin.counts[other]), width = 0.8 / Math.max(...bins.map((bin) => beside(bin).length));
    return {
      ...OUTCOMES[o], shape: "bar", width,
      x: bins.map((bin, i) => i + width * (beside(bin).indexOf(o) - (beside(bin).length - 1) / 2)),
      y: bins.map((bin) => (bin.counts[o] ? Math.log10(bin.counts[o]) : null)),
      tip: (i) => [`${plural(bins[i].counts[o], "event")} ${OUTCOMES[o].label}`, bins[i].about],
    };
  });
  const top = Math.log10(Math.max(10, ...bins.flatMap((bin) => bin.counts)));
  const powers = Array.from({ length: Math.floor(top) + 1 }, (_, p) => [p, numberText(10 ** p)]);
  chart(byId("lateness"), {
    layers, y: listedAxis("events (log scale)", powers, [-0.3, top + 0.2]),
    x: listedAxis(BEHIND + ", by up to", bins.map((bin, i) => [i, bin.label]), [-0.7, bins.length - 0.3]),
  });
}

function drawCompleteness() {
  const { curve, events, target, marks } = data.completeness;
  const longest = Math.max(curve.at(-1).delay, 10), firstGain = curve.find((p) => p.lost < curve[0].lost * 0.9)?.delay ?? 0;
  const unit = Math.max(1, Math.min(firstGain, longest / 30), longest / 3000), X = (ms) => Math.log10(1 + ms / unit);
  // The height counts nines. Nothing lost lies half a nine above one event lost.
  const full = Math.log10(events) + 0.5, Y = (lost) => (lost ? Math.min(full, -Math.log10(lost / events)) : full);
  const shares = [0, 90, 99, 99.9, 99.99, 99.999, 99.9999, 99.99999, 50, 95, 99.5, 99.95, 80, 98, 99.8, 97].filter((p) => (1 - p / 100) * events >= 0.99);
  const round = DECADES.filter((ms) => ms === 0 || ms >= unit);
  const losses = [...curve, { delay: Math.max(longest * 1.5, ...(marks ?? []).map((mark) => mark.delay)), lost: 0 }];
  const line = {
    label: "events on time", color: BLUE, shape: "line", stroke: 2, x: losses.map((p) => X(p.delay)), y: losses.map((p) => Y(p.lost)),
    tip: (i) => ["Delay " + durationText(losses[i].delay), `${Math.floor((1 - losses[i].lost / events) * 1e6) / 1e4}% on time, and ${plural(losses[i].lost, "event")} late`],
  };
  const low = Math.min(...line.y, Y((1 - target) * events), full - 1), span = full - low;
  chart(byId("completeness"), {
    layers: [line, { ...line, label: "", shape: "dot", size: 2 }],
    x: listedAxis("delay (log scale)", round.concat(STEPS).map((ms) => [X(ms), durationText(ms)])),
    y: listedAxis("events on time", [[full, "100%"], ...shares.map((p) => [Y((1 - p / 100) * events), p + "%"])], [low - 0.05 * span, full + 0.1 * span * (marks?.length ?? 1)]),
    marks: [
      ...(marks ?? []).toSorted((a, b) => b.delay - a.delay).map((mark) => ({ x: X(mark.delay), label: mark.label, color: mark.advice ? GREEN : RED })),
      { y: Y((1 - target) * events), label: "target", color: "#666666" },
    ],
  });
}

function drawWindows() {
  const [definition, key, column] = ["definition", "key", "column"].map((id) => +byId(id).value);
  const rows = data.windows.filter((w) => w.d === definition && w.k === key), x = rows.map((w) => w.e);
  const value = (values) => values?.[column] ?? null, text = (values) => (value(values) == null ? "none" : numberText(value(values)));
  const tip = (i) => [
    `${timeText(rows[i].s)} to ${timeText(rows[i].e)}`,
    "first result " + text(rows[i].first), "final result " + text(rows[i].final), "true value " + text(rows[i].true),
  ];
  const revised = (w) => (value(w.first) === value(w.final) ? null : value(w.first));
  const layer = (label, color, shape, size, y) => ({ label, color, shape, size, x, y: rows.map(y), tip });
  chart(byId("windows"), {
    x: timeAxis("end of the window"), y: numberAxis(data.columns[column]), height: 280,
    layers: [
      layer("true value", GREY, "line", 0, (w) => value(w.true)),
      { ...layer("", ORANGE, "line", 0, revised), from: rows.map((w) => value(w.final)), stroke: 0.7 },
      layer("first result, if it changed", ORANGE, "ring", 4, revised),
      layer("final result: right", BLUE, "dot", 2.5, (w) => (w.wrong ? null : value(w.final))),
      layer("final result: wrong", RED, "triangle", 3.5, (w) => (w.wrong ? value(w.final) : null)),
      layer("missing, shown at its true value", RED, "cross", 4, (w) => (w.final ? null : value(w.true))),
    ],
  });
}

function offer(id, options) {
  const select = byId(id);
  select.replaceChildren(...options.map(([value, text]) => new Option(text, value)));
  select.parentElement.hidden = options.length < 2;
  select.onchange = drawWindows;
}

// The most troubled series comes first.
function offerKeys() {
  const trouble = new Map();
  for (const w of data.windows.filter((w) => w.d === +byId("definition").value)) {
    trouble.set(w.k, (trouble.get(w.k) ?? 0) + (w.wrong ? 1000 : String(w.first) !== String(w.final)));
  }
  offer("key", [...trouble].sort((a, b) => b[1] - a[1]).map(([k]) => [k, data.keys[k] || "(empty)"]));
}

drawEvents("behind", BEHIND, data.behind, (p) => p.height);
// The watermarks of keys with different clocks make no one line beside the arrival times.
if (!data.byLine) drawEvents("transit", "from event to arrival", data.transit, data.perKey ? null : (p) => p.age);
drawLateness();
drawCompleteness();
offer("definition", [...data.definitions.entries()].filter(([d]) => data.windows.some((w) => w.d === d)));
offer("column", [...data.columns.entries()]);
offerKeys();
byId("definition").onchange = () => { offerKeys(); drawWindows(); };
drawWindows();
