// The outbox holds unsaved text in the browser's storage, so that it outlives a closed tab and a
// stopped server. Any tab may send any of it: the server ignores a save that it has already had.

import { call, callOnLeaving } from "../server.js";
import { forget, keys, load, store } from "../storage.js";

const PREFIX = "claimctl.v2.unsaved.";

export class Outbox {
  /** This is true if the browser has refused to hold what is waiting. */
  isVolatile = false;
  #own = new Map();
  #onSaved;
  #sending = Promise.resolve();

  constructor(onSaved) {
    this.#onSaved = onSaved;
    addEventListener("pagehide", () => this.#own.forEach((save) => callOnLeaving("save", save)));
  }

  get isEmpty() {
    return !this.#own.size;
  }

  waiting(writer) {
    return this.#own.get(writer);
  }

  put(save) {
    this.#own.set(save.writer, save);
    this.isVolatile = !store(PREFIX + save.writer, JSON.stringify(save));
  }

  /** Resolves to a failure, if anything could not be saved. */
  flush() {
    return (this.#sending = this.#sending.then(() => this.#send()));
  }

  async #send() {
    const stored = keys()
      .filter((key) => key.startsWith(PREFIX))
      .flatMap((key) => storedSave(key) ?? []);
    let failure;
    for (const save of [...stored.filter((s) => !this.waiting(s.writer)), ...this.#own.values()]) {
      try {
        const saved = await call("save", save);
        if (this.waiting(save.writer) === save) this.#own.delete(save.writer);
        const key = PREFIX + save.writer;
        if (storedSave(key)?.sequence <= save.sequence) forget(key);
        this.#onSaved(save, saved);
      } catch (error) {
        failure = error;
        // If the server came back now, a later save would overtake this one and take its draft.
        if (!error.status) break;
      }
    }
    return failure;
  }
}

function storedSave(key) {
  try {
    return JSON.parse(load(key));
  } catch {
    return null;
  }
}
