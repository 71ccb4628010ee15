// @ts-check
// Builds the list and each resource's view. The URL's fragment is the only state, so every view can
// be linked to and the Back button works. Text enters the document only as text nodes.

/**
 * These mirror data.go.
 * @typedef {string | object | undefined} Slot A value, a sensitive value, or an absent key.
 * @typedef {{key: string, owner: string, kind?: string, expected: Slot, actual: Slot, reason: string}} Verdict
 * @typedef {{stack: string, address: string, expected: Slot}} Rival
 * @typedef {{apply?: string, replaces?: boolean, gcloud?: string, accept?: string}} Fix
 * @typedef {Verdict & {standing: string, stack: string, address: string, actor: string, who?: string,
 *   since?: string, until?: string, next: string, rivals?: Rival[], fix: Fix}} Finding
 * @typedef {Verdict & {from: string, lasted: string, who?: string, resolved?: boolean}} Spell
 * @typedef {{name: string, type: string, project?: string, coverage: string, console: string,
 *   stacks?: string[], keys?: Verdict[], findings?: Finding[], history?: Spell[]}} Resource
 */
/** @typedef {Node | string | false | undefined} Child */

const PAGE_SIZE = 50;
const FINDINGS_PER_ROW = 3;
const STANDINGS = ["drift", "pending", "muted", "info"]; // most urgent first
const FACETS = /** @type {const} */ (["stack", "key", "actor"]);
const BLIND = ["not-observed", "map-unproven"]; // reasons under which the live value is unknown

/** @type {Record<string, string>} In the order in which keys are shown. */
const OWNERS = {
  user: "Resource’s code",
  platform: "Platform default",
  client: "IaC client",
  service: "Cloud service",
  foreign: "Nobody known",
};

/** @type {Record<string, string>} */
const CAVEATS = {
  unmatched: "A stack claims this resource, but the cloud has never shown it, so its keys cannot be checked.",
  unclaimed: "No stack claims this resource, so nothing is expected of its keys.",
  gone: "This resource is no longer tracked. Only its history remains.",
};

const byId = (/** @type {string} */ id) => /** @type {HTMLElement} */ (document.getElementById(id));
const search = /** @type {HTMLInputElement} */ (byId("search"));
const show = /** @type {HTMLSelectElement} */ (byId("show"));

/** @type {{resources: Resource[], reasons: Record<string, string>}} */
const data = JSON.parse(byId("data").textContent ?? "");
data.resources.sort((a, b) => urgency(a) - urgency(b));

// Pieces

/**
 * @param {string} tag
 * @param {Record<string, string>} attributes
 * @param {...Child} children
 */
function el(tag, attributes, ...children) {
  const element = document.createElement(tag);
  for (const [name, text] of Object.entries(attributes)) element.setAttribute(name, text);
  for (const child of children) if (child) element.append(child);
  return element;
}

const code = (/** @type {string} */ text) => el("code", {}, visible(text));
const quiet = (/** @type {string} */ text) => el("span", { class: "quiet" }, text);
const pill = (/** @type {string} */ tone, text = tone) => el("span", { class: `pill ${tone}` }, text);
const owner = (/** @type {string} */ name) => el("span", { class: `owner ${name}` }, OWNERS[name] ?? name);
const number = (/** @type {number} */ n) => n.toLocaleString("en");
const shortName = (/** @type {Resource} */ r) => r.name.slice(r.name.lastIndexOf("/") + 1);

/**
 * Spells out what would not print, or would reorder the text around it.
 * @param {string} text
 */
function visible(text) {
  return text.replace(/[\p{Cc}\p{Cf}]/gu, (c) => (c === "\n" ? "\\n" : `\\u{${c.codePointAt(0)?.toString(16)}}`));
}

/**
 * Only text is quoted, so no text can pass for absent or sensitive.
 * @param {Slot} slot
 */
function value(slot) {
  if (typeof slot !== "string") return el("i", { class: "quiet" }, slot ? "sensitive" : "absent");
  return el("span", {}, code(`"${slot}"`), slot === "" && el("i", { class: "quiet" }, " empty"));
}

/**
 * On a phone each row becomes a block, and data-label stands in for the headings.
 * @param {string[]} headings
 * @param {Child[][]} rows
 */
