// Whatever comes from the user or the gateway reaches the page through textContent, never as markup.

export const $ = (id) => document.getElementById(id);

export function say(element, text) {
  element.textContent = text;
  element.hidden = !text;
}

export function add(parent, tag, properties) {
  return parent.appendChild(Object.assign(document.createElement(tag), properties));
}

export function setBadge(element, text, kind) {
  say(element, text);
  element.dataset.kind = kind;
}
