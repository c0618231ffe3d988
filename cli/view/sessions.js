// The list of sessions, and one session's transcript.

const summariesOf = (id) => (bySession.get(id) ?? []).filter((item) => item.kind === "summary" && !item.valid_to);

function sessionFacets(session) {
  return h(
    "div",
    { class: "meta" },
    session.source && badge(session.source),
    h("span", {}, minute(session.started)),
    h("span", {}, counted(session.messages, "message")),
    h("span", { class: "id" }, session.id),
  );
}

function sessionCard(session) {
  const [summary] = summariesOf(session.id);
  return h(
    "article",
    { class: "card linked", tabindex: -1 },
    h("a", { class: "title opens", href: `#sessions/${session.id}` }, titleOf(session)),
    summary && h("p", { class: "aside" }, clipped(plain(summary), SNIPPET)),
    sessionFacets(session),
  );
}

function message(item, target) {
  const drawn = (factsBySource.get(item.id) ?? []).map((fact) =>
    h("p", { class: "aside" }, badge(fact.status === "current" ? "remembered" : fact.status, fact.status), " ", linkTo(fact)),
  );
  const who = [h("b", {}, speaker(item)), " ", item.failed && [badge("failed", "failed"), " "], item.images && [badge(counted(item.images, "image")), " "]];
  const isAside = item.role !== "user" && item.role !== "assistant";
  const content = isAside
    ? folded([who, clipped(item.text.replace(`${item.tool} `, ""), 160)], () => body(item), item === target)
    : [h("div", { class: "meta" }, who, h("span", {}, minute(item.time))), body(item)];
  return h("article", { class: `message ${isAside ? "tool" : item.role} ${item === target ? "target" : ""}`, tabindex: -1 }, content, drawn);
}

/** Each message alone, but a subagent's together, as several may work at once, and those that were rewound together. */
function partsOf(messages) {
  let rewinds = 0;
  const keyOf = (item) => {
    if (!item.thread) rewinds++;
    return [item.thread === REWOUND ? rewinds : (item.thread ?? item)];
  };
  return [...grouped(messages, keyOf).values()];
}

function messageList(parts, draw, target) {
  return lazyList(parts, draw, { least: parts.findIndex((part) => [part].flat().includes(target)) + 1 });
}

function thread(messages, target) {
  const [first] = messages;
  // The first line of instructions only says whose they are.
  const opening = first.role === "instructions" ? first.text.replace(/^.*\n/, "") : plain(first);
  const title = [badge(isSubagents(first) ? "Subagent" : "Rewound", "thread"), ` ${counted(messages.length, "message")} · `, clipped(opening, 160)];
  const meaning = isSubagents(first) ? "A subagent worked on this in a conversation of its own." : "You took these back. They are no longer part of the conversation.";
  const content = () => [h("p", { class: "aside" }, meaning), messageList(messages, (item) => message(item, target), target)];
  return h("article", { class: "side", tabindex: -1 }, folded(title, content, messages.includes(target)));
}

function sessionsPage(id, targetId) {
  const session = sessionById.get(id);
  if (!session) return data.sessions.length ? lazyList(data.sessions, sessionCard) : empty("No sessions yet. Start one with ", command("mem"), ".");
  const target = byId.get(targetId);
  const parts = partsOf((bySession.get(id) ?? []).filter((item) => item.role));
  return [
    h("h2", {}, titleOf(session)),
    h("div", { class: "lead" }, sessionFacets(session), command(`mem --resume ${id}`)),
    summariesOf(id).map((summary) => card(summary)),
    messageList(parts, (part) => (part[0].thread ? thread(part, target) : message(part[0], target)), target),
  ];
}
