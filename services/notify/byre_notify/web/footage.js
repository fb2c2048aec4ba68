// What `byre import` has brought in, also of cameras that Byre does not watch.
import { address } from "./address.js";
import { get, session } from "./api.js";
import { h, soft } from "./dom.js";
import { cameraPlace, lasting, penName, when } from "./words.js";

const footageCard = ({ barn, camera, pen, start, end, watched_s: watchedS }) =>
  h("section.card", {},
    h("h3", {}, cameraPlace(barn, camera)),
    h("p", {}, `${lasting(watchedS * 1000)} of video, from ${when(barn, start)} to ${when(barn, end)}`),
    soft(`Pen: ${penName(barn, pen)}`),
    h(".row.fill", {},
      h("a.button", { href: address("heats", { pen }) }, "Heats"),
      h("a.button", { href: address(`pens/${barn}/${pen}`, { until: end }) }, "Time budgets")));

export async function footageSection() {
  const { items } = await get("/footage", { barn: session.barn });
  return items.length > 0 && h("section.stack", { "aria-label": "Imported recordings" },
    h("h2", {}, "Imported recordings"),
    h(".cards", {}, items.map(footageCard)));
}
