
const timeline = document.getElementById("timeline");
const step = Number(timeline?.dataset.step);
const figure = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });

// A run of over ten minutes is read by the date and the time of day.
function clock(at) {
  if (step <= 3) return `${(at * step).toFixed(Math.max(0, Math.ceil(-Math.log10(step))))} s`;
  const date = new Date(Number(timeline.dataset.start) + at * step * 1000);
  return date.toISOString().slice(5, step < 60 ? 19 : 16).replace("T", " ");
}

function bar(layers, unit, at) {
  const values = layers.map((layer) => layer[at]);
  if (values.every((value) => value === null)) return [clock(at), "nothing", 0];
  if (values.length === 1) return [clock(at), `${figure.format(values[0])} ${unit}`, Math.max(0, values[0])];
  const [productive, other, idle] = values.map((value) => value ?? 0);
  const [work, rest, wait] = [productive, other, idle].map((share) => Math.round(share * 100));
  const text = `${work}% productive, ${rest}% other, ${wait}% idle`;
  return [clock(at), text, productive + other + idle, productive + other, productive];
}

let steps = 0;
const charts = all(".lane").map((lane) => {
  const layers = JSON.parse(lane.dataset.layers);
  const bars = layers[0].map((_, at) => bar(layers, lane.dataset.unit, at));
  steps = bars.length;
  return lane.appendChild(chart(bars, lane.textContent, { peak: layers.length > 1 ? 1 : 0, gap: 0 }));
});
const moveTo = (at) => charts.forEach((one) => one.choose(Number(at)));

if (timeline) {
  const ticks = [0, 1, 2, 3, 4].map((part) => element("small", {}, clock((steps * part) / 4)));
  document.getElementById("clock").append(element("div", { class: "axis" }, ...ticks));
  timeline.onpointerdown = timeline.onpointermove = timeline.onkeydown = (event) => {
    const plot = event.target.closest("[role=slider]");
    if (plot) moveTo(plot.getAttribute("aria-valuenow"));
  };
  const links = all("a[data-step]");
  for (const link of links) link.onclick = () => moveTo(link.dataset.step);
  moveTo(links[0]?.dataset.step ?? steps / 2);
}
