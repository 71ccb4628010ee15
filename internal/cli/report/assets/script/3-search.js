// @ts-check
// Finds resources by the words in the search box.

const BUCKETS = "//storage.googleapis.com/";

/** @type {Map<Resource, string>} */
const searchTexts = new Map();

/** @param {Resource} r */
function searchText(r) {
  let text = searchTexts.get(r);
  if (text === undefined) {
    const { keys = [], findings = [], history = [], stacks = [], addresses = [] } = r;
    const pairs = (/** @type {Verdict} */ v) =>
      [v.expected, v.actual].filter((slot) => typeof slot === "string").map((slot) => `${v.key}=${slot}`);
    text = [
      r.name, r.name.startsWith(BUCKETS) ? `gs://${r.name.slice(BUCKETS.length)}/` : "", r.type, r.project, ...stacks, ...addresses,
      ...[...keys, ...findings, ...history].flatMap((v) => [v.key, v.kind, ...pairs(v)]),
      ...findings.flatMap((f) => [f.address, f.who]),
      ...history.map((i) => i.who),
    ].join("\n").toLowerCase();
    searchTexts.set(r, text);
  }
  return text;
}

/**
 * Returns a test for resources that have all of the words.
 * @param {string} words
 */
function searchFor(words) {
  const terms = words.toLowerCase().split(/\s+/).filter(Boolean);
  return (/** @type {Resource} */ r) => terms.every((term) => searchText(r).includes(term));
}
