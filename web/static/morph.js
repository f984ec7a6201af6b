// Brings part of the page in line with a newer copy, touching only what differs. Nodes that stay keep
// their focus, scroll position and typed text. Children are matched by id, else by position.

export function morph(node, next) {
  if (node.nodeType !== Node.ELEMENT_NODE) {
    if (node.nodeValue !== next.nodeValue) node.nodeValue = next.nodeValue;
    return;
  }
  if (node.isEqualNode(next)) return;
  copyAttributes(node, next);
  morphChildren(node, next);
}

// Whether a <details> is open, or a form is being sent, is not the server's to say.
const local = new Set(["open", "aria-busy"]);

function copyAttributes(node, next) {
  for (const name of node.getAttributeNames()) {
    if (!local.has(name) && !next.hasAttribute(name)) node.removeAttribute(name);
  }
  for (const { name, value } of next.attributes) {
    if (!local.has(name) && node.getAttribute(name) !== value) node.setAttribute(name, value);
  }
}

// Not node.id: on a form, that is the field named "id".
const idOf = (node) => node.getAttribute?.("id");

function morphChildren(parent, next) {
  const wanted = new Set([...next.children].map(idOf));
  const kept = new Map();
  for (const child of [...parent.children]) {
    const id = idOf(child);
    if (id && wanted.has(id)) kept.set(id, child);
    else if (id) child.remove();
  }

  let cursor = parent.firstChild;
  const dropUntil = (end) => {
    while (cursor !== end) {
      const gone = cursor;
      cursor = cursor.nextSibling;
      gone.remove();
    }
  };
  for (const child of [...next.childNodes]) {
    const match = idOf(child) ? kept.get(idOf(child)) : cursor && !idOf(cursor) ? cursor : null;
    if (match?.nodeName !== child.nodeName) {
      parent.insertBefore(child, cursor);
      continue;
    }
    // Moving a node resets it. So what stands before it gives way, and returns from `kept` in its turn,
    // unless that has the focus.
    if (match.parentNode === parent && !hasFocus(cursor, match)) {
      dropUntil(match);
      cursor = match.nextSibling;
    } else {
      parent.insertBefore(match, cursor);
    }
    morph(match, child);
  }
  dropUntil(null);
}

function hasFocus(first, end) {
  for (let node = first; node !== end; node = node.nextSibling) {
    if (node.contains(document.activeElement)) return true;
  }
  return false;
}
