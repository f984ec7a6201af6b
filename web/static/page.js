// Reads the server's pages, and brings parts of this one in line with them.
import { Idiomorph } from "./idiomorph-0.8.0.js";

const clock = new Intl.DateTimeFormat("en-GB", { dateStyle: "medium", timeStyle: "long" });

// Forms read the times that are typed into them in this zone.
document.cookie = `berth_zone=${clock.resolvedOptions().timeZone}; path=/; max-age=31536000; samesite=lax`;

// localise puts the server's times, which are in UTC, in the reader's zone. A relative one has the exact time as its title.
function localise(page) {
  for (const time of page.querySelectorAll("time[datetime]")) {
    time[time.title ? "title" : "textContent"] = clock.format(new Date(time.dateTime));
  }
  return page;
}

export function parse(html) {
  return localise(new DOMParser().parseFromString(html, "text/html"));
}

// What the reader has opened, typed, ticked or chosen is not the server's to say.
const readers = { open: "details", "aria-busy": "form", value: "input:not([type=hidden]), textarea", checked: "input", selected: "option" };

// An element marked data-keep, such as a secret that is shown once, outlasts updates that know nothing of it.
const kept = (node) => node.hasAttribute?.("data-keep");

const callbacks = {
  beforeNodeMorphed: (node, next) => !kept(node) && !node.isEqualNode(next),
  beforeNodeRemoved: (node) => !kept(node),
  beforeAttributeUpdated: (name, node) => !(name in readers && node.matches(readers[name])),
};

export function morph(node, next) {
  Idiomorph.morph(node, next, { callbacks });
}

localise(document);
