// A page that is left open keeps up with the barn, and says so when it cannot.
import { session } from "./api.js";
import { h, put } from "./dom.js";
import { when } from "./words.js";

const REFRESH_MS = 10_000;

/** Runs `load` again and again while the page is looked at. Gives a warning that shows while that fails. */
export function keepFresh({ signal }, load) {
  const stale = h("p.warning", { role: "alert", hidden: true });
  let loadedAt = Date.now();
  async function reload() {
    if (document.hidden) return;
    try {
      await load();
      [loadedAt, stale.hidden] = [Date.now(), true];
    } catch (error) {
      const barn = session.barn || session.me?.barns[0]?.id;
      if (!signal.aborted) put(stale, `Not updated since ${when(barn, loadedAt)}. ${error.message}`).hidden = false;
    }
  }
  if (signal.aborted) return stale;
  const timer = setInterval(reload, REFRESH_MS);
  signal.addEventListener("abort", () => clearInterval(timer));
  document.addEventListener("visibilitychange", reload, { signal });
  return stale;
}
