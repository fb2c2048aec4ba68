// Signing in, the frame, and which page an address shows.
import { keepMemory, readAddress, recallMemory, replaceAddress } from "./address.js";
import { SignedOut, get, session } from "./api.js";
import { cameraList } from "./cameras.js";
import { cowPage } from "./cow.js";
import { cowList } from "./cows.js";
import { acting, button, empty, field, h, hideToast, put, select, soft, svg } from "./dom.js";
import { guidePage, needsGuide } from "./guide.js";
import { heatPage } from "./heat.js";
import { heatList } from "./heats.js";
import { importPage } from "./import.js";
import { pairingPage } from "./pairing.js";
import { penPage } from "./pens.js";
import { reviewList } from "./review-list.js";
import { reviewPage } from "./review.js";
import { settingsPage } from "./settings.js";
import { setupPage } from "./setup.js";
import { todayPage } from "./today.js";

// By section: its label, its icon, its page, and the page of one of its items.
const SECTIONS = {
  "": ["Today", "M4 11l8-7 8 7v9H4zM10 20v-6h4v6", todayPage],
  review: ["Review", "M4 5h16v14H4zM10 9l5 3-5 3z", reviewList, reviewPage],
  heats: ["Heats", "M4 6h16v14H4zM4 10h16M8 3v4M16 3v4", heatList, heatPage],
  cows: ["Cows", "M10 3h4v4l5 5v9H5v-9l5-5zM9 16h6", cowList,
    (page, id) => (id === "import" ? importPage(page) : cowPage(page, id))],
  pens: ["Pens", "M5 20v-7M12 20V5M19 20V10", penPage, penPage],
  cameras: ["Cameras", "M3 7h12v10H3zM15 11l6-3v8l-6-3", cameraList, setupPage],
};
// An administrator's pages, which are not in the bar of sections.
const SET_UP = { settings: settingsPage, guide: guidePage };
const GEAR = "M10 2h4l.6 3 2 1.2 2.9-1 2 3.5-2.3 2v2.6l2.3 2-2 3.5-2.9-1-2 1.2-.6 3h-4l-.6-3-2-1.2-2.9 1-2-3.5 2.3-2v-2.6l-2.3-2 2-3.5 2.9 1 2-1.2z"
  + "M12 9a3 3 0 100 6 3 3 0 000-6";
const [main, nav, account] = ["main", "nav", "#account"].map((name) => document.querySelector(name));
let showing = new AbortController();
let memory = {};

function signIn(token) {
  localStorage.setItem("byre.token", token.trim());
  session.me = null;
}

function signInPage(problem) {
  localStorage.removeItem("byre.token");
  nav.hidden = true;
  put(account);
  const input = h("input", { type: "password", required: true, autocomplete: "current-password" });
  const onsubmit = acting(() => (signIn(input.value.replace(/.*#token=/, "")), show()));
  return h("form.card.narrow", { onsubmit },
    h("h1", {}, "Sign in"),
    problem && h("p.warning", { role: "alert" }, problem),
    field("Token", input),
    h("button.primary", {}, "Sign in"),
    soft("On Byre's own computer, the command “byre link” prints it. A phone signs in by the QR code in Settings."));
}

function signOut() {
  if (!confirm("Sign out? You will need your token to sign in again.")) return;
  showing.abort();
  hideToast();
  put(main, signInPage());
}

const icon = (d) => svg("svg", { viewBox: "0 0 24 24", "aria-hidden": true }, svg("path", { d }));

function drawFrame(current) {
  nav.hidden = false;
  put(nav, Object.entries(SECTIONS).map(([name, [label, d]]) =>
    h("a", { href: `#/${name}`, "aria-current": name === current ? "page" : null }, icon(d), label)));
  const barns = [["", "All barns"], ...session.me.barns.map(({ id, name }) => [id, name])];
  const choose = (barn) => (localStorage.setItem("byre.barn", barn), show());
  put(account,
    barns.length > 2 && select(barns, session.barn, choose, "Barn"),
    session.isAdmin && h("a.button.gear", { href: "#/settings", "aria-label": "Settings", title: "Settings" }, icon(GEAR)),
    button("Sign out", signOut));
}

function paired(token) {
  signIn(token);
  location.replace("#/");
}

function pageOf(section, [id]) {
  if (Object.hasOwn(SET_UP, section)) {
    if (!session.isAdmin) throw new Error("Only an administrator can change the settings.");
    return SET_UP[section];
  }
  const [, , list, item] = Object.hasOwn(SECTIONS, section) ? SECTIONS[section] : SECTIONS[""];
  return id && item ? item : list;
}

async function build(signal) {
  if (location.hash.startsWith("#pair=")) return pairingPage(location.hash.slice("#pair=".length), paired);
  if (!session.token) return signInPage();
  try {
    if (!session.me) {
      session.me = await get("/me");
      if (!readAddress().section && needsGuide()) replaceAddress("#/guide");
    }
    const { section, ids, query } = readAddress();
    drawFrame(section);
    return await pageOf(section, ids)({ section, query, memory, signal, refresh: show }, ...ids);
  } catch (error) {
    if (error instanceof SignedOut) return signInPage(error.message);
    return h(".stack.narrow", {}, empty(error.message), button("Try again", show));
  }
}

/** Returns whether the page was shown, and not overtaken by another. */
async function show() {
  if (location.hash.startsWith("#token=")) {
    // This reads a link that was cut off in the middle of an escape, too.
    signIn(new URLSearchParams(location.hash.slice(1).replaceAll(/[+&]/g, encodeURIComponent)).get("token"));
    history.replaceState(history.state, "", "#/");
  }
  showing.abort();
  const { signal } = (showing = new AbortController());
  const page = await build(signal);
  if (!signal.aborted) put(main, page);
  return !signal.aborted;
}

async function arrive(move) {
  hideToast();
  memory = recallMemory(move?.oldURL);
  if (await show()) scrollTo(0, memory.scrollY ?? 0);
}

history.scrollRestoration = "manual"; // the browser would scroll before the page is built
addEventListener("hashchange", arrive);
document.addEventListener("visibilitychange", keepMemory); // the last that a phone says before it drops a page
arrive();
