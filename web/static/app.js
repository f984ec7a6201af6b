// Every page works as plain links and forms. This sends the forms without a reload, so that nothing
// typed is lost when the server is away, and makes filters and previews follow the typing.
import * as live from "./live.js";
import { morph } from "./morph.js";

const typingPause = 200;

function fieldsOf(form, submitter) {
  return new URLSearchParams(new FormData(form, submitter));
}

function queryOf(form, omit = []) {
  const query = new URLSearchParams([...fieldsOf(form)].filter(([name, value]) => value !== "" && !omit.includes(name)));
  return location.pathname + (query.size ? "?" + query : "");
}

async function send(form, submitter) {
  if (form.hasAttribute("aria-busy")) return;
  form.setAttribute("aria-busy", "true");
  previewing?.abort();
  clearTimeout(typing);
  live.stop();
  try {
    const response = await fetch(form.getAttribute("action"), { method: "POST", body: fieldsOf(form, submitter) });
    const next = live.parse(await response.text());
    if (response.status === 401 && document.getElementById("pulse")) live.report(live.signedOut);
    else if (response.status >= 500 || !next.querySelector("main")) throw new Error(response.statusText);
    else show(next, response.redirected ? response.url : location.href);
    live.start();
  } catch {
    live.report("Berth did not answer, so this may not have been done. What you typed is still here.");
    live.start(5000);
  }
  form.removeAttribute("aria-busy");
}

function show(next, url) {
  const moved = new URL(url).pathname !== location.pathname;
  history[moved ? "pushState" : "replaceState"](null, "", url);
  shown = location.pathname;
  document.title = next.title;
  document.body.replaceWith(next.body);
  if (moved) scrollTo(0, 0);
  const attention = document.querySelector('[aria-invalid="true"]') ?? document.querySelector("[data-attention]");
  (attention ?? document.querySelector("main")).focus({ preventScroll: !attention });
  live.report("");
}

function filter(form) {
  history.replaceState(null, "", queryOf(form));
  live.stop();
  live.start(0);
}

let previewing;

async function preview(form) {
  // A command or its environment may hold secrets, which must stay out of the address and the history.
  if (form.dataset.preview !== "hints") history.replaceState(null, "", queryOf(form, ["command", "env", "key"]));
  previewing?.abort();
  const mine = (previewing = new AbortController());
  const body = fieldsOf(form);
  body.set("step", "preview");
  try {
    const response = await fetch(form.getAttribute("action"), { method: "POST", body, signal: mine.signal });
    const next = live.parse(await response.text());
    for (const part of next.querySelectorAll("[data-follows]")) morph(document.getElementById(part.id), part);
    for (const field of next.querySelectorAll("[aria-invalid]")) {
      const shown = document.getElementById(field.id);
      shown.ariaInvalid = field.ariaInvalid;
      if (field.placeholder !== undefined) shown.placeholder = field.placeholder;
    }
  } catch {
    if (!mine.signal.aborted) live.report(live.away);
  }
}

document.addEventListener("submit", (event) => {
  const form = event.target;
  event.preventDefault();
  if (form.matches(".filters")) filter(form);
  else send(form, event.submitter);
});

let typing;

document.addEventListener("input", ({ target: { form } }) => {
  const follow = form?.matches(".filters") ? filter : form?.matches("[data-preview]") ? preview : null;
  if (!follow) return;
  clearTimeout(typing);
  typing = setTimeout(follow, typingPause, form);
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

// Going back past a form that was sent from here needs that page again; a jump within the page does not.
let shown = location.pathname;
addEventListener("popstate", () => shown === location.pathname || location.reload());

// On a phone the navigation scrolls sideways.
const here = document.querySelector(".side nav [aria-current]");
if (here) here.parentNode.scrollLeft = here.offsetLeft - (innerWidth - here.offsetWidth) / 2;
live.report("");
live.start();
