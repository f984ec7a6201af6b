// Keeps the page current by asking for it again, as often as the server says it can afford. Of a page with a form
// that has a preview, it asks for that preview.
import { morph, parse } from "./page.js";

const patience = 10000;
const retryAfter = 2000;
const heartbeat = 5000;

const away = "Berth is not answering. This page may be out of date; trying again…";
export const signedOut = "You are signed out. Sign in again in another tab, and this page will carry on.";

let timer;
let inFlight;
let etag = "";
let dueAt = 0; // until then, it only checks that the server is there
let asked = false; // the reader has changed a filter or a field, and has not had the answer yet

export function report(outage) {
  const banner = document.getElementById("outage");
  if (banner.textContent !== outage) banner.textContent = outage;
  const pulse = document.getElementById("pulse");
  if (!pulse) return;
  const [state, text] = outage ? ["away", "Offline"] : !isLive() ? ["still", "Connected"] : selecting() ? ["paused", "Paused"] : ["live", "Live"];
  pulse.dataset.state = state;
  pulse.textContent = text;
  pulse.title = { paused: "Updates wait while text is selected", still: "This page does not update itself" }[state] ?? "";
}

const isLive = () => document.querySelector("main").hasAttribute("data-live");

function selecting() {
  const selection = getSelection();
  return !selection.isCollapsed && selection.containsNode(document.querySelector("main"), true);
}

// stop also abandons a refresh under way, whose answer would be older than what is about to be shown.
export function stop() {
  clearTimeout(timer);
  inFlight?.abort();
  etag = "";
  dueAt = 0;
  asked = false;
}

export function start(delay = 1000) {
  clearTimeout(timer);
  if (isLive() || document.getElementById("pulse")) timer = setTimeout(refresh, delay);
}

// update answers the reader at once, even on a page that is paused or not live.
export function update() {
  stop();
  asked = true;
  start(0);
}

function ask(due, form, signal) {
  const request = { headers: { "Berth-Refresh": "1", "If-None-Match": etag }, signal };
  if (!due || !form) return fetch(due ? location.href : "/session", request);
  const body = new URLSearchParams(new FormData(form));
  body.set("step", "preview");
  return fetch(form.getAttribute("action"), { ...request, method: "POST", body });
}

function showPage(next) {
  // A page that was loaded during an outage has no navigation yet.
  const part = document.getElementById("pulse") ? "main" : "body";
  morph(document.querySelector(part), next.querySelector(part));
  document.title = next.title;
}

function showPreview(next) {
  for (const part of next.querySelectorAll("[data-follows]")) {
    const shown = document.getElementById(part.id);
    if (shown) morph(shown, part);
  }
  for (const field of next.querySelectorAll("[aria-invalid]")) {
    const shown = document.getElementById(field.id);
    for (const name of ["aria-invalid", "placeholder"]) shown?.setAttribute(name, field.getAttribute(name) ?? "");
  }
}

async function refresh() {
  if (document.hidden) return;
  inFlight?.abort();
  const mine = (inFlight = new AbortController());
  const due = asked || (isLive() && performance.now() >= dueAt);
  const form = document.querySelector("form[data-preview]");
  try {
    const response = await ask(due, form, AbortSignal.any([mine.signal, AbortSignal.timeout(patience)]));
    if (response.status === 401 || response.status === 429 || response.status >= 500) {
      report(response.status === 401 ? signedOut : away);
      dueAt = 0;
      return start(retryAfter);
    }
    if (due && response.status !== 304) {
      const next = parse(await response.text());
      if (asked || !selecting()) {
        (form && response.status !== 404 ? showPreview : showPage)(next);
        etag = response.headers.get("ETag") ?? "";
      }
    }
    asked = false;
    report("");
    if (due) dueAt = performance.now() + Number(response.headers.get("Berth-Refresh-After") ?? retryAfter);
    start(isLive() ? Math.min(dueAt - performance.now() + 1, heartbeat) : heartbeat);
  } catch {
    if (mine.signal.aborted) return;
    report(away);
    dueAt = 0;
    start(retryAfter);
  }
}

document.addEventListener("visibilitychange", () => start(0));
