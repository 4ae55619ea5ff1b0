// Building the page. Strings only ever become text nodes, never markup.

export const byId = (id) => document.getElementById(id);

export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export const percent = (relevancy) => Math.floor(relevancy * 100);

export const level = (relevancy) =>
  relevancy >= 0.75 ? "high" : relevancy >= 0.5 ? "middle" : "low";

export function score(relevancy) {
  if (relevancy === null) return element("span", {});
  return element("span", { className: `score ${level(relevancy)}` }, `${percent(relevancy)}`);
}

/** Writing the same words again would make a screen reader say them again. */
export function say(target, text) {
  if (target.textContent !== text) target.textContent = text;
}
