// Back and Forward. Each entry of the history keeps what it showed, with its search, its filter and its place.
// The browser is given only a key, as its history outlasts a forget.

const MOST_HIGHLIGHTS = 1000;
const PAGES = new Map(Object.entries({ facts: factsPage, core: corePage, graph: graphPage, sessions: sessionsPage, notes: notesPage, memory: memoryPage }));

const [main, searchBox, tabs] = ["main", "search", "tabs"].map((id) => document.getElementById(id));
const visits = new Map();
let current;

function route() {
  const [asked, ...rest] = location.hash.slice(1).split("/");
  return [PAGES.has(asked) ? asked : "facts", ...rest];
}

function display(visit) {
  current = visit;
  if (searchBox.value !== visit.query) searchBox.value = visit.query;
  for (const tab of tabs.children) tab.setAttribute("aria-current", !visit.query && tab.hash === `#${route()[0]}`);
  main.replaceChildren(visit.content);
  scrollTo(0, visit.top ?? 0);
}

/** Draws the present entry afresh. */
function draw(query = "") {
  const [page, ...rest] = route();
  if (!visits.has(history.state)) history.replaceState(Math.random(), "");
  visits.set(history.state, { query, content: h("div", {}, query ? searchPage(query) : PAGES.get(page)(...rest)) });
  display(visits.get(history.state));
  if (query) return;
  const target = main.querySelector(".target");
  target?.scrollIntoView({ block: target.offsetHeight > innerHeight / 2 ? "start" : "center" });
  (target ?? main).focus({ preventScroll: true });
}

function keepPlace() {
  current.top = scrollY;
  current.focus = document.activeElement.closest("article");
}

function go(address, query) {
  const searched = current.query;
  keepPlace();
  history.pushState(null, "", address);
  draw(query);
  if (searched) revealMatch(wordsOf(searched));
}

/** A hit may lie far down in a long message. */
function revealMatch(words) {
  const text = main.querySelector(".target .text");
  const ranges = text ? rangesOf(text, words) : [];
  if (!ranges.length) return;
  main.querySelector(".target .rest")?.click();
  CSS.highlights?.set("found", new Highlight(...ranges.slice(0, MOST_HIGHLIGHTS)));
  scrollBy(0, ranges[0].getBoundingClientRect().top - innerHeight / 3);
}

/** A search is one entry, however it was typed, and the page that it covers is the entry before. */
function searchFor(query) {
  if (!query.trim()) return leaveSearch();
  if (current.query) draw(query);
  else go(location.href, query);
}

function leaveSearch() {
  if (!current.query || current.isLeft) return;
  current.isLeft = true; // Going back takes a moment, and a second call would go back further.
  history.back();
}

history.scrollRestoration = "manual";
addEventListener("popstate", () => {
  keepPlace();
  current.isLeft = false;
  const isTyping = document.activeElement === searchBox && !searchBox.value;
  if (!visits.has(history.state)) return draw();
  display(visits.get(history.state));
  if (!isTyping) (current.focus ?? main).focus({ preventScroll: true });
});
