// Each camera's state, and how much of the last day it watched.
import { get, session } from "./api.js";
import { badge, empty, h, put, soft } from "./dom.js";
import { inBarn, penName, when } from "./words.js";

async function showCoverage(holder, { barn, id }) {
  const { watched_share, stretches } = await get(`/cameras/${barn}/${id}/coverage`);
  const parts = stretches.map(({ start, end, state }) => h(`.${state}`, {
    title: `${state}: ${when(barn, start)} to ${when(barn, end)}`,
    style: { flexGrow: Date.parse(end) - Date.parse(start) },
  }));
  put(holder, h(".track.coverage", {}, parts), soft(`Watched ${Math.round(watched_share * 100)}% of the last 24 hours`));
}

export async function cameraList({ signal }) {
  const { items } = await get("/cameras", { barn: session.barn });
  const well = (camera) => camera.state === "watching";
  // With hundreds of cameras, only those in view ask for their coverage.
  const cameraOf = new Map();
  const inView = new IntersectionObserver((entries) => {
    for (const { target } of entries.filter((entry) => entry.isIntersecting)) {
      inView.unobserve(target);
      showCoverage(target, cameraOf.get(target)).catch((error) => put(target, soft(error.message)));
    }
  });
  signal.addEventListener("abort", () => inView.disconnect());
  const cards = items.sort((a, b) => well(a) - well(b)).map((camera) => {
    const coverage = h(".stack", {}, h(".track"), soft("…"));
    cameraOf.set(coverage, camera);
    inView.observe(coverage);
    return h("section.card", {},
      h(".row.spread", {}, h("h3", {}, inBarn(camera.barn, camera.name)), badge(camera.state)),
      !well(camera) && camera.detail && h("p.warning", {}, camera.detail),
      soft(`Pens: ${camera.pens.map((pen) => penName(camera.barn, pen)).join(", ")}`),
      coverage,
      session.mayEdit && h("a.button", { href: `#/cameras/${camera.barn}/${camera.id}` }, "Set up"));
  });
  return h(".stack", {},
    h("h1", {}, "Cameras"),
    cards.length ? h(".cards", {}, cards) : empty("Add a camera to byre.yaml, and it appears here."));
}
