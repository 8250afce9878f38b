// Every name reaches the page as a text node or an attribute's value. Nothing is ever parsed as HTML.

/** @typedef {Node | string | false | null | undefined} Item */
/** @typedef {Item | readonly Item[]} Child */
/** @typedef {Record<string, string | number | false | undefined | (() => void)>} Attributes */
/** @typedef {HTMLElement | SVGElement} Tag */

/** @type {(children: readonly Child[]) => (Node | string)[]} */
const present = (children) => children.flat().flatMap((child) => (child ? [child] : []));

/** @type {(namespace: string) => (tag: string, attributes?: Attributes, ...children: Child[]) => Tag} */
const maker =
  (namespace) =>
  (tag, attributes = {}, ...children) => {
    const element = /** @type {Tag} */ (document.createElementNS(namespace, tag));
    for (const [name, value] of Object.entries(attributes)) {
      if (typeof value === "function") element.onclick = value;
      else if (value !== undefined && value !== false) element.setAttribute(name, String(value));
    }
    element.append(...present(children));
    return element;
  };

export const html = maker("http://www.w3.org/1999/xhtml");
export const svg = maker("http://www.w3.org/2000/svg");

/** @param {string} id */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @type {(old: Node, fresh: Node) => void} */
function patchChildren(old, fresh) {
  const wanted = [...fresh.childNodes];
  while (old.childNodes.length > wanted.length) old.lastChild?.remove();
  const existing = [...old.childNodes];
  for (const [index, node] of wanted.entries()) {
    const there = existing[index];
    if (!there) old.appendChild(node);
    else if (there.nodeName !== node.nodeName) there.replaceWith(node);
    else if (node instanceof Element) patch(/** @type {Tag} */ (there), /** @type {Tag} */ (node));
    else if (there.nodeValue !== node.nodeValue) there.nodeValue = node.nodeValue;
  }
}

/** @type {(old: Tag, fresh: Tag) => void} */
function patch(old, fresh) {
  for (const name of old.getAttributeNames()) if (!fresh.hasAttribute(name)) old.removeAttribute(name);
  for (const { name, value } of fresh.attributes)
    if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  old.onclick = fresh.onclick;
  patchChildren(old, fresh);
}

/**
 * Changes only what differs, so that focus, scrolling, selected text and a click under way all outlive a reading.
 * @type {(id: string, ...children: Child[]) => void}
 */
export const show = (id, ...children) => patchChildren(byId(id), html("div", {}, ...children));
