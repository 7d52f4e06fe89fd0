
const list = (text) => (text ? text.split(",") : []);
const grouped = new Intl.NumberFormat("en");
const weeks = list(document.body.dataset.weeks);
const releases = list(document.body.dataset.releases);

// An amount is of its step's base, or of the one behind its slash. A bar with a tenth of the largest
// base or less, as in a week that has just begun, is grey: it is mostly noise.
function series(names, amounts, bases, unit) {
  [amounts, bases] = [list(amounts), list(bases).map(Number)];
  const largest = Math.max(...bases);
  return names.map((name, at) => {
    const [amount, base = bases[at]] = (amounts[at] ?? "").split("/").map(Number);
    if (!base) return [name, "no report has this key", 0];
    const share = (100 * amount) / base;
    const percent = share > 0 && share < 1 ? share.toPrecision(2) : share.toFixed(1);
    const text = `${percent}%, ${grouped.format(amount)} of ${grouped.format(base)} ${unit}`;
    return [name, text, share, 0, bases[at] * 10 <= largest ? share : 0];
  });
}

function trend(row, card) {
  const { unit } = card.dataset;
  const byRelease = series(releases, row.dataset.r, card.dataset.releases, unit).map(([name, text, share]) =>
    element("div", { style: `--share:${share}%` }, element("span", {}, name), element("span", {}, text)));
  const byWeek = series(weeks, row.dataset.w, card.dataset.weeks, unit);
  const parts = [
    ...(byWeek.length ? [element("small", {}, "By week"), chart(byWeek, "Share by week")] : []),
    ...(byRelease.length ? [element("small", {}, "By version"), element("div", { class: "releases" }, ...byRelease)] : []),
  ];
  return element("tr", { class: "trend" }, element("td", { colspan: row.cells.length }, ...parts));
}

for (const days of all("[data-bars]")) days.append(chart(JSON.parse(days.dataset.bars), days.dataset.label));
for (const item of all(".falling li")) {
  item.append(chart(series(weeks, item.dataset.w, item.dataset.weeks, item.dataset.unit), "Share by week"));
}
for (const card of all("article")) {
  const rows = all("tr[data-w], tr[data-r]", card);
  if (rows.length) card.querySelector("thead tr").append(element("th", {}, "trend"));
  for (const row of rows) {
    const shape = weeks.length > 1
      ? series(weeks, row.dataset.w, card.dataset.weeks)
      : series(releases, row.dataset.r, card.dataset.releases);
    const label = `Trend of ${row.cells[0].textContent}`;
    const button = element("button", { "aria-label": label, "aria-expanded": false }, picture(shape));
    row.insertCell().append(button);
    button.onclick = () => {
      const wasOpen = button.ariaExpanded === "true";
      button.ariaExpanded = !wasOpen;
      if (wasOpen) row.nextSibling.remove();
      else row.after(trend(row, card));
    };
  }
}

// A choice made with a pointer is shown at once. With keys, each step through the menu is a choice.
for (const menu of all("#view select")) {
  let isPointed = true;
  menu.onkeydown = menu.onpointerdown = (event) => { isPointed = event.type === "pointerdown"; };
  menu.onchange = () => isPointed && menu.form.requestSubmit();
}

// A link must not land behind the header, whose height depends on what it holds.
const header = document.querySelector("header");
new ResizeObserver(() => {
  document.documentElement.style.scrollPaddingTop = `${header.offsetHeight + 8}px`;
}).observe(header);

// Shows the cards that hold every word in the search box, which the address keeps as `#q=words`.
// A key may be typed as its flag is, or behind its section: `--kv-cache-dtype` finds `kv_cache.dtype`,
// and `system.os` finds `os`. `key=value` asks for exactly that value.
const search = document.getElementById("search");
const plain = (text) => text.toLowerCase().replace(/[-_.]+/g, "_");
const cards = all("article").map((card) => {
  const spellings = (part) => {
    const own = [...part.childNodes].filter((node) => node.nodeName !== "SMALL").map((node) => node.textContent);
    const name = own.join("").replace(/ \([\d.]+%\)$/, "").trim();
    const section = part.matches("h3") ? `${card.closest("section").id}.${name}` : "";
    return [name, part.querySelector("[title]")?.title ?? "", section].map((text) => plain(text.replace(/^"|"$/g, "")));
  };
  return [card, all("h3, p:not(.note), tbody th, li", card).map((part) => [part, spellings(part)])];
});
function terms(word) {
  const holds = (wanted) => (_, texts) => texts.some((text) => text.includes(wanted));
  const [, key, value] = word.match(/^([^=<>[]+)=(.*)$/) ?? [];
  if (!key) return [holds(word)];
  const isValue = (part, texts) => part.matches("li, th") && texts.includes(value);
  return [(part, texts) => part.matches("h3") && holds(key)(part, texts), ...(value ? [isValue] : [])];
}
function filter() {
  const words = search.value.split(/\s+/).map((word) => plain(word.replace(/^--/, ""))).filter(Boolean).flatMap(terms);
  let found = 0;
  for (const [card, parts] of cards) {
    card.hidden = !words.every((matches) => parts.some((part) => matches(...part)));
    found += !card.hidden;
    for (const [part, texts] of parts) {
      part.classList.toggle("hit", part.matches("li, th") && words.some((matches) => matches(part, texts)));
    }
    for (const more of all("details", card)) more.open = Boolean(more.querySelector(".hit"));
  }
  for (const section of all(".keys")) section.hidden = !section.querySelector("article:not([hidden])");
  for (const part of all("#overview, #view, #totals, #options, nav")) part.hidden = words.length > 0;
  const count = ["No key or value matches", "1 key matches"][found] ?? `${found} keys match`;
  document.getElementById("found").value = words.length ? count : "";
}
search.oninput = () => {
  filter();
  history.replaceState(null, "", `#${search.value ? new URLSearchParams({ q: search.value }) : ""}`);
  scrollTo(0, 0);
};
window.onhashchange = () => {
  search.value = new URLSearchParams(location.hash.slice(1)).get("q") ?? "";
  filter();
};
window.onhashchange();
