// A pen's lying time and activity, by the hour or by the day.
import { get, session } from "./api.js";
import { button, empty, h, percent, put, select, soft, tabs } from "./dom.js";
import { setFilter } from "./lists.js";
import { HOUR, day, inBarn, isoDay, lasting, penChoice, time, weekday, when } from "./words.js";

const hourOfDay = (barn, { start }) => Number.parseInt(time(barn, start));

/** A phone has room for about two dozen bars. `barOf` says which hours share one, on the barn's clock. */
const PERIODS = {
  day: {
    label: "Day", hours: 24, unit: "an hour",
    barOf: (_barn, hour) => hour.start,
    title: (barn, bar) => when(barn, bar.start),
    tick: (barn, bar) => hourOfDay(barn, bar) % 6 === 0 && time(barn, bar.start),
  },
  days: {
    label: "3 days", hours: 72, unit: "three hours",
    barOf: (barn, hour) => `${isoDay(barn, hour.start)} ${Math.floor(hourOfDay(barn, hour) / 3)}`,
    title: (barn, bar) => `${when(barn, bar.start)} to ${time(barn, bar.end)}`,
    tick: (barn, bar) => hourOfDay(barn, bar) === 0 && weekday(barn, bar.start),
  },
  week: {
    label: "Week", hours: 168, unit: "a day", most: 7, showsValues: true,
    barOf: (barn, hour) => isoDay(barn, hour.start),
    title: (barn, bar) => day(barn, bar.start),
    tick: (barn, bar) => weekday(barn, bar.start),
  },
};
const MEASURES = [
  { title: "Time spent lying", kind: "rest", measure: "lying_share",
    withheld: "No figure. Lying time needs a camera that looks straight down and is set up as overhead, with at least three cows in view.",
    topFor: () => 1, text: (share) => `${Math.round(share * 100)}%` },
  { title: "Walked per cow and hour", kind: "walking", measure: "metres_per_cow_hour",
    topFor: (most) => Math.ceil(Math.max(most, 1) / 20) * 20, text: (metres) => `${Math.round(metres)} m` },
];
let chosenPeriod = "day";

const sum = (hours, of) => hours.reduce((total, hour) => total + of(hour), 0);

/** Each hour counts by the cows seen in it. Null if no hour has the measure. */
function mean(hours, measure) {
  const seen = hours.filter((hour) => hour[measure] !== null);
  const weight = (hour) => hour.watched_s * hour.animals;
  return seen.length ? sum(seen, (hour) => hour[measure] * weight(hour)) / sum(seen, weight) : null;
}

function barsOf(barn, hours, { barOf, most = Infinity }) {
  return [...Map.groupBy(hours, (hour) => barOf(barn, hour)).values()].slice(-most).map((some) => {
    const watchedS = sum(some, (hour) => hour.watched_s);
    return {
      hours: some,
      start: some[0].start,
      end: Date.parse(some.at(-1).start) + HOUR,
      watchedS,
      state: !watchedS ? "unwatched" : watchedS < 1800 * some.length ? "partly" : "",
      animals: sum(some, (hour) => hour.watched_s * hour.animals) / watchedS,
    };
  });
}

function readingOf(bar, value, text) {
  const watched = `${lasting(bar.watchedS * 1000)} watched`;
  if (!bar.watchedS) return "not watched";
  return value === null ? `no figure, ${Math.round(bar.animals)} in view, ${watched}` : `${text(value)}, ${Math.round(bar.animals)} in view, ${watched}`;
}

function chart({ title, measure, topFor, text, kind, withheld }, barn, bars, period) {
  const values = bars.map((bar) => mean(bar.hours, measure));
  const [top, overall] = [topFor(Math.max(...values)), mean(bars.flatMap((bar) => bar.hours), measure)];
  const whyNone = bars.some((bar) => bar.animals > 0) ? withheld : "No cows were followed in this time.";
  const reading = soft(overall === null ? whyNone : `Each bar is ${period.unit}. Tap one to read it.`);
  const columns = bars.map((bar, index) => {
    const value = values[index];
    const words = `${period.title(barn, bar)}: ${readingOf(bar, value, text)}`;
    return h(`.hour.${bar.state}`, { title: words, onpointerenter: () => put(reading, words) },
      value !== null && h("div", { style: { height: percent(value / top) } }, period.showsValues && h("b", {}, text(value).replace(/ m$/, ""))));
  });
  return h(`figure.card.${kind}.${period.showsValues ? "with-values" : ""}`, { "aria-label": title },
    h(".row.spread", {}, h("h3", {}, title), overall !== null && soft(`${text(overall)} on average`)),
    h(".plot", {},
      h(".scale", {}, [top, top / 2, 0].map((value) => h("span", {}, text(value)))),
      h(".bars", {}, columns),
      h(".ticks", {}, bars.map((bar) => h("span", {}, period.tick(barn, bar))))),
    reading);
}

/** Back and forth by a whole period. With no `until` in the address, the page ends now. */
function stepButtons(page, barn, until, { hours }) {
  const goTo = (end) => () => setFilter(page, { until: end < Date.now() - HOUR ? new Date(end).toISOString() : null });
  return h(".row.entry", { style: { alignItems: "center" } },
    button("Earlier", goTo(until - hours * HOUR), "small"),
    page.query.until && [soft(`Up to ${when(barn, until)}`), button("Later", goTo(until + hours * HOUR), "small")]);
}

export async function penPage(page, ...asked) {
  const { items } = await get("/pens", { barn: session.barn });
  const pens = items.map((pen) => [`${pen.barn}/${pen.id}`, inBarn(pen.barn, penChoice(pen))]);
  if (!pens.length) return empty("No camera is set up.");
  const [chosen] = pens.find(([key]) => key === asked.join("/")) ?? pens[0];
  const [barn, pen] = chosen.split("/");
  const period = PERIODS[chosenPeriod];
  const until = Math.min(Date.parse(page.query.until) || Infinity, Date.now());
  const since = new Date(until - (period.hours - 1) * HOUR).toISOString();
  const { items: hours } = await get("/budgets", { barn, pen, since, until: page.query.until && new Date(until).toISOString() });
  const bars = barsOf(barn, hours, period);
  const labels = Object.fromEntries(Object.entries(PERIODS).map(([key, { label }]) => [key, label]));
  return h(".stack", {},
    h("h1", {}, "Pens"),
    h(".tabs", {}, select(pens, chosen, (key) => (location.hash = `#/pens/${key}`), "Pen")),
    tabs(labels, chosenPeriod, (key) => ((chosenPeriod = key), page.refresh())),
    stepButtons(page, barn, until, period),
    MEASURES.map((measure) => chart(measure, barn, bars, period)),
    h(".row.soft", {}, h("span.swatch.unwatched"), "Not watched. Pale bars: watched for under half the time."));
}
