// Every page works as plain links and forms. This sends the forms without a reload, so that nothing
// typed is lost when the server is away, and makes filters and previews follow the typing.
import * as drafts from "./drafts.js";
import * as editor from "./editor.js";
import * as live from "./live.js";
import { parse } from "./page.js";

const typingPause = 200;

function fieldsOf(form, submitter) {
  return new URLSearchParams(new FormData(form, submitter));
}

const address = () => location.pathname + location.search;
let shown = address();

function setAddress(url, how = "replaceState") {
  history[how](null, "", url);
  shown = address();
  drafts.save();
}

async function send(form, submitter) {
  if (form.hasAttribute("aria-busy")) return;
  form.setAttribute("aria-busy", "true");
  clearTimeout(typing);
  drafts.save();
  live.stop();
  document.getElementById("unsent").hidden = true;
  try {
    const response = await fetch(form.getAttribute("action") ?? address(), { method: "POST", body: fieldsOf(form, submitter) });
    const next = parse(await response.text());
    if (response.status === 401 && document.getElementById("pulse")) live.report(live.signedOut);
    else if (response.status >= 500 || !next.querySelector("main")) throw new Error(response.statusText);
    else show(next, response.redirected || (response.ok && new URL(response.url).pathname !== location.pathname) ? response.url : location.href);
  } catch {
    document.getElementById("unsent").hidden = false;
  }
  live.start();
  form.removeAttribute("aria-busy");
}

function show(next, url) {
  const moved = new URL(url).pathname !== location.pathname;
  document.title = next.title;
  document.body.replaceWith(next.body);
  setAddress(url, moved ? "pushState" : "replaceState");
  if (moved) scrollTo(0, 0);
  editor.open();
  const attention = document.querySelector('[aria-invalid="true"]') ?? document.querySelector("[data-attention]");
  (attention ?? document.querySelector("main")).focus({ preventScroll: !attention });
  live.report("");
}

// follow answers a change to a filter or to a form with a preview. Private fields stay out of the address, which may be shared.
function follow(form) {
  if (form.dataset.preview === "hints") drafts.save();
  else {
    const isPublic = ([name, value]) => value !== "" && !form.elements.namedItem(name).hasAttribute("data-private");
    const query = new URLSearchParams([...fieldsOf(form)].filter(isPublic));
    setAddress(location.pathname + (query.size ? "?" + query : ""));
  }
  live.update();
}

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (!form.matches(".filters, [method=post]")) return;
  event.preventDefault();
  if (form.matches(".filters")) follow(form);
  else send(form, event.submitter);
});

let typing;

document.addEventListener("input", ({ target: { form } }) => {
  if (!form?.matches(".filters, [data-preview], [data-draft]")) return;
  clearTimeout(typing);
  typing = setTimeout(form.matches(".filters, [data-preview]") ? follow : drafts.save, typingPause, form);
});

document.addEventListener("click", ({ target }) => {
  if (target.closest("#unsent button")) document.getElementById("unsent").hidden = true;
});

document.addEventListener("click", ({ target }) => {
  if (!target.closest("#theme")) return;
  const root = document.documentElement;
  const dark = root.dataset.theme ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  root.dataset.theme = dark ? "light" : "dark";
  document.cookie = `berth_theme=${root.dataset.theme}; path=/; max-age=31536000; samesite=lax`;
});

document.addEventListener("keydown", (event) => {
  const search = document.querySelector('input[type="search"]');
  if (event.key !== "/" || !search || event.target.matches("input, textarea, select")) return;
  event.preventDefault();
  search.focus();
});

// Going back past a form that was sent or a filter that was set needs that page again; a jump within the page does not.
addEventListener("popstate", () => (shown === address() ? drafts.save() : location.reload()));

// On a phone the navigation scrolls sideways.
const here = document.querySelector(".side nav [aria-current]");
if (here) here.parentNode.scrollLeft = here.offsetLeft - (innerWidth - here.offsetWidth) / 2;
live.report("");
if (drafts.restore() && document.querySelector("form[data-preview]")) live.update();
else live.start();
editor.open();
