// Keys and clicks.

const TABS = { facts: "Facts", core: "Core", graph: "Graph", sessions: "Sessions", notes: "Notes" };

function move(steps) {
  const articles = [...main.querySelectorAll("article")].filter((article) => !article.parentNode.closest("details:not([open])"));
  const next = articles[articles.indexOf(document.activeElement.closest("article")) + steps];
  next?.focus({ preventScroll: true });
  next?.scrollIntoView({ block: "nearest" });
}

function actionFor({ key, target }) {
  if (key === "Escape" && (searchBox.value || target === searchBox)) return () => (searchBox.blur(), leaveSearch());
  if (target === searchBox && (key === "Enter" || key === "ArrowDown")) return () => move(1);
  if (target.matches("input")) return null;
  if (key === "/") return () => (searchBox.focus(), searchBox.select());
  if (key === "j" || key === "k") return () => move(key === "j" ? 1 : -1);
  if (key === "Enter" && target.matches("article")) return () => target.querySelector(".opens, summary")?.click();
  const tab = /^\d$/.test(key) && tabs.children[key - 1];
  return tab && (() => tab.click());
}

/** A click anywhere on a card opens it, unless it is on a control or selects text. */
function cardLink(target) {
  const isPlain = !target.closest("a, button, details, .commands") && getSelection().isCollapsed;
  return isPlain && target.closest(".linked")?.querySelector(".opens");
}

addEventListener("keydown", (event) => {
  const action = !(event.ctrlKey || event.metaKey || event.altKey || event.isComposing) && actionFor(event);
  if (!action) return;
  event.preventDefault();
  action();
});
addEventListener("click", (event) => {
  const link = event.target.closest("a[href^='#']") ?? cardLink(event.target);
  if (!link) return;
  // With Ctrl too: a new tab could not load the page again.
  event.preventDefault();
  const address = link.getAttribute("href");
  if (address !== location.hash || current.query) go(address);
});
searchBox.addEventListener("input", () => searchFor(searchBox.value));
WIDE.addEventListener("change", () => main.querySelector(".graph") && draw());

document.title = `${data.name} · mem`;
fill(document.getElementById("name"), {}, [data.name]);
fill(document.getElementById("made"), {}, [`Memory as of ${minute(data.time)}. Run `, command("mem view"), " again to see what is new."]);
fill(tabs, {}, Object.entries(TABS).map(([page, title]) => h("a", { href: `#${page}` }, title)));
draw();
