// The draft and the settings, kept in the browser. A key names the version of its format.

import { byId, say } from "./dom.js";
import { setFault } from "./faults.js";

export const DRAFT = "claimctl.v1.draft";
export const DIVERSITY = "claimctl.v1.diversity";

export function load(key) {
  try {
    return localStorage.getItem(key);
  } catch {
    return null;
  }
}

export function saveDraft(text) {
  const saved = save(DRAFT, text);
  say(byId("saved"), saved ? "Saved in this browser" : "Not saved");
  setFault(
    "storage",
    saved ? undefined : "This browser cannot store the draft. Export it before you leave.",
  );
  window.onbeforeunload = saved ? null : (event) => event.preventDefault();
}

export function save(key, value) {
  try {
    localStorage.setItem(key, value);
    return true;
  } catch {
    return false;
  }
}
