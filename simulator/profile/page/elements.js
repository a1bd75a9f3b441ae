// Elements, numbers and colours. Text enters the page only as text nodes, never as markup.

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  for (const child of children.flat(Infinity)) {
    if (child || child === 0) node.append(child);
  }
  return node;
}
const html = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);
const share = (part, whole) => (whole ? part / whole : 0);
const grouped = (count) => count.toLocaleString("en-US");
const percent = (part) => (100 * part).toFixed(1) + "%";
const brief = new Intl.NumberFormat("en-US", { notation: "compact", maximumSignificantDigits: 3 }).format;

function scaled(value, step, units) {
  let unit = 0;
  for (; value >= step && unit + 1 < units.length; unit++) value /= step;
  return `${value.toFixed(unit === 0 || value >= 100 ? 0 : value >= 10 ? 1 : 2)} ${units[unit]}`;
}
const bytes = (count) => scaled(count, 1024, ["B", "KiB", "MiB", "GiB", "TiB"]);
const energy = (picojoules) => scaled(picojoules, 1000, ["pJ", "nJ", "µJ", "mJ", "J"]);
const duration = (cycles) =>
  scaled((cycles * 1000) / profile.machine["core.clock_mhz"], 1000, ["ns", "µs", "ms", "s"]);

const spaced = (name) => name.replace("_", " ");
const saved = (macs, kind) => Math.max(0, 1 - macs[kind] / macs.dense);
const dramBytes = (part) => (part.bytes.dram_read ?? 0) + (part.bytes.dram_written ?? 0);

const stallColours = {
  dram_bandwidth: "dram", dram_latency: "stall", dependency: "stall", unit_latency: "stall",
  scratchpad_bandwidth: "scratchpad", bank_conflicts: "scratchpad",
};
const colourOf = (name) => `var(--${stallColours[name] ?? name})`;

const files = [...new Set(profile.lines.map((line) => line.file))];
const anchorOf = ({ file, line }) => `line-${files.indexOf(file)}-${line}`;
const baseName = (path) => path.split("/").pop();
// An absolute path is seldom the user's own choice, and says little.
const titleOf = (path) => (path.startsWith("/") ? baseName(path) : path || "the code without source");
const placeOf = ({ file, line }) => (file ? `${baseName(file)}:${line}` : `instruction ${line}`);
const linkTo = (place, readersFile) =>
  html("a", { href: "#" + anchorOf(place) }, place.file === readersFile ? `line ${place.line}` : placeOf(place));
const listedLines = new Map(profile.lines.map((line) => [anchorOf(line), line]));
const statementAt = (place) => listedLines.get(anchorOf(place))?.text.split(/\s#/)[0].trim() ?? "";

function section(title, remark, width, ...children) {
  return html("section", { id: title.replace(" ", "-"), class: width }, html("h2", {}, title, html("small", {}, remark)), children);
}

/** A cell with one bar made of the `parts`, which map names to amounts out of `whole`. */
function barCell(parts, whole) {
  const pieces = Object.entries(parts).filter(([, amount]) => amount > 0).map(([name, amount]) =>
    html("span", {
      style: `width:${100 * share(amount, whole)}%;background:${colourOf(name)}`,
      title: `${spaced(name)}: ${percent(share(amount, whole))}`,
    }));
  return html("td", { class: "bar" }, html("div", { class: "track" }, pieces));
}

/** Titles that start with "<" are of columns aligned to the left. A value may be a whole cell. */
function table(titles, rows, style = "ruled") {
  const alignment = (column) => ({ class: titles[column].startsWith("<") ? "left" : "" });
  const cell = (value, column) =>
    value instanceof HTMLTableCellElement ? value : html("td", alignment(column), value);
  return html("table", { class: style },
    html("tr", {}, titles.map((title, column) => html("th", alignment(column), title.replace("<", "")))),
    rows.map((row) => html("tr", {}, row.map(cell))));
}
