// What is going wrong now: one message for each part of the page, until that part works again.

import { byId, element } from "./dom.js";

const faults = new Map();

export function setFault(part, message) {
  if (faults.get(part) === message) return;
  if (message) faults.set(part, message);
  else faults.delete(part);
  const messages = [...new Set(faults.values())];
  byId("faults").replaceChildren(...messages.map((text) => element("p", {}, text)));
}
