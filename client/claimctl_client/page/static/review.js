// What the server has said about the draft: claims, findings and the relevancy of its pairs.

import { call, Latest } from "./api.js";

const PAUSE = 200;
const PAIRS_A_CALL = 32;

export class Review {
  claims = [];
  #findings = [];
  #text = "";
  #relevancies = new Map();
  #latest = new Latest();
  #onChange;

  constructor(onChange) {
    this.#onChange = onChange;
  }

  update(text, caret) {
    this.#follow(text);
    this.#latest.schedule(PAUSE, async (signal) => {
      const review = await call("review", { draft: text }, signal);
      if (!review) return;
      this.claims = review.claims;
      this.#findings = review.findings;
      this.#onChange();
      await this.#score(caret, signal);
    });
  }

  /** Without what is only unfinished: the word, or the claim, that the caret is at the end of. */
  findings(caret) {
    return this.#findings.filter(({ rule, end }) => {
      if (rule === "no-full-stop") return caret < end || this.#text.slice(end, caret).trim();
      return caret !== end || !/^(\n|$)/.test(this.#text.slice(end, end + 1));
    });
  }

  boundaries() {
    return this.#pairs()
      .filter(({ key }) => this.#relevancies.has(key))
      .map(({ key, second }) => ({ ...second, relevancy: this.#relevancies.get(key) }));
  }

  #pairs() {
    return this.claims.flatMap(({ spans }) =>
      spans.slice(1).map((second, place) => {
        const texts = [spans[place].text, second.text];
        return { key: texts.join("\n"), texts, second };
      }),
    );
  }

  async #score(caret, signal) {
    const pairs = this.#pairs();
    const known = pairs.filter(({ key }) => this.#relevancies.has(key));
    this.#relevancies = new Map(known.map(({ key }) => [key, this.#relevancies.get(key)]));
    const beingTyped = ({ text, end }) =>
      end <= caret &&
      /^ *$/.test(this.#text.slice(end, caret)) &&
      !/([:;.]|; (and|or))$/.test(text);
    const wanted = pairs.filter(
      ({ key, second }) => !this.#relevancies.has(key) && !beingTyped(second),
    );
    while (wanted.length) {
      const batch = wanted.splice(0, PAIRS_A_CALL);
      const scores = await call("relevancy", { pairs: batch.map(({ texts }) => texts) }, signal);
      if (!scores) return;
      batch.forEach(({ key }, place) => this.#relevancies.set(key, scores[place]));
      this.#onChange();
    }
  }

  /** Keep the marks on their words until the server has seen the edit. */
  #follow(text) {
    const old = this.#text;
    const shorter = Math.min(old.length, text.length);
    let head = 0;
    while (head < shorter && old[head] === text[head]) head++;
    let tail = 0;
    while (tail < shorter - head && old.at(-1 - tail) === text.at(-1 - tail)) tail++;
    const editEnd = old.length - tail;
    const growth = text.length - old.length;
    const move = (range) => ({
      ...range,
      start: range.start >= editEnd ? range.start + growth : Math.min(range.start, head),
      end:
        range.end >= editEnd && range.end > head ? range.end + growth : Math.min(range.end, head),
    });
    const startKept = ({ start }) => start < head || start >= editEnd;
    this.#findings = this.#findings
      .filter(({ start, end }) => end <= head || start >= editEnd)
      .map(move);
    this.claims = this.claims.map((claim) => ({
      ...move(claim),
      spans: claim.spans.filter(startKept).map(move),
    }));
    this.#text = text;
  }
}
