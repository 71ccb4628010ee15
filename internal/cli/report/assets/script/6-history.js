// @ts-check
// The list of intervals in which a key was wrong.

const INTERVAL_HEADINGS = ["Key", "Expected", "Was", "From", "To", "Lasted", "Changed by"];

/** @type {Record<string, string>} */
const STATUSES = { superseded: "then changed again", accepted: "accepted", lowered: "info by policy", muted: "muted" };

/**
 * @param {Interval} i
 * @returns {Child[]}
 */
function intervalCells(i) {
  const isOfKey = i.kind !== "deleted";
  return [
    el("span", {}, code(i.key), ` ${i.kind}`),
    isOfKey ? expectation(i) : "–",
    isOfKey ? value(i.actual) : "–",
    i.from,
    i.to ?? quiet("not ended"),
    el("span", {}, i.lasted, STATUSES[i.status] && el("small", {}, STATUSES[i.status])),
    i.who ?? "unknown",
  ];
}

/** @type {{r: Resource, i: Interval}[] | undefined} Newest first. */
let allIntervals;

/** Lists the intervals once, and offers their keys, stacks and actors in the controls. */
function intervals() {
  if (allIntervals) return allIntervals;
  allIntervals = data.resources.flatMap((r) => (r.history ?? []).map((i) => ({ r, i })));
  allIntervals.sort((a, b) => Number(a.i.from < b.i.from) - Number(a.i.from > b.i.from));
  const all = allIntervals.map(({ i }) => i);
  const choices = { key: all.map((i) => i.key), stack: all.flatMap((i) => i.stacks), actor: all.map((i) => i.actor) };
  for (const [name, values] of Object.entries(choices)) {
    const control = byId("view-history").querySelector(`[name=${name}]`);
    for (const text of [...new Set(values)].sort()) control?.append(el("option", { value: text }, visible(text)));
  }
  return allIntervals;
}

/** @param {URLSearchParams} query */
function intervalFilter(query) {
  const [key, stack, actor, status, took] = ["key", "stack", "actor", "status", "took"].map((name) => filterBy(query, name));
  const [first, last] = [query.get("from"), query.get("to")];
  // The charts count each finding once, from when its key first differed.
  const asCharted = query.has("charted");
  const dayOf = (/** @type {string} */ time) => time.slice(0, "2006-01-02".length);
  return (/** @type {Interval} */ i) => {
    const beganInTime = !last || dayOf(asCharted ? i.began : i.from) <= last;
    const lastedIntoRange = !first || !i.to || dayOf(i.to) >= first;
    return beganInTime && lastedIntoRange && (i.charted || !asCharted) &&
      key([i.key]) && stack(i.stacks) && actor([i.actor]) && status([i.status]) && took([i.took ?? ""]);
  };
}

const historyList = hasHistory && new Listing("history", (listing, query) => {
  const passes = intervalFilter(query);
  const found = intervals().filter(({ i }) => passes(i));
  listing.show(found, {
    tally: `${number(found.length)} of ${count(intervals().length, "interval")}`,
    nothing: "No interval matches.",
    headings: ["Resource", ...INTERVAL_HEADINGS],
    row: ({ r, i }) => [resourceLink(r), ...intervalCells(i)],
  });
});
