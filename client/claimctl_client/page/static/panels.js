// The findings, the claim tree and the line about the caret. `go` selects a range of the draft.

import { byId, element, percent, say } from "./dom.js";
import { worst } from "./marks.js";

const LABELS = { error: "Error", warning: "Warning" };
const drawn = new Map();

const count = (number, noun) => `${number} ${noun}${number === 1 ? "" : "s"}`;

export function drawFindings(findings, hasClaims, go) {
  const errors = findings.filter(({ severity }) => severity === "error").length;
  const summary = `${count(errors, "error")}, ${count(findings.length - errors, "warning")}`;
  say(byId("findings-count"), findings.length ? summary : "");
  redraw("findings", [findings, hasClaims], () => {
    const note = hasClaims ? "Nothing to report." : "Write or paste claims to have them checked.";
    if (!findings.length) return [element("li", { className: "note" }, note)];
    return findings.map(({ severity, claim, message, start, end }) => {
      const label = element("b", {}, `${LABELS[severity]} in claim ${claim}`);
      const properties = { type: "button", className: severity, onclick: () => go(start, end) };
      return element("li", {}, element("button", properties, label, message));
    });
  });
}

export function drawTree(claims, findings, caret, go) {
  say(byId("tree-count"), claims.length ? count(claims.length, "claim") : "");
  const current = claims.findLastIndex(({ start }) => start <= caret);
  redraw("tree", [claims, findings, current], () => {
    const roots = [];
    const items = [];
    for (const [index, claim] of claims.entries()) {
      const properties = {
        type: "button",
        ariaCurrent: `${index === current}`,
        onclick: () => go(claim.start),
      };
      const own = findings.filter((finding) => finding.index === index);
      const item = element(
        "li",
        {},
        element("button", properties, ...describe(claim, claims, own)),
      );
      const parent = items[claim.parents[0]];
      if (parent) (parent.children[1] ?? parent.appendChild(element("ul", {}))).append(item);
      else roots.push(item);
      items.push(item);
    }
    return roots.length ? roots : [element("li", { className: "note" }, "No claims yet.")];
  });
}

export function drawCaretLine(findings, boundaries, caret) {
  const atCaret = ({ start, end }) => start <= caret && caret <= end;
  const finding = worst(findings.filter(atCaret));
  const span = boundaries.find(atCaret);
  const relevancy = span ? `Relevancy to the span before: ${percent(span.relevancy)}%` : "";
  byId("at-caret").className = finding?.severity ?? "";
  say(byId("at-caret"), finding ? `${LABELS[finding.severity]}: ${finding.message}` : relevancy);
}

function describe({ number, title, parents }, claims, findings) {
  const parts = [element("b", {}, `${number}`), element("span", { className: "title" }, title)];
  if (parents.length > 1) {
    const numbers = parents.map((parent) => claims[parent].number);
    const listed = numbers.length > 3 ? count(numbers.length, "claim") : numbers.join(", ");
    parts.push(element("small", {}, `of ${listed}`));
  }
  const severity = worst(findings)?.severity;
  if (severity) parts.push(element("small", { className: severity }, severity));
  return parts;
}

/** Only if something changed, and with the keyboard left where it was. */
function redraw(id, state, build) {
  const key = JSON.stringify(state);
  if (drawn.get(id) === key) return;
  drawn.set(id, key);
  const buttons = () => [...byId(id).querySelectorAll("button")];
  const focused = buttons().indexOf(document.activeElement);
  byId(id).replaceChildren(...build());
  buttons()[focused]?.focus();
}