function table(headings, rows) {
  const cell = (/** @type {Child} */ child, /** @type {number} */ i) =>
    i === 0 ? el("th", { scope: "row" }, child) : el("td", { "data-label": headings[i] }, child);
  return el("table", {},
    el("thead", {}, el("tr", {}, ...headings.map((h) => el("th", {}, h)))),
    el("tbody", {}, ...rows.map((row) => el("tr", {}, ...row.map(cell)))));
}

// The list

/** @param {Resource} r */
function urgency(r) {
  const i = STANDINGS.findIndex((s) => r.findings?.some((f) => f.standing === s));
  return i < 0 ? STANDINGS.length : i;
}

/** @type {Map<Resource, string>} */
const haystacks = new Map();

/** @param {Resource} r */
function haystack(r) {
  let text = haystacks.get(r);
  if (text === undefined) {
    const { keys = [], findings = [], history = [], stacks = [] } = r;
    const words = [
      r.name, r.type, r.project, ...stacks,
      ...[...keys, ...findings, ...history].flatMap((v) => [v.key, v.kind, v.expected, v.actual]),
      ...findings.flatMap((f) => [f.address, f.who]),
      ...history.map((s) => s.who),
    ];
    text = words.filter((w) => typeof w === "string").join("\n").toLowerCase();
    haystacks.set(r, text);
  }
  return text;
}

/**
 * Returns the findings that the filters are about.
 * @param {Resource} r
 * @param {URLSearchParams} query
 */
function findingsOf(r, query) {
  const shown = query.get("show") ?? "";
  return (r.findings ?? []).filter((f) =>
    (!STANDINGS.includes(shown) || f.standing === shown) &&
    FACETS.every((name) => !query.has(name) || f[name] === query.get(name)));
}

/** @param {URLSearchParams} query */
function matching(query) {
  const shown = query.get("show") ?? "";
  const stack = query.get("stack");
  const terms = (query.get("q") ?? "").toLowerCase().split(/\s+/).filter(Boolean);
  const passes = (/** @type {Resource} */ r) => {
    if (STANDINGS.includes(shown)) return findingsOf(r, query).length > 0;
    if (stack !== null && !r.stacks?.includes(stack)) return false;
    return shown === "" || shown === r.coverage || (shown === "history" && r.history !== undefined);
  };
  return data.resources.filter((r) => passes(r) && terms.every((term) => haystack(r).includes(term)));
}

/**
 * @param {Resource} r
 * @param {Finding[]} findings
 */
function summary(r, findings) {
  if (findings.length === 0) return r.coverage === "watched" ? pill("fine", "no findings") : pill(r.coverage);
  const ranked = findings.toSorted((a, b) => STANDINGS.indexOf(a.standing) - STANDINGS.indexOf(b.standing));
  const rest = findings.length - FINDINGS_PER_ROW;
  return el("ul", { class: "findings" },
    ...ranked.slice(0, FINDINGS_PER_ROW).map((f) => el("li", {}, pill(f.standing), " ", code(f.key), ` ${f.kind}`)),
    rest > 0 && el("li", {}, quiet(`and ${number(rest)} more`)));
}

/** @param {URLSearchParams} query */
function drawList(query) {
  const found = matching(query);
  const pages = Math.max(Math.ceil(found.length / PAGE_SIZE), 1);
  const page = Math.min(Math.max(parseInt(query.get("page") ?? "") || 1, 1), pages);
  const rows = found.slice((page - 1) * PAGE_SIZE, page * PAGE_SIZE).map((r) => [
    el("span", {},
      el("a", { href: `#resource?${new URLSearchParams({ name: r.name })}` }, visible(shortName(r))),
      el("small", {}, r.type)),
    summary(r, findingsOf(r, query)),
    r.project ?? "–",
    r.stacks?.join(", ") ?? "–",
  ]);

  byId("tally").textContent = `${number(found.length)} of ${number(data.resources.length)} resources`;
  byId("results").replaceChildren(rows.length > 0
    ? table(["Resource", "Findings", "Project", "Stack"], rows)
    : el("p", { class: "nothing" }, "No resource matches."));
  byId("facets").replaceChildren(...FACETS.filter((name) => query.has(name)).map((name) => {
    const text = `${name}: ${visible(query.get(name) ?? "")}`;
    const chip = el("button", { type: "button", "aria-label": `Remove the filter ${text}` }, `${text} ×`);
    chip.onclick = () => { refine({ [name]: "" }); search.focus(); };
    return chip;
  }));

  byId("pager").hidden = pages === 1;
  byId("position").textContent = `Page ${number(page)} of ${number(pages)}`;
  for (const [id, to] of Object.entries({ previous: page - 1, next: page + 1 })) {
    byId(id).toggleAttribute("disabled", to < 1 || to > pages);
    byId(id).onclick = () => { refine({ page: String(to) }); byId("results").querySelector("a")?.focus(); };
  }
}

