// The pages. Each is a function from the rest of its address to what it shows.

const ENTITIES_OFFERED = 14;
const STEPS = { pending: ["○", "To do"], in_progress: ["◐", "In progress"], done: ["✓", "Done"] };

const withStatus = (status) => facts.filter((fact) => fact.status === status);

function revision({ number: count, time, author, text }, before) {
  const lines = (value = "") => new Set(value.split("\n").filter((line) => line.trim()));
  const [now, then] = [lines(text), lines(before?.text)];
  const only = (these, those, tag) => [...these].filter((line) => !those.has(line)).map((line) => h(tag, { class: "text" }, line));
  const by = sessionById.has(author) ? h("a", { href: `#sessions/${author}` }, author) : h("span", {}, author);
  const meta = h("div", { class: "meta" }, h("b", {}, `Revision ${count}`), h("span", {}, minute(time)), by);
  return h("div", { class: "revision" }, meta, only(then, now, "del"), only(now, then, "ins"));
}

function rule({ text, markup, never_run = [], never_edit = [] }, scope) {
  const patterns = (what, some) => some.length > 0 && h("span", {}, badge(what, "binding"), some.map((pattern) => [" ", command(pattern)]));
  const meta = h("div", { class: "meta" }, patterns("never run", never_run), patterns("never edit", never_edit), scope === "global" && badge("global"));
  return h("article", { class: "card rule", tabindex: -1 }, prose({ text, markup }), meta);
}

function corePage() {
  const rules = Object.entries(data.rules).flatMap(([scope, some]) => some.map((one) => rule(one, scope)));
  const heading = h("h2", {}, "Binding rules", h("small", {}, "mem stops a command or an edit that matches, and asks you"));
  return [rules.length > 0 && [heading, rules], coreFiles()];
}

function coreFiles() {
  return [["repo", "This repository", ""], ["global", "Every repository", " --global"]].map(([scope, title, flag]) => {
    const history = data.cores[scope];
    const text = history[0]?.text ?? "";
    const changes = () => lazyList([...history.keys()], (at) => revision(history[at], history[at + 1]));
    return [
      h("h2", {}, title, h("small", {}, `${number([...text].length)} of ${number(data.core_limit)} characters`)),
      h(
        "article",
        { class: "card core", tabindex: -1 },
        text.trim() ? prose({ markup: data.core_markup[scope] }) : empty("Core goes into every request. Add to it with ", command(`mem remember --core${flag}`), "."),
        history.length > 0 && folded(counted(history.length, "revision"), changes),
      ),
    ];
  });
}

function note(item) {
  const isList = item.speaker === "To-do list";
  const step = ({ text, status = "pending" }) => {
    const [sign, meaning] = STEPS[status];
    return h("li", { class: status }, h("span", { class: "sign", role: "img", "aria-label": isList && meaning }, isList ? sign : "•"), text);
  };
  const done = item.steps.filter(({ status }) => status === "done").length;
  return [
    h("h2", {}, item.speaker, isList && h("small", {}, `${done} of ${item.steps.length} done`)),
    h("article", { class: "card", tabindex: -1 }, h("ul", { class: "steps" }, item.steps.map(step)), facets(item)),
  ];
}

function notesPage() {
  const notes = items.filter((item) => item.kind === "note");
  if (!notes.length) return empty("No work is open. During a longer task, ", command("mem"), " keeps its to-do list and its notes here.");
  return [notes.map(note), h("p", { class: "aside" }, "These are the assistant's own notes. Its next session in this worktree starts with them.")];
}

function timeline(shown) {
  const heading = (fact) => (fact.status === "pending" ? "Waiting for review" : month(fact.time));
  const draw = (fact, above) => [(!above || heading(above) !== heading(fact)) && h("h2", {}, heading(fact)), card(fact)];
  return lazyList(shown, draw, { className: "timeline" });
}

function factsPage() {
  if (!facts.length) return empty("No facts yet. Save one with ", command("mem remember"), ", or learn from sessions with ", command("mem sleep"), ".");
  // A fact that was replaced is drawn under its replacement.
  const lines = facts.filter((fact) => !byId.has(fact.replaced_by) && fact.status !== "pending");
  const groups = {
    All: [...withStatus("pending"), ...lines],
    Pending: withStatus("pending"),
    Stale: withStatus("stale"),
    Corrected: lines.filter((fact) => byReplacement.has(fact.id)),
    Ended: lines.filter((fact) => fact.valid_to),
    Procedures: lines.filter((fact) => fact.kind === "procedure"),
    Global: lines.filter((fact) => fact.scope === "global"),
  };
  return filtered(groups, timeline);
}

function graphPage(at = 0) {
  const name = entities[at];
  if (!name) return empty("No relations yet. They come from ", command("mem sleep"), ", and from facts that cite code.");
  const offered = h("div", { class: "filters" });
  const offer = (typed) => {
    const found = entities.filter((entity) => entity.toLowerCase().includes(typed.trim().toLowerCase()));
    const link = (entity) =>
      h("a", { href: entityAddress(entity), "aria-current": entity === name }, entity, h("span", { class: "count" }, number(edgesAt.get(entity).length)));
    offered.replaceChildren(...found.slice(0, ENTITIES_OFFERED).map(link));
  };
  offer("");
  const hint = `Find one of ${number(entities.length)} entities`;
  const stated = [...new Set(edgesAt.get(name).map((edge) => edge.fact))];
  return [
    h("input", { class: "finder", type: "search", placeholder: hint, "aria-label": hint, autocomplete: "off", oninput: (event) => offer(event.target.value) }),
    offered,
    drawGraph(name),
    h("h2", {}, name, h("small", {}, counted(stated.length, "fact"))),
    lazyList(stated, (fact) => card(fact)),
  ];
}

function memoryPage(id) {
  const item = byId.get(id);
  if (!item) return empty("No memory on this page has that id.");
  const link = (name) => h("a", { href: entityAddress(name) }, clipped(entityLabel(name), 60));
  const drawn = factsBySource.get(id) ?? [];
  return [
    card(item, { isWhole: true }),
    item.relations.length > 0 && h("h2", {}, "Relations"),
    item.relations.map(({ subject, predicate, object }) => h("p", { class: "aside" }, link(subject), ` ${predicate} `, link(object))),
    drawn.length > 0 && [h("h2", {}, "Drawn from it"), lazyList(drawn, (fact) => card(fact))],
  ];
}

function searchPage(query) {
  const words = wordsOf(query);
  const found = search(words);
  const cut = items.filter((item) => item.is_cut).length;
  const caveat = cut > 0 && h("p", { class: "aside caveat" }, `Of ${counted(cut, "older, long text")}, only the start and the end are on this page. `, command("mem recall"), " searches the rest.");
  if (!found.length) return [caveat, empty("Nothing on this page has all of those words. ", command("mem recall"), " also searches by meaning.")];
  const ofKind = (kind) => found.filter((item) => item.kind === kind);
  const groups = {
    All: found,
    Core: ofKind("core"),
    Facts: found.filter(isFact),
    Notes: ofKind("note"),
    Messages: ofKind("message"),
    Summaries: ofKind("summary"),
    Commits: ofKind("commit"),
    Documents: ofKind("document"),
  };
  return [caveat, filtered(groups, (shown) => lazyList(shown, (item) => card(item, { words })))];
}
