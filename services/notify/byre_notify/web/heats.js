// All heats, with filters that the exports share.
import { get, session } from "./api.js";
import { heatCard } from "./cards.js";
import { STATES, h, select } from "./dom.js";
import { heatExports } from "./exports.js";
import { pagedCards, searchForm, setFilter } from "./lists.js";
import { DAY, penChoice } from "./words.js";

const HEAT_STATES = ["suspected", "in_heat", "inseminated", "rejected"];
const PERIODS = [["", "Any time"], ["7", "7 days"], ["30", "30 days"], ["365", "A year"]];

export async function heatList(page) {
  const { cow, pen = "", state = "", days = "" } = page.query;
  const since = Number(days) > 0 ? new Date(Date.now() - days * DAY).toISOString() : null;
  const filter = { barn: session.barn, cow, pen, state, since };
  const { items } = await get("/pens", { barn: session.barn });
  const pens = [...Map.groupBy(items, ({ id }) => id)].map(([id, [first]]) => [id, penChoice(first)]);
  const choice = (name, label, choices, chosen) =>
    select(choices, chosen, (value) => setFilter(page, { [name]: value }), label);
  const none = cow || pen || state || days ? "No heat matches." : "No heats yet.";
  return h(".stack", {},
    h("h1", {}, "Heats"),
    searchForm(page, "cow", "Cow's number"),
    h(".row.fill.tabs", {},
      choice("state", "State", [["", "Any state"], ...HEAT_STATES.map((name) => [name, STATES[name]])], state),
      pens.length > 1 && choice("pen", "Pen", [["", "Any pen"], ...pens], pen),
      choice("days", "Period", PERIODS, days)),
    heatExports("Export these heats", filter, { checks: !state }),
    await pagedCards(page, "/heats", filter, (heat) => heatCard(heat), none));
}
