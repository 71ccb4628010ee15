// @ts-check
// Shows the view that the address names. The address is the only state, so every view can be linked
// to and the Back button works.

const REPORT_TITLE = document.title;
const search = /** @type {HTMLInputElement} */ (byId("search"));

/** The list that was last open. */
let lastList = resourceList;
/** @type {Map<string, number>} How far each address was scrolled when it was left for a resource. */
const scrolled = new Map();

/** Shows the view that the address names, and returns it. */
function draw() {
  const { view, query } = route();
  const section = byId(`view-${view}`);
  if (view === "resource") {
    section.replaceChildren(resourceView(query.get("name") ?? "", lastList));
  } else if (view === "resources") {
    (lastList = resourceList).open(query);
  } else if (view === "history" && historyList) {
    intervals();
    (lastList = historyList).open(query);
  }
  for (const other of document.querySelectorAll("main > section")) other.toggleAttribute("hidden", other !== section);
  for (const tab of document.querySelectorAll("header a")) {
    tab.ariaCurrent = tab.getAttribute("href")?.startsWith(`#${view}`) ? "page" : null;
  }
  document.title = `${section.dataset.title ?? section.querySelector("h1")?.textContent} · ${REPORT_TITLE}`;
  return section;
}

history.scrollRestoration = "manual";
addEventListener("hashchange", (event) => {
  if (route().view === "resource") scrolled.set(event.oldURL, scrollY);
  draw().querySelector("h1")?.focus({ preventScroll: true });
  scrollTo(0, scrolled.get(event.newURL) ?? 0);
  scrolled.delete(event.newURL);
  document.getElementById(route().query.get("at") ?? "")?.scrollIntoView();
});
addEventListener("keydown", (event) => {
  const isTyping = event.target instanceof HTMLInputElement;
  if (event.key !== "/" || isTyping || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  if (route().view !== "resources") {
    history.pushState(null, "", resourceList.address);
    draw();
  }
  search.focus();
  search.select();
});
search.onkeydown = (event) => {
  if (event.key !== "Enter") return;
  event.preventDefault();
  resourceList.focusFirstRow();
};
draw();
