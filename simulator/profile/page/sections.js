// The page, from top to bottom.

const causesOf = (part) => ({ ...part.cycles.work, ...part.cycles.stalls });
const byAmount = (amounts) =>
  Object.entries(amounts).filter(([, amount]) => amount > 0).sort((a, b) => b[1] - a[1]);

function summary() {
  const { bound, macs } = profile;
  const figure = (value, caption) => html("div", {}, html("b", {}, value), html("span", { class: "faint" }, caption));
  return html("section", {},
    html("div", { class: "figures" },
      figure(grouped(totalCycles), `cycles, ${duration(totalCycles)}`),
      figure(grouped(profile.instructions.total), "instructions"),
      figure(energy(profile.energy_pj.total), "energy"),
      figure(bytes(dramBytes(profile)), "main memory traffic"),
      macs.dense > 0 && [
        figure(percent(macs.utilisation), "MAC use"),
        figure(percent(saved(macs, "issued")), `of ${brief(macs.dense)} MACs skipped`),
      ]),
    html("p", { class: "verdict", style: `border-color:${colourOf(bound.by)}` }, bound.sentence,
      "line" in bound && [html("br", {}), "Look first at ", linkTo(bound), ": ", html("code", {}, statementAt(bound))]));
}

function breakdown(amounts, whole, format) {
  const rows = byAmount(amounts).map(([name, amount]) =>
    [spaced(name), barCell({ [name]: amount }, whole), format(amount), percent(amount / whole)]);
  return table(["<", "", "", ""], rows, "");
}

function breakdowns() {
  const { total, ...consumers } = profile.energy_pj;
  const roofline = rooflineChart();
  const width = roofline ? "third" : "half";
  return [
    section("Cycles", "work and stalls", width, breakdown(causesOf(profile), totalCycles, brief)),
    section("Energy", "", width, breakdown(consumers, total, energy)),
    roofline && section("Roofline", "issued MACs a cycle", width, roofline),
  ];
}

function timelines() {
  const operations = profile.first_operations;
  return [
    section("Timeline", "how busy each unit is, by cycle", "", timelineChart()),
    operations.length > 0 &&
      section("Close up", `the first ${operations.length} operations; a thin tail is latency`, "",
        operationsChart(operations)),
  ];
}

function regions() {
  if (profile.regions.length === 0) return null;
  const longest = Math.max(...profile.regions.map(({ cycles }) => cycles.total));
  const rows = profile.regions.map((region) => {
    const { macs } = region;
    const shares = [macs.utilisation, saved(macs, "issued"), saved(macs, "effectual")];
    return [
      html("span", { style: `padding-left:${region.depth * 16}px`, title: region.name }, region.name),
      barCell(causesOf(region), longest), grouped(region.cycles.total),
      percent(share(region.cycles.total, totalCycles)),
      ...shares.map((part) => (macs.dense ? percent(part) : "")),
      bytes(dramBytes(region)), energy(region.energy_pj.total),
    ];
  });
  const titles = ["<name", "", "cycles", "share", "MAC use", "skipped", "zeros", "DRAM", "energy"];
  return section("Regions", "", "", table(titles, rows));
}

function tensors() {
  if (profile.tensors.length === 0) return null;
  const rows = [...profile.tensors].sort((a, b) => b.dense_bytes - a.dense_bytes).map((tensor) => [
    tensor.name, html("code", {}, tensor.type), html("code", {}, tensor.format),
    tensor.in_scratchpad ? "scratchpad" : "memory", barCell({ codec: tensor.sparsity }, 1),
    percent(tensor.sparsity), bytes(tensor.stored_bytes), percent(share(tensor.stored_bytes, tensor.dense_bytes)),
  ]);
  const titles = ["<name", "<type", "<format", "<in", "", "zeros", "stored", "of dense"];
  return section("Tensors", "as the run left them", "", table(titles, rows));
}

