// How one memory is drawn.

const SPEAKERS = { user: "You", assistant: "Assistant", attachment: "Attached", instructions: "Instructions", recap: "Recap" };
const ORIGINS = { user: "your words", observed: "observed", inferred: "inferred" };

const badge = (text, kind = "") => h("span", { class: `badge ${kind}` }, text);
const titleOf = (session) => session.title || "Untitled";

function addressOf(item) {
  if (item.address) return item.address;
  if (item.kind === "note") return "#notes";
  return item.role && item.session ? `#sessions/${item.session}/${item.id}` : `#memory/${item.id}`;
}

const linkTo = (item) => h("a", { href: addressOf(item) }, clipped(plain(item), SNIPPET));

function speaker(item) {
  if (item.tool) return `${item.tool} ${item.role}`;
  if (isSubagents(item) && item.role === "assistant") return "Subagent";
  if (item.role === "user" && item.origin !== "user") return item.speaker ?? "Someone";
  return item.speaker ?? SPEAKERS[item.role] ?? item.role ?? item.kind;
}

function facets(item) {
  const session = sessionById.get(item.session);
  return h(
    "div",
    { class: "meta" },
    item.status !== "current" && badge(item.valid_to && !item.replaced_by ? "ended" : item.status, item.status),
    item.kind !== "fact" && badge(item.role || item.kind === "note" ? speaker(item) : item.kind),
    item.thread && speaker(item) !== "Subagent" && badge(isSubagents(item) ? "subagent" : "rewound", "thread"),
    item.scope === "global" && badge("global"),
    h("span", {}, item.valid_to ? `${day(item.time)} – ${day(item.valid_to)}` : day(item.time)),
    !item.role && item.origin && h("span", {}, ORIGINS[item.origin]),
    !item.role && item.ref && h("span", {}, item.kind === "commit" ? item.ref.slice(0, 10) : item.ref),
    item.uses && h("span", {}, `recalled ${number(item.uses)}×`),
    session && h("a", { class: "session", href: item.role ? addressOf(item) : `#sessions/${session.id}` }, `in “${clipped(titleOf(session), 60)}”`),
    h("a", { class: "id opens", href: addressOf(item) }, item.id ?? "open"),
  );
}

function sourcesOf(item) {
  return item.sources.map(({ id, quote, markup }) => {
    const session = sessionById.get(id);
    if (session) return h("blockquote", {}, "Saved in ", h("a", { href: `#sessions/${id}` }, titleOf(session)));
    const source = byId.get(id);
    const link = source && h("a", { href: addressOf(source) }, `${speaker(source)}, ${minute(source.time)}`);
    const text = quote ?? (source && clipped(plain(source), SNIPPET));
    return h("blockquote", {}, text && prose({ text, markup }), h("div", { class: "meta" }, link ?? `${id}, in another repository`));
  });
}

function citation({ path, symbol, holds = true }) {
  return h("li", { class: holds ? "" : "changed" }, command(symbol ? `${path}::${symbol}` : path), !holds && " has changed or is gone");
}

function corrections(item, isWhole) {
  const earlier = predecessors(item);
  const draw = (old) => h("div", { class: "earlier" }, prose(old, "del"), facets(old));
  if (isWhole || earlier.length <= 3) return earlier.map(draw);
  return [earlier.slice(0, 2).map(draw), h("a", { class: "rest", href: `#memory/${item.id}` }, `${earlier.length - 2} earlier versions`)];
}

/** The page can change nothing, so it gives the commands that do. */
function commands(choices) {
  return h("dl", { class: "commands" }, Object.entries(choices).map(([what, line]) => [h("dt", {}, what), h("dd", {}, command(line))]));
}

function proposal(item) {
  const old = item.removes ? { text: item.removes } : byId.get(item.replaces);
  return [
    old && h("div", { class: "earlier replaced" }, h("div", { class: "meta" }, item.text ? "In place of" : "To be removed"), prose(old), old.id && facets(old)),
    h("p", { class: "aside" }, item.waits),
    commands({ Approve: `mem review --approve ${item.id}`, Reject: `mem review --reject ${item.id}` }),
  ];
}

function renewal({ id, renewal: line }) {
  return commands({ "If it still holds": line, "If it has changed": `mem remember --replaces ${id} 'NEW TEXT'`, "If it has ended": `mem retire ${id}` });
}

function card(item, { words, isWhole } = {}) {
  const successor = latest(item);
  return h(
    "article",
    { class: `card ${item.status} ${isWhole ? "" : "linked"}`, tabindex: -1 },
    words ? snippet(item, words) : body(item),
    facets(item),
    item.cites.length > 0 && h("ul", { class: "cites" }, item.cites.map(citation)),
    item.waits && proposal(item),
    item.renewal && renewal(item),
    byProposedEnd.get(item.id)?.map((waiting) => h("p", { class: "aside" }, badge("proposed instead", "pending"), " ", linkTo(waiting))),
    successor !== item && h("p", { class: "aside" }, "Now: ", linkTo(successor)),
    item.sources.length > 0 && (isWhole ? sourcesOf(item) : folded(counted(item.sources.length, "source"), () => sourcesOf(item))),
    !words && corrections(item, isWhole),
  );
}
