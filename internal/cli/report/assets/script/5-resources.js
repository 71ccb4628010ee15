// @ts-check
// The list of resources.

const FINDINGS_PER_ROW = 3;
const COMPLIANCES = ["required", "compliant", "breached", "undecided"];

/** @param {URLSearchParams} query */
function findingFilter(query) {
  const shown = query.get("show") ?? "";
  const [stack, key, actor] = ["stack", "key", "actor"].map((name) => filterBy(query, name));
  return (/** @type {Finding} */ f) =>
    (!STANDINGS.includes(shown) || f.standing === shown) && stack(f.stacks) && key([f.key]) && actor([f.actor]);
}

/**
 * Returns the test for what the "Show" control has chosen, unless that is a kind of finding.
 * @param {URLSearchParams} query
 * @returns {(r: Resource) => boolean}
 */
function resourceFilter(query) {
  const shown = query.get("show") ?? "";
  const label = query.get("label");
  if (COMPLIANCES.includes(shown)) {
    const complianceOf = (/** @type {Resource} */ r) => (label === null ? r : r.keys?.find((k) => k.key === label))?.compliance;
    return (r) => (shown === "required" ? complianceOf(r) !== undefined : complianceOf(r) === shown);
  }
  if (shown === "history") return (r) => r.history?.some((i) => i.to) ?? false;
  if (shown === "unjudged") return (r) => r.keys?.some((k) => k.reason === "map-unproven") ?? false;
  return (r) => shown === "" || shown === r.coverage;
}

/**
 * Returns the test for a live label: "has" names its key, and "value" its value.
 * @param {URLSearchParams} query
 * @returns {(r: Resource) => boolean}
 */
function labelFilter(query) {
  const [key, value] = [query.get("has"), query.get("value")];
  const isWanted = (/** @type {Verdict} */ k) =>
    (key === null || k.key === key) && k.actual !== undefined && (value === null || k.actual === value);
  return (r) => (key === null && value === null) || (r.keys?.some(isWanted) ?? false);
}

/**
 * @param {Resource} r
 * @param {Finding[]} findings
 */
function summary(r, findings) {
  if (findings.length === 0) {
    if (r.deleted) return pill("gone", "deleted");
    return r.coverage === "watched" ? pill("fine", "no findings") : pill(r.coverage);
  }
  const ranked = findings.toSorted((a, b) => STANDINGS.indexOf(a.standing) - STANDINGS.indexOf(b.standing));
  const rest = findings.length - FINDINGS_PER_ROW;
  return el("ul", { class: "findings" },
    ...ranked.slice(0, FINDINGS_PER_ROW).map((f) => el("li", {}, pill(f.standing), " ", code(f.key), ` ${f.kind}`)),
    rest > 0 && el("li", {}, quiet(`and ${number(rest)} more`)));
}

const resourceList = new Listing("resources", (listing, query) => {
  const [stack, project, coverage, type] = ["stack", "project", "coverage", "type"].map((name) => filterBy(query, name));
  const [isChosen, isShown, hasWords] = [findingFilter(query), resourceFilter(query), searchFor(query.get("q") ?? "")];
  const hasLabel = labelFilter(query);
  const namesFindings = ["key", "actor", "not key", "not actor"].some((name) => query.has(name));
  const ofFindings = namesFindings || STANDINGS.includes(query.get("show") ?? "");
  const passes = (/** @type {Resource} */ r) => (ofFindings ? r.findings?.some(isChosen) : isShown(r) && stack(r.stacks ?? ["(unclaimed)"]));
  const found = data.resources.filter((r) =>
    passes(r) && project([r.project ?? "(unknown)"]) && coverage([r.coverage]) && type([r.type]) && hasLabel(r) && hasWords(r));

  const findingsOf = (/** @type {Resource} */ r) => (r.findings ?? []).filter((f) => !ofFindings || isChosen(f));
  const findings = ofFindings ? `, with ${count(found.reduce((n, r) => n + findingsOf(r).length, 0), "finding")}` : "";
  listing.show(found, {
    tally: `${number(found.length)} of ${number(data.resources.length)} resources${findings}`,
    nothing: "No resource matches.",
    headings: ["Resource", "Findings", "Project", "Stack"],
    row: (r) => [resourceLink(r), summary(r, findingsOf(r)), r.project ?? "–", r.stacks?.join(", ") ?? "–"],
  });
});
