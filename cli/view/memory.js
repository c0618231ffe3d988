// The page's data, and the ways into it.

const data = JSON.parse(document.getElementById("data").textContent);
const REWOUND = "rewound";
const withDefaults = (item) => ({ status: "current", sources: [], cites: [], relations: [], ...item });
const items = data.items.map(withDefaults);

function grouped(values, keysOf) {
  const groups = new Map();
  for (const value of values) {
    for (const key of new Set(keysOf(value))) {
      if (!groups.has(key)) groups.set(key, []);
      groups.get(key).push(value);
    }
  }
  return groups;
}

// Times are ISO 8601 in UTC, which sorts as text. Within a second, what was stored later comes first.
const newestFirst = (values) => [...values].reverse().sort((a, b) => (a.time < b.time) - (a.time > b.time));
const isFact = (item) => item.kind === "fact" || item.kind === "procedure" || item.status === "pending";
const isSubagents = (item) => item.thread && item.thread !== REWOUND;

const byId = new Map(items.map((item) => [item.id, item]));
const sessionById = new Map(data.sessions.map((session) => [session.id, session]));
const bySession = grouped(items, (item) => [item.session]);
const byReplacement = grouped(items, (item) => [item.replaced_by]);
const byProposedEnd = grouped(items, (item) => (item.replaces ? [item.replaces] : []));
const facts = newestFirst(items.filter(isFact));
const factsBySource = grouped(facts, (fact) => fact.sources.map((source) => source.id));

/** All that a memory replaced, however long ago; newest first. */
function predecessors(item) {
  const found = new Set(byReplacement.get(item.id));
  for (const earlier of found) byReplacement.get(earlier.id)?.forEach((other) => found.add(other));
  return newestFirst([...found].reverse());
}

function latest(item) {
  const line = new Set([item]);
  for (const fact of line) if (byId.has(fact.replaced_by)) line.add(byId.get(fact.replaced_by));
  return [...line].at(-1);
}

const edges = facts.flatMap((fact) => fact.relations.map((relation) => ({ ...relation, fact })));
edges.sort((a, b) => Boolean(a.fact.valid_to) - Boolean(b.fact.valid_to));
const edgesAt = grouped(edges, (edge) => [edge.subject, edge.object]);
/** Of the facts that state the same relation, the first stands for all. */
const distinct = (some) => [...grouped(some, (edge) => [[edge.subject, edge.predicate, edge.object].join("\0")]).values()].map(([first]) => first);
// A fact that cites a file is in the graph under its own id.
const entities = [...edgesAt.keys()].filter((name) => !byId.has(name)).sort((a, b) => edgesAt.get(b).length - edgesAt.get(a).length);
const entityNumbers = new Map(entities.map((name, at) => [name, at]));

let searchable;

/** Each line of core with those indented under it, as something that a search can find. */
function coreLines() {
  return Object.entries(data.cores).flatMap(([scope, [{ text = "", time } = {}]]) =>
    text.split(/\n(?![ \t])/).map((line) => withDefaults({ kind: "core", text: line.replace(/^([-*+]|#+) /, ""), time, scope, address: "#core" })),
  );
}

/** What holds every word: core and facts first, and what holds before what has ended. */
function search(words) {
  const rank = (item) => (isFact(item) || item.kind === "note" ? 0 : 2) + (item.valid_to || item.thread ? 1 : 0) + (item.tool ? 2 : 0);
  const fieldsOf = (item) => [item.text, item.removes, item.id, item.speaker, item.ref, ...item.cites.flatMap((cited) => [cited.path, cited.symbol])];
  searchable ??= [...coreLines(), ...newestFirst(items).sort((a, b) => rank(a) - rank(b))].map((item) => [item, fieldsOf(item).join("\n").toLowerCase()]);
  return searchable.filter(([, text]) => words.every((word) => text.includes(word))).map(([item]) => item);
}
