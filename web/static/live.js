// Keeps the page current by asking for it again, as often as the server says it can afford.
import { morph } from "./morph.js";

const patience = 10000;
const retryAfter = 2000;
const heartbeat = 5000;

export const away = "Berth is not answering. This page may be out of date; trying again…";
export const signedOut = "You are signed out. Sign in again in another tab, and this page will carry on.";

let timer;
let inFlight;
let etag = "";
let dueAt = 0; // until then, it only checks that the server is there

export function parse(html) {
  return new DOMParser().parseFromString(html, "text/html");
}

export function report(outage) {
  const banner = document.getElementById("outage");
  if (banner.textContent !== outage) banner.textContent = outage;
  const pulse = document.getElementById("pulse");
  if (!pulse) return;
  const [state, text] = outage ? ["away", "Offline"] : isLive() && selecting() ? ["paused", "Paused"] : ["live", "Live"];
  pulse.dataset.state = state;
  pulse.textContent = text;
  pulse.title = state === "paused" ? "Updates wait while text is selected" : "";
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
}

export function start(delay = 1000) {
  clearTimeout(timer);
  if (isLive() || document.getElementById("pulse")) timer = setTimeout(refresh, delay);
}

async function refresh() {
  if (document.hidden) return;
  inFlight?.abort();
  const mine = (inFlight = new AbortController());
  const live = isLive() && performance.now() >= dueAt;
  try {
    const response = await fetch(live ? location.href : "/session", {
      headers: { "Berth-Refresh": "1", "If-None-Match": etag },
      signal: AbortSignal.any([mine.signal, AbortSignal.timeout(patience)]),
    });
    if (response.status === 401 || response.status === 429 || response.status >= 500) {
      report(response.status === 401 ? signedOut : away);
      dueAt = 0;
      return start(retryAfter);
    }
    if (live && response.status !== 304) {
      const next = parse(await response.text());
      if (!selecting()) {
        // A page that was loaded during an outage has no navigation yet.
        const part = document.getElementById("pulse") ? "main" : "body";
        morph(document.querySelector(part), next.querySelector(part));
        document.title = next.title;
        etag = response.headers.get("ETag") ?? "";
      }
    }
    report("");
    if (live) dueAt = performance.now() + Number(response.headers.get("Berth-Refresh-After") ?? retryAfter);
    start(isLive() ? Math.min(dueAt - performance.now() + 1, heartbeat) : heartbeat);
  } catch {
    if (mine.signal.aborted) return;
    report(away);
    dueAt = 0;
    start(retryAfter);
  }
}

document.addEventListener("visibilitychange", () => start(0));