/**
 * Changes the list's filters without adding to the browser's history. An empty text removes one.
 * @param {Record<string, string>} changes
 */
function refine(changes) {
  const { query } = route();
  for (const [name, text] of Object.entries({ page: "", ...changes })) {
    if (text) query.set(name, text);
    else query.delete(name);
  }
  if (!STANDINGS.includes(query.get("show") ?? "")) {
    query.delete("key"); // these two select findings, not resources
    query.delete("actor");
  }
  history.replaceState(null, "", (listHash = `#resources?${query}`));
  drawList(query);
}

// One resource

/**
 * A command that cannot be shown exactly as it is, is not offered.
 * @param {string} purpose
 * @param {string | undefined} text
 */
function command(purpose, text) {
  if (!text || visible(text) !== text) return undefined;
  const box = el("pre", {}, ...text.split(/( )/).map((word) => (word === " " ? word : el("span", {}, word))));
  const copy = el("button", { type: "button", "aria-live": "polite" }, "Copy");
  copy.onclick = async () => {
    try {
      await navigator.clipboard.writeText(text);
      copy.textContent = "Copied";
    } catch {
      getSelection()?.selectAllChildren(box); // the clipboard is closed to pages served over plain HTTP
      copy.textContent = "Selected";
    }
  };
  copy.onblur = () => { copy.textContent = "Copy"; };
  return el("div", { class: "command", role: "group", "aria-label": purpose }, quiet(purpose), box, copy);
}

/** @param {Finding} f */
function findingCard(f) {
  const claim = (/** @type {Rival} */ c) => el("span", {}, code(c.address), ` in ${c.stack}`);
  const keyed = f.kind !== "deleted";
  /** @type {[string, Child][]} */
  const facts = [
    ["Expected", keyed && (f.rivals
      ? el("ul", {}, ...f.rivals.map((c) => el("li", {}, value(c.expected), " by ", claim(c))))
      : value(f.expected))],
    ["Live", keyed && value(f.actual)],
    ["Why", data.reasons[f.reason]],
    ["Owner", keyed && owner(f.owner)],
    ["Code", !f.rivals && claim(f)],
    ["Changed by", f.who ?? "unknown"],
    ["Since", f.since],
    [f.standing === "muted" ? "Muted until" : "Waits until", f.until],
    ["Next apply", f.next],
  ];
  return el("article", { class: `card finding ${f.standing}` },
    el("h2", {}, pill(f.standing), " ", code(f.key), f.rivals ? " has conflicting claims" : ` ${f.kind}`),
    el("dl", {}, ...facts.flatMap(([term, detail]) => (detail ? [el("dt", {}, term), el("dd", {}, detail)] : []))),
    el("div", {},
      f.rivals && el("p", { class: "command" }, "To fix it, make the claims agree, or remove all but one."),
      command(f.fix.replaces ? "Fix it with an apply, which destroys and recreates the resource in code" : "Fix it with an apply", f.fix.apply),
      command("Fix it directly", f.fix.gcloud),
      command("Accept it", f.fix.accept)));
}

