// Keeps a form marked data-draft with its place in the history, so that Back finds all of it as it was left. A browser
// would bring back some fields and not others: the text of an edit, say, without the version that it was based on.
const form = () => document.querySelector("form[data-draft]");

export function save() {
  if (form()) history.replaceState({ user: document.body.dataset.user, fields: [...new FormData(form())] }, "");
}

// restore reports whether there was a draft. A key stands for one submission, so that is never brought back.
export function restore() {
  const draft = history.state;
  const anew = performance.getEntriesByType("navigation")[0].type === "navigate";
  if (anew || !form() || draft?.user !== document.body.dataset.user) return false;
  for (const [name, value] of draft.fields) {
    const field = form().elements.namedItem(name);
    if (!field || name === "key") continue;
    // The choice may have gone since, and another must not take its place unseen.
    if (field.options && ![...field.options].some((option) => option.value === value)) field.add(new Option(value));
    field.value = value;
    if (value) field.closest("details")?.setAttribute("open", "");
  }
  return true;
}

document.addEventListener("change", save);
