// Stored text: as Markdown, as it is, or as the part that a search found.

const SNIPPET = 320;
const LONG_TEXT = 6000;
const LONG_OUTPUT = 2000;
const INLINE_TAGS = new Set(["a", "code", "em", "s", "strong"]);

const textOf = (node) => (typeof node === "string" ? node : node[2].map(textOf).join("") + (INLINE_TAGS.has(node[0]) ? "" : " "));
/** Without the signs of Markdown, for where there is room for a line or two. */
const plain = ({ text, markup }) => (markup ? markup.map(textOf).join("").trim() : text);

/** A label can say anything, so the host is shown too. A new tab, because this page can't be loaded again. */
function outsideLink({ href }, children, label) {
  const host = URL.canParse(href) && new URL(href).host;
  const link = h("a", { href, title: href, target: "_blank", rel: "noopener noreferrer" }, children);
  return [link, host && label !== href && h("small", { class: "host" }, ` (${host})`)];
}

function build(node) {
  if (typeof node === "string") return node;
  const [tag, attributes, children] = node;
  if (tag === "a") return outsideLink(attributes, children.map(build), textOf(node));
  const element = h(tag, attributes, children.map(build));
  return tag === "table" ? h("div", { class: "wide" }, element) : element;
}

function prose({ text, markup }, tag = "div") {
  return h(tag, { class: markup ? "text prose" : "text", dir: "auto" }, markup ? markup.map(build) : text);
}

/** A long text shows its start until the rest is asked for. */
function body(item) {
  const isOutput = item.tool || item.role === "attachment";
  const element = isOutput ? h("div", { class: "text output" }, item.text) : prose(item);
  if (item.text.length <= (isOutput ? LONG_OUTPUT : LONG_TEXT)) return element;
  element.classList.add("clamped");
  const unclamp = ({ target }) => (element.classList.remove("clamped"), target.remove());
  return [element, h("button", { class: "rest", onclick: unclamp }, `Show all ${number(item.text.length)} characters`)];
}

const wordsOf = (query) => query.toLowerCase().split(/\s+/).filter(Boolean);
const patternOf = (words) => new RegExp(`(${words.map((word) => word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")).join("|")})`, "i");

/** The part of a text around the first of the words, with all of them marked. */
function snippet(item, words) {
  const [pattern, rendered] = [patternOf(words), plain(item)];
  const text = (words.every((word) => rendered.toLowerCase().includes(word)) ? rendered : item.text).replace(/\s+/g, " ");
  const start = text.length > SNIPPET ? Math.max(0, text.search(pattern) - SNIPPET / 4) : 0;
  const part = (start ? "…" : "") + clipped(text.slice(start), SNIPPET);
  const pieces = part.split(pattern).map((piece, at) => (at % 2 ? h("mark", {}, piece) : piece));
  return h("div", { class: item.tool ? "text output" : "text", dir: "auto" }, pieces);
}

/** Where the words are in an element's text. */
function rangesOf(element, words) {
  const [walker, pattern, ranges] = [document.createTreeWalker(element, NodeFilter.SHOW_TEXT), new RegExp(patternOf(words), "gi"), []];
  while (walker.nextNode()) {
    for (const { index, 0: word } of walker.currentNode.data.matchAll(pattern)) {
      const range = new Range();
      range.setStart(walker.currentNode, index);
      range.setEnd(walker.currentNode, index + word.length);
      ranges.push(range);
    }
  }
  return ranges;
}
