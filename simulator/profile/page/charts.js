// The timelines and the roofline.

const totalCycles = profile.cycles.total;
const lanes = { width: 1150, left: 58, height: 21, gap: 5 };

/** Round numbers from 0 to `end`, about eight of them. */
function ticksTo(end) {
  const power = 10 ** Math.floor(Math.log10(Math.max(end / 8, 1)));
  const step = [1, 2, 5, 10].map((digit) => digit * power).find((size) => end / size <= 9);
  return Array.from({ length: Math.floor(end / step) + 1 }, (_, index) => index * step);
}

/** A lane for each name over the cycles up to `end`; `draw(name, x, top)` fills one. */
function laneChart(names, end, draw) {
  const plotWidth = lanes.width - lanes.left - 16;
  const x = (cycle) => lanes.left + plotWidth * share(Math.min(cycle, end), end);
  const bottom = names.length * (lanes.height + lanes.gap);
  return svg("svg", { viewBox: `0 0 ${lanes.width} ${bottom + 17}`, role: "img" },
    ticksTo(end).map((cycle) => [
      svg("line", { x1: x(cycle), x2: x(cycle), y1: 0, y2: bottom }),
      svg("text", { x: x(cycle), y: bottom + 13, "text-anchor": "middle" }, brief(cycle)),
    ]),
    names.map((name, index) => {
      const top = index * (lanes.height + lanes.gap);
      return [
        svg("text", { x: 0, y: top + 15 }, name),
        svg("rect", { class: "lane", x: lanes.left, y: top, width: plotWidth, height: lanes.height }),
        draw(name, x, top),
      ];
    }));
}

function timelineChart() {
  const { bucket_cycles: step, ...tracks } = profile.timeline;
  const names = Object.keys(tracks).filter((name) => profile.units[name].busy_cycles > 0);
  return laneChart(names, totalCycles, (name, x, top) => {
    const base = top + lanes.height;
    const outline = tracks[name].map((cycles, bucket) => {
      const part = share(cycles, Math.min(step, totalCycles - bucket * step));
      // The core's track counts the cycles in which it waits.
      const busy = name === "core" ? 1 - part : part;
      return `V${base - lanes.height * busy}H${x((bucket + 1) * step)}`;
    });
    return svg("path", { d: `M${x(0)},${base}${outline.join("")}V${base}Z`, fill: colourOf(name) },
      svg("title", {}, `${name}: busy in ${percent(profile.units[name].busy_share)} of the cycles`));
  });
}

function operationsChart(operations) {
  const names = Object.keys(profile.units).filter((name) => operations.some(({ unit }) => unit === name));
  const end = Math.max(...operations.map(({ finish }) => finish));
  return laneChart(names, end, (name, x, top) =>
    operations.filter(({ unit }) => unit === name).map((operation) => {
      const { start, release, finish } = operation;
      const box = (from, to, y, height, opacity) => svg("rect", {
        x: x(from), y, height, width: Math.max(x(to) - x(from) - 0.6, 0.6), fill: colourOf(name), opacity,
      });
      return svg("a", { href: "#" + anchorOf(operation) },
        svg("title", {}, `${placeOf(operation)}  ${statementAt(operation)}\n` +
          `starts ${grouped(start)}, frees its unit ${grouped(release)}, finishes ${grouped(finish)}`),
        finish > release && box(release, finish, top + lanes.height / 2 - 1, 2, 0.6),
        box(start, release, top, lanes.height, 1));
    }));
}

/** Issued MACs a cycle against issued MACs for each byte of main memory, both by powers of ten. */
function rooflineChart() {
  const { machine } = profile;
  // The peak depends on the operands' types: it is the rate that full use would have given.
  const peak = Math.round(profile.macs.issued / totalCycles / profile.macs.utilisation);
  const bandwidth = machine["dram.bytes_per_cycle"];
  const points = [...profile.regions, { ...profile, name: "the whole run", isRun: true }]
    .filter((part) => part.macs.issued > 0 && dramBytes(part) > 0)
    .map((part) => {
      const intensity = part.macs.issued / dramBytes(part);
      // A region's operations may also have run in cycles that belong to another.
      const cycles = Math.max(part.cycles.total, part.macs.issued / peak, dramBytes(part) / bandwidth);
      const rate = part.macs.issued / cycles;
      return { name: part.name, isRun: part.isRun, intensity, rate };
    });
  if (points.length === 0) return null;

  const decades = (values) => [
    Math.floor(Math.log10(Math.min(...values)) - 0.3), Math.ceil(Math.log10(Math.max(...values)) + 0.2),
  ];
  const ridge = peak / bandwidth;
  const [left, right] = decades([ridge / 4, ridge * 4, ...points.map(({ intensity }) => intensity)]);
  const [low, high] = decades([peak, bandwidth * 10 ** left * 2, ...points.map(({ rate }) => rate)]);
  const x = (intensity) => 36 + (300 * (Math.log10(intensity) - left)) / (right - left);
  const y = (rate) => 176 - (168 * (Math.log10(rate) - low)) / (high - low);
  const powers = (from, to) => Array.from({ length: to - from + 1 }, (_, index) => 10 ** (from + index));
  const [first, last] = [10 ** left, 10 ** right];

  return svg("svg", { viewBox: "0 0 350 212", role: "img" },
    powers(left, right).map((value) => [
      svg("line", { x1: x(value), x2: x(value), y1: 8, y2: 176 }),
      svg("text", { x: x(value), y: 191, "text-anchor": "middle" }, brief(value)),
    ]),
    powers(low, high).map((value) => [
      svg("line", { x1: 36, x2: 336, y1: y(value), y2: y(value) }),
      svg("text", { x: 30, y: y(value) + 4, "text-anchor": "end" }, brief(value)),
    ]),
    svg("text", { x: 186, y: 208, "text-anchor": "middle" }, "MACs for each byte of main memory"),
    svg("path", { class: "roof", d: `M${x(first)},${y(first * bandwidth)}L${x(ridge)},${y(peak)}H${x(last)}` }),
    svg("text", { x: 332, y: y(peak) - 5, "text-anchor": "end" }, `peak ${grouped(peak)}`),
    points.map(({ name, isRun, intensity, rate }) =>
      svg("circle", {
        cx: x(intensity), cy: y(rate), r: isRun ? 6 : 4, opacity: isRun ? 1 : 0.6,
        fill: colourOf(isRun ? "mac" : "load"),
      }, svg("title", {}, `${name}: ${brief(rate)} MACs a cycle, ${brief(intensity)} a byte`))));
}