/** What a line stalled on and waited for, but for amounts too small to show in a share of the run. */
function notesOn(line) {
  const phrase = (verb, entries) => {
    const shown = entries.filter(([cycles]) => cycles > totalCycles / 1000);
    if (shown.length === 0) return null;
    const parts = shown.map(([cycles, ...words], index) => [index ? ", " : " ", grouped(cycles), words]);
    return html("span", { class: verb }, "↳ ", verb, parts);
  };
  return [
    phrase("stalled", byAmount(line.cycles.stalls).map(([name, cycles]) => [cycles, " on " + spaced(name)])),
    phrase("waited", [
      ...line.awaited.map((wait) => [wait.cycles, " for ", wait.tensor ? `${wait.tensor} from ` : "the result of ", linkTo(wait, line.file)]),
      [line.waits.queue, " for its turn in the instruction queue"],
      [line.waits.channel, " for the DRAM channel"],
    ]),
  ].filter(Boolean);
}

function sourceRows(line, previous, costliest) {
  const cell = (text, style = "") => html("td", { class: style }, text);
  const blank = (columns) => html("td", { colspan: columns });
  const ran = "cycles" in line;
  const indentation = line.text.match(/^\s*/)[0];
  return [
    previous?.file !== line.file
      ? html("tr", { class: "file" }, html("td", { colspan: 7, title: line.file }, titleOf(line.file)))
      : previous.line + 1 !== line.line && html("tr", {}, blank(5), cell("⋮", "faint")),
    html("tr", { id: anchorOf(line), class: !ran ? "faint" : line.cycles.total < totalCycles / 1000 ? "cold" : "" },
      ran ? [
        cell(grouped(line.instructions)), cell(grouped(line.cycles.total)),
        cell(percent(share(line.cycles.total, totalCycles))), barCell(causesOf(line), costliest),
        cell(energy(line.energy_pj.total), "faint"),
      ] : blank(5),
      cell(line.line, "faint"), cell(line.text, "text")),
    ran && notesOn(line).map((note) =>
      html("tr", { class: "note" }, blank(6), cell([html("code", {}, indentation), note]))),
  ];
}

function source() {
  const ran = profile.lines.filter((line) => "cycles" in line);
  const costliest = Math.max(...ran.map(({ cycles }) => cycles.total));
  const listing = table(["count", "cycles", "share", "", "energy", "line", ""], [], "source");
  fill(listing, {}, profile.lines.map((line, index) => sourceRows(line, profile.lines[index - 1], costliest)));
  const remark = ran.length < profile.lines_run && `the costliest ${grouped(ran.length)} of ${grouped(profile.lines_run)} lines`;
  return section("Source", remark, "", listing);
}

function counts(title, key) {
  const rows = Object.entries(profile.cycles[key]).sort((a, b) => b[1] - a[1]).slice(0, 100).map(([name, cycles]) =>
    [html("code", {}, name), grouped(profile.instructions[key][name]), grouped(cycles), percent(share(cycles, totalCycles))]);
  return section(title, "", "half", table(["<", "instructions", "cycles", "share"], rows));
}

function machine() {
  const rows = Object.entries(profile.machine).map(([key, value]) => [html("code", {}, key), String(value)]);
  return html("section", { id: "Machine" },
    html("details", {}, html("summary", {}, html("h2", {}, "Machine")), table(["<", "<"], rows)));
}

// The costliest line, and even the first, may be in an included file.
const programName = baseName(files.find((file) => /\.[sc]$/i.test(file)) ?? files[0] ?? "");
document.title = `${programName} · Lacuna profile`;
const details = [
  regions(), source(), tensors(), counts("Mnemonics", "by_mnemonic"), counts("Labels", "by_label"), machine(),
].filter(Boolean);
fill(document.querySelector("main"), {}, [
  html("header", {},
    html("h1", {}, "Lacuna profile", html("span", {}, programName)),
    html("nav", {}, details.map(({ id }) => html("a", { href: "#" + id }, id)))),
  summary(), breakdowns(), timelines(), details,
]);

// In a notebook's frame a link would load the notebook's own address, so links scroll instead.
document.addEventListener("click", (event) => {
  const target = event.target.closest("a")?.getAttribute("href");
  if (!target) return;
  event.preventDefault();
  location.hash = target;
});