/** @param {Resource} r */
function keysTable(r) {
  const order = Object.keys(OWNERS);
  const keys = (r.keys ?? []).toSorted((a, b) => order.indexOf(a.owner) - order.indexOf(b.owner));
  if (keys.length === 0) return el("p", { class: "quiet" }, "No keys are known.");
  return table(["Key", "Owner", "Expected", "Live", "Verdict"], keys.map((k) => {
    const f = r.findings?.find((f) => f.key === k.key);
    return [
      code(k.key),
      owner(k.owner),
      k.expected === undefined && !k.kind ? el("i", { class: "quiet" }, "not declared") : value(k.expected),
      BLIND.includes(k.reason) ? el("i", { class: "quiet" }, "unknown") : value(k.actual),
      f ? el("span", {}, pill(f.standing), ` ${f.kind}`)
        : k.reason === "agrees" ? pill("fine", "agrees") : quiet(data.reasons[k.reason]),
    ];
  }));
}

/** @param {Spell[]} spells */
function historyTable(spells) {
  if (spells.length === 0) return el("p", { class: "quiet" }, "No past drift is on record.");
  const box = el("div", {});
  const draw = (/** @type {Spell[]} */ some) => box.replaceChildren(
    table(["From", "Key", "Expected", "Was", "Lasted", "Changed by"], some.map((s) => [
      s.from,
      el("span", {}, code(s.key), ` ${s.kind}`),
      s.kind === "deleted" ? "–" : value(s.expected),
      s.kind === "deleted" ? "–" : value(s.actual),
      s.resolved ? s.lasted : `${s.lasted}, then changed again`,
      s.who ?? "unknown",
    ])));
  draw(spells.slice(0, PAGE_SIZE));
  if (spells.length > PAGE_SIZE) { // a key that flaps can leave thousands
    const all = el("button", { type: "button" }, `Show all ${number(spells.length)}`);
    all.onclick = () => draw(spells);
    box.append(all);
  }
  return box;
}

/** @param {string} name */
function resourceView(name) {
  const back = el("a", { href: listHash }, "← Resources");
  const r = data.resources.find((r) => r.name === name);
  if (!r) return el("div", {}, back, el("h1", { tabindex: "-1" }, "This report has no such resource"));
  const about = [r.type, r.project && `project ${r.project}`, r.stacks && `stack ${r.stacks.join(", ")}`];
  return el("div", {},
    el("p", { class: "spread" }, back, el("a", { href: r.console, rel: "noreferrer" }, "Open in the Cloud console")),
    el("h1", { tabindex: "-1" }, visible(shortName(r))),
    el("p", { class: "lead" }, about.filter(Boolean).join(" · "), el("small", {}, code(r.name))),
    CAVEATS[r.coverage] && el("p", { class: "notice" }, CAVEATS[r.coverage]),
    ...STANDINGS.flatMap((s) => (r.findings ?? []).filter((f) => f.standing === s)).map(findingCard),
    el("div", { class: "card", id: "keys" }, el("h2", {}, "Keys"), keysTable(r)),
    el("div", { class: "card", id: "history" }, el("h2", {}, "History"), historyTable(r.history ?? [])));
}

// Navigation

let listHash = "#resources";

function route() {
  const [view, ...rest] = location.hash.slice(1).split("?");
  return { view: document.getElementById(`view-${view}`) ? view : "overview", query: new URLSearchParams(rest.join("?")) };
}

/** Shows the view that the URL names, and returns it. */
function draw() {
  const { view, query } = route();
  const section = byId(`view-${view}`);
  if (view === "resources") {
    listHash = location.hash;
    search.value = query.get("q") ?? "";
    show.value = query.get("show") ?? "";
    drawList(query);
  } else if (view === "resource") {
    section.replaceChildren(resourceView(query.get("name") ?? ""));
  }
  for (const other of document.querySelectorAll("main > section")) other.toggleAttribute("hidden", other !== section);
  for (const tab of document.querySelectorAll("header a")) {
    tab.ariaCurrent = tab.getAttribute("href")?.startsWith(`#${view}`) ? "page" : null;
  }
  return section;
}

addEventListener("hashchange", () => {
  draw().querySelector("h1")?.focus({ preventScroll: true });
  scrollTo(0, 0);
});
addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target === search || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  if (route().view !== "resources") {
    history.pushState(null, "", listHash);
    draw();
  }
  search.focus();
  search.select();
});
search.oninput = () => refine({ q: search.value });
search.onkeydown = (event) => {
  if (event.key !== "Enter") return;
  event.preventDefault();
  byId("results").querySelector("a")?.focus();
};
show.onchange = () => refine({ show: show.value });
draw();
