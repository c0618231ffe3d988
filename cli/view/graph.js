// One entity's surroundings. What leads to it is on its left and what it leads to on its right, so all reads one way.

const NODE = { width: 144, letters: 20, line: 14, padding: 18 };
const COLUMN = 244;
const GAP = 12;
const PREDICATE_LETTERS = 12;
const MOST_LINES = { name: 8, fact: 3, predicate: 3 };
const BRANCHES = [8, 3]; // The most relations that are followed from a node, at each hop.
const WIDE = matchMedia("(min-width: 56rem)");

// An address holds a number, never a name: a browser's history outlasts a forget.
const entityAddress = (name) => (byId.has(name) ? `#memory/${name}` : `#graph/${entityNumbers.get(name)}`);
const entityLabel = (name) => (byId.has(name) ? plain(byId.get(name)) : name);

/** Names may differ anywhere, so they are shown whole. One that is too long even for that keeps its last line. */
function wrapped(text, letters, most) {
  const lines = text.match(new RegExp(`.{1,${letters}}$|.{1,${letters - 1}}[ /_.:-]|.{1,${letters}}`, "gsu")) ?? [];
  return lines.length > most ? [...lines.slice(0, most - 1), `…${text.slice(1 - letters)}`] : lines;
}

function label(lines, { y, ...place }) {
  return lines.map((line, at) => svg("text", { y: y + (at - (lines.length - 1) / 2) * NODE.line, ...place }, line));
}

function sized(name) {
  const lines = byId.has(name)
    ? wrapped(entityLabel(name), NODE.letters, Infinity).slice(0, MOST_LINES.fact + 1).fill("…", MOST_LINES.fact)
    : wrapped(name, NODE.letters, MOST_LINES.name);
  return { name, lines, height: lines.length * NODE.line + NODE.padding };
}

/** The tree on one side of an entity, -1 or 1, with room for each node. The root is at 0, 0. */
function wing(root, side) {
  const [near, far] = side > 0 ? ["subject", "object"] : ["object", "subject"];
  const nodes = [];
  let bottom = 0;

  function place(name, hop, edge, parent) {
    const node = { ...sized(name), edge, parent, x: side * hop * COLUMN };
    node.predicate = edge ? wrapped(edge.predicate, PREDICATE_LETTERS, MOST_LINES.predicate) : [];
    const [top, room] = [bottom, Math.max(node.height, 2 * node.predicate.length * NODE.line) + GAP];
    const onward = edgesAt.get(name).filter((next) => next[near] === name && next[far] !== root);
    const most = hop && !WIDE.matches ? 0 : (BRANCHES[hop] ?? 0);
    const children = distinct(onward).slice(0, most).map((next) => place(next[far], hop + 1, next, node));
    bottom = Math.max(bottom, hop ? top + room : 0);
    node.y = (top + bottom) / 2;
    nodes.push(node);
    return node;
  }

  const middle = place(root, 0).y;
  for (const node of nodes) node.y -= middle;
  return nodes.slice(0, -1);
}

function drawEdge({ x, y, edge, predicate, parent }) {
  const side = Math.sign(x);
  const [inner, outer] = [parent.x + (side * NODE.width) / 2, x - (side * NODE.width) / 2];
  const [bend, half] = [inner + side * 22, inner + side * 11];
  const tip = side > 0 ? [outer, y] : [outer + 8, y];
  return svg(
    "g",
    { class: `edge ${edge.fact.status}` },
    svg("title", {}, edge.fact.text),
    svg("path", { d: `M${inner},${parent.y} C${half},${parent.y} ${half},${y} ${bend},${y} H${outer}` }),
    svg("path", { class: "tip", d: `M${tip} l-6,-3.5 v7 z` }),
    label(predicate, { x: outer - side * 8, y: y - (predicate.length * NODE.line) / 2 - 2, "text-anchor": side > 0 ? "end" : "start" }),
  );
}

function drawNode({ name, lines, height, x, y, edge }) {
  return svg(
    "a",
    { href: entityAddress(name), class: `node ${edge ? edge.fact.status : "root"}` },
    svg("title", {}, entityLabel(name)),
    svg("rect", { x: x - NODE.width / 2, y: y - height / 2, width: NODE.width, height, rx: 8 }),
    label(lines, { x, y }),
  );
}

function drawAround(name, around) {
  const nodes = [{ ...sized(name), x: 0, y: 0 }, ...around];
  const extent = (values, margin) => [Math.min(...values) - margin, Math.max(...values) - Math.min(...values) + 2 * margin];
  const [left, width] = extent(nodes.map((node) => node.x), NODE.width / 2 + 12);
  const [top, height] = extent(nodes.flatMap((node) => [node.y - node.height / 2, node.y + node.height / 2]), 2 * NODE.line);
  return svg("svg", { width, height, viewBox: `${left} ${top} ${width} ${height}` }, around.map(drawEdge), nodes.map(drawNode));
}

/** A narrow window gets one hop, and one side above the other. */
function drawGraph(name) {
  const wings = [wing(name, -1), wing(name, 1)].filter((nodes) => nodes.length);
  const drawn = wings.flat().filter((node) => !node.parent.parent).length;
  const missing = distinct(edgesAt.get(name)).length - drawn;
  return h(
    "div",
    { class: "graph" },
    (WIDE.matches ? [wings.flat()] : wings).map((nodes) => drawAround(name, nodes)),
    missing > 0 && h("p", { class: "aside" }, `${number(missing)} more in the facts below`),
  );
}
