// Everything reaches the page as text nodes, never as markup.

/** @param {string} id */
export function part(id) {
  const found = document.getElementById(id);
  if (!found) throw new Error(`The page has no #${id}`);
  return found;
}

/** Leaves unchanged text alone, so that a screen reader does not repeat it.
 * @param {string} id @param {string} text */
export function write(id, text) {
  if (part(id).textContent !== text) part(id).textContent = text;
}

/** @param {string} id @param {unknown} visible */
export function show(id, visible) {
  part(id).hidden = !visible;
}

/** @param {string} tag @param {string} className @param {(Node | string)[]} children */
export function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

/** @param {string} tone @param {string} text */
export function badge(tone, text) {
  const made = element("span", "badge", text);
  made.dataset["tone"] = tone;
  return made;
}

/** @param {string} className @param {string} text @param {() => void} onClick */
export function button(className, text, onClick) {
  const made = element("button", className, text);
  made.addEventListener("click", onClick);
  return made;
}

/** A sentence from the engine, with the names that it puts in backticks set as code.
 * @param {string} text */
export function sentence(text) {
  return text
    .split(/`([^`]+)`/)
    .map((part, index) => (index % 2 ? element("code", "", part) : part));
}

/**
 * Makes the list show `items`. Rows that have not changed stay put, and so keep the focus.
 * @template Item
 * @param {string} id @param {Item[]} items @param {(item: Item) => (Node | string)[]} row
 */
export function list(id, items, row) {
  const rows = part(id);
  const keys = items.map((item) => JSON.stringify(item));
  for (const old of [...rows.children]) {
    if (!keys.includes(old.getAttribute("data-key") ?? "")) old.remove();
  }
  items.forEach((item, index) => {
    const key = JSON.stringify(item);
    if (rows.children[index]?.getAttribute("data-key") === key) return;
    const made = element("li", "", ...row(item));
    made.dataset["key"] = key;
    rows.insertBefore(made, rows.children[index] ?? null);
  });
  while (rows.children.length > items.length) rows.lastElementChild?.remove();
}
