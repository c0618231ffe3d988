// Making elements. A string only ever becomes a text node, so nothing that was stored can become markup.

const BATCH = 60;
const UNRULY = /[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g;

const spelledOut = (text) => text.replace(UNRULY, (sign) => `\\u${sign.charCodeAt(0).toString(16).padStart(4, "0")}`);

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value || value === 0) element.setAttribute(name, value);
  }
  element.append(...children.flat(Infinity).filter(Boolean).map((child) => (child instanceof Node ? child : spelledOut(child))));
  return element;
}

const h = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) => fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/** Draws only as many items as have been scrolled to, and at least the first `least`. */
function lazyList(items, draw, { least = 0, className = "" } = {}) {
  const list = h("div", { class: `list ${className}` });
  const more = h("button", { class: "more", onclick: () => grow(BATCH) });
  const watcher = new IntersectionObserver(([seen]) => seen.isIntersecting && grow(BATCH), { rootMargin: "400px" });
  let drawn = 0;

  function grow(count) {
    const next = items.slice(drawn, drawn + count);
    fill(list, {}, next.map((item, at) => draw(item, items[drawn + at - 1])));
    drawn += next.length;
    more.textContent = `Show more (${number(items.length - drawn)})`;
    more.hidden = drawn === items.length;
  }

  grow(least + BATCH);
  watcher.observe(more);
  return h("div", {}, list, more);
}

/** A disclosure whose content is made when it is first opened. */
function folded(title, content, isOpen = false) {
  const details = h("details", { open: isOpen }, h("summary", {}, title), isOpen && content());
  if (!isOpen) details.addEventListener("toggle", () => fill(details, {}, [content()]), { once: true });
  return details;
}

/** Buttons that each show the items of one group. Empty groups get none. */
function filtered(groups, show) {
  const shown = h("div", {});
  const choose = (chosen, items) => {
    for (const button of buttons) button.setAttribute("aria-pressed", button === chosen);
    shown.replaceChildren(show(items));
  };
  const buttons = Object.entries(groups)
    .filter(([, items]) => items.length)
    .map(([name, items]) =>
      h("button", { onclick: (event) => choose(event.currentTarget, items) }, name, h("span", { class: "count" }, number(items.length))),
    );
  buttons[0].click();
  return [h("div", { class: "filters", role: "group", "aria-label": "Filter" }, buttons), shown];
}

const dated = (options) => {
  const format = new Intl.DateTimeFormat(undefined, options);
  return (time) => format.format(new Date(time));
};
const day = dated({ dateStyle: "medium" });
const month = dated({ month: "long", year: "numeric" });
const minute = dated({ dateStyle: "medium", timeStyle: "short" });
const number = (count) => count.toLocaleString();
const counted = (count, thing) => `${number(count)} ${thing}${count === 1 ? "" : "s"}`;
const clipped = (text, limit) => (text.length > limit ? `${text.slice(0, limit - 1).trimEnd()}…` : text);
const command = (text) => h("code", {}, text);
const empty = (...words) => h("p", { class: "empty" }, words);
