// Suggestions for the text before the caret: asking, choosing and accepting.

import { call, Latest } from "./api.js";
import { byId, element, percent, say, score } from "./dom.js";

const PAUSE = 300;
const IDLE = "Suggestions appear as you write at the end of a line.";

export class Suggestions {
  #offers = [];
  #chosen = 0;
  #before = null; // the text that the offers, or the request for them, go on from
  #waiting = false;
  #note = IDLE;
  #seed = 0;
  #latest = new Latest();
  #editor;
  #onChange;

  constructor(editor, onChange) {
    this.#editor = editor;
    this.#onChange = onChange;
  }

  /** Shown in line only at the end of the draft, where it pushes no text aside. */
  get ghost() {
    const atEnd = this.#editor.selectionEnd === this.#editor.value.length;
    return atEnd ? (this.#offers[this.#chosen]?.text ?? "") : "";
  }

  /** Offers that the writer is typing out are kept; otherwise new ones are asked for. */
  edited() {
    const before = this.#textBefore();
    const typed =
      this.#before !== null && before?.startsWith(this.#before)
        ? before.slice(this.#before.length)
        : "";
    const kept = this.#offers.filter(
      ({ text }) => typed && text.startsWith(typed) && text !== typed,
    );
    this.#seed = 0;
    if (!kept.length) return this.ask(PAUSE);
    this.#chosen = Math.max(kept.indexOf(this.#offers[this.#chosen]), 0);
    this.#offers = kept.map((offer) => ({ ...offer, text: offer.text.slice(typed.length) }));
    this.#before = before;
    this.#draw();
  }

  caretMoved() {
    if (this.#before !== null && this.#textBefore() !== this.#before) this.dismiss();
  }

  ask(pause = 0) {
    const draft = this.#textBefore();
    if (!draft?.trim()) return this.dismiss();
    this.#show(draft, [], "Thinking…");
    this.#waiting = true;
    this.#latest.schedule(pause, async (signal) => {
      const request = { draft, temperature: byId("diversity").valueAsNumber, seed: this.#seed };
      const offers = await call("suggestions", request, signal);
      if (!signal.aborted) this.#show(draft, offers ?? [], "None here. Ctrl+Space asks again.");
    });
  }

  dismiss() {
    this.#latest.cancel();
    this.#show(null, [], IDLE);
  }

  /** Returns whether the key was taken. */
  press({ key, ctrlKey, altKey, metaKey, shiftKey, isComposing }) {
    const offer = this.#offers[this.#chosen];
    if (isComposing || shiftKey || metaKey) return false;
    if (key === " " && ctrlKey) {
      this.#seed = this.#textBefore() === this.#before ? this.#seed + 1 : 0;
      this.ask();
    } else if (!offer && !this.#waiting) return false;
    else if (key === "Escape") this.dismiss();
    else if (key === "Tab" && !ctrlKey && !altKey) {
      // A Tab that comes just too soon should not throw the writer out of the editor.
      if (offer) this.#accept(offer);
    } else if (!offer) return false;
    else if (key === "ArrowRight" && (ctrlKey || altKey))
      this.#type(offer.text.match(/^\s*\S*/)[0]);
    else if (altKey && (key === "ArrowDown" || key === "ArrowUp")) {
      const count = this.#offers.length;
      this.#chosen = (this.#chosen + (key === "ArrowDown" ? 1 : count - 1)) % count;
      this.#draw();
    } else return false;
    return true;
  }

  /** Null unless the caret ends a line at which more can follow. */
  #textBefore() {
    const { value, selectionStart, selectionEnd } = this.#editor;
    const [before, after] = [value.slice(0, selectionStart), value.slice(selectionEnd)];
    const betweenClaims = /[^\d\s]\.\s*$/.test(before.slice(-80)) && after.trim();
    return selectionStart === selectionEnd && /^[^\S\n]*(\n|$)/.test(after) && !betweenClaims
      ? before
      : null;
  }

  #accept({ text }) {
    // `:` and `;` show the next request that the span is over; a span that ends otherwise cannot.
    this.#type(/([:;.]|; (and|or))$/.test(text) ? text : `${text}\n`);
  }

  #type(text) {
    this.#editor.focus();
    // Deprecated, but still the only way to edit a textarea that leaves undo working.
    document.execCommand("insertText", false, text);
  }

  #show(before, offers, noteIfNone) {
    this.#before = before;
    this.#offers = offers;
    this.#chosen = 0;
    this.#waiting = false;
    this.#note = offers.length ? "" : noteIfNone;
    this.#draw();
  }

  #draw() {
    const rows = this.#offers.map((offer, place) => {
      const begun = /^\S/.test(offer.text) ? this.#before.slice(-40).match(/\S*$/)[0] : "";
      const words = element(
        "span",
        {},
        element("span", { className: "note" }, begun),
        offer.text.trim(),
      );
      const properties = { role: "option", ariaSelected: `${place === this.#chosen}` };
      const row = element("li", properties, score(offer.relevancy), words);
      row.onmousedown = (event) => event.preventDefault();
      row.onclick = () => this.#accept(offer);
      return row;
    });
    byId("suggestions").replaceChildren(...rows);
    const offer = this.#offers[this.#chosen];
    const relevancy =
      offer && offer.relevancy !== null ? ` Relevancy ${percent(offer.relevancy)}%.` : "";
    say(byId("offers-note"), this.#note);
    say(byId("offers-spoken"), offer ? `Suggestion: ${offer.text}${relevancy}` : "");
    if (this.#chosen) rows[this.#chosen].scrollIntoView({ block: "nearest" });
    this.#onChange();
  }
}
