// The layer under the editor: findings, span boundaries and the suggestion in waiting.

import { byId, element, level, score } from "./dom.js";

export function drawMarks(text, findings, boundaries, ghost) {
  const startingAt = new Map(boundaries.map((boundary) => [boundary.start, boundary]));
  const cuts = new Set([0, text.length]);
  for (const { start, end } of findings) cuts.add(start).add(end);
  for (const { start } of boundaries)
    cuts.add(start).add(start + (text.codePointAt(start) > 0xffff ? 2 : 1));
  const places = [...cuts].filter((place) => place <= text.length).sort((a, b) => a - b);

  const layer = document.createDocumentFragment();
  for (const [order, end] of places.slice(1).entries()) {
    const start = places[order];
    let piece = text.slice(start, end);
    const finding = worst(findings.filter((each) => each.start <= start && end <= each.end));
    if (finding)
      piece = element(
        "span",
        { className: `finding ${finding.severity}`, title: finding.message },
        piece,
      );
    if (startingAt.has(start)) piece = boundaryMark(text, startingAt.get(start), piece);
    layer.append(piece);
  }
  // <wbr> keeps a ghost from pulling a half-typed word onto the next line. The newline gives an
  // empty last line its height, as the textarea does.
  layer.append(element("wbr", {}), element("span", { className: "ghost" }, ghost), "\n");
  byId("marks").replaceChildren(layer);
}

export const worst = (findings) =>
  findings.find((each) => each.severity === "error") ?? findings[0];

export function findingUnder({ clientX, clientY }) {
  return document.elementsFromPoint(clientX, clientY).find((each) => each.matches(".finding"));
}

function boundaryMark(text, { start, relevancy }, firstLetter) {
  const runsOn = text.slice(text.lastIndexOf("\n", start) + 1, start).trim() !== "";
  const className = `boundary ${level(relevancy)} ${runsOn ? "inline" : ""}`;
  return element("span", { className }, score(relevancy), firstLetter);
}
