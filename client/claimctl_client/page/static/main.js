// Wires the editor to its suggestions, review, storage and export.

import { call } from "./api.js";
import { byId, element } from "./dom.js";
import { drawMarks, findingUnder } from "./marks.js";
import { drawCaretLine, drawFindings, drawTree } from "./panels.js";
import { Review } from "./review.js";
import { DIVERSITY, DRAFT, load, save, saveDraft } from "./storage.js";
import { Suggestions } from "./suggestions.js";

const editor = byId("draft");
const diversity = byId("diversity");
const review = new Review(draw);
const suggestions = new Suggestions(editor, () => {
  draw();
  const writingAtEnd =
    document.activeElement === editor && editor.selectionStart === editor.value.length;
  if (writingAtEnd) byId("marks").lastElementChild.scrollIntoView({ block: "nearest" });
});

function draw() {
  const caret = editor.selectionEnd;
  const findings = review.findings(caret);
  const boundaries = review.boundaries();
  drawMarks(editor.value, findings, boundaries, suggestions.ghost);
  // The sheet scrolls, never the textarea, which would slide off its marks.
  editor.scrollTop = 0;
  drawFindings(findings, review.claims.length > 0, go);
  drawTree(review.claims, findings, caret, go);
  drawCaretLine(findings, boundaries, caret);
}

function go(start, end = start) {
  // A browser scrolls to the caret on focus, but not to a selection.
  editor.blur();
  editor.setSelectionRange(start, start);
  editor.focus();
  editor.setSelectionRange(start, end);
}

function show(text) {
  editor.value = text;
  review.update(editor.value, editor.selectionEnd);
  suggestions.dismiss();
}

function download(name, blob) {
  const href = URL.createObjectURL(blob);
  element("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

function showDiversity() {
  byId("diversity-value").value = diversity.valueAsNumber.toFixed(1);
}

editor.addEventListener("input", () => {
  saveDraft(editor.value);
  review.update(editor.value, editor.selectionEnd);
  suggestions.edited();
});
editor.addEventListener("keydown", (event) => suggestions.press(event) && event.preventDefault());
editor.addEventListener("mousemove", (event) => (editor.title = findingUnder(event)?.title ?? ""));
document.addEventListener("selectionchange", () => {
  if (document.activeElement !== editor) return;
  suggestions.caretMoved();
  draw();
});

diversity.addEventListener("input", () => {
  save(DIVERSITY, diversity.value);
  showDiversity();
  suggestions.ask(300);
});
byId("export-text").addEventListener("click", () => {
  download("claims.txt", new Blob([editor.value], { type: "text/plain;charset=utf-8" }));
});
byId("export-docx").addEventListener("click", async () => {
  const file = await call("docx", { draft: editor.value });
  if (file) download("claims.docx", file);
});
// Another tab has the same draft; following it keeps this one from saving an older text over it.
window.addEventListener(
  "storage",
  ({ key, newValue }) => key === DRAFT && newValue !== null && show(newValue),
);

diversity.value = load(DIVERSITY) ?? diversity.value;
showDiversity();
// What was typed before this script ran is kept too.
show((load(DRAFT) ?? "") + editor.value);
suggestions.ask();
