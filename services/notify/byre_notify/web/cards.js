// The cards that several pages show.
import { address } from "./address.js";
import { local } from "./api.js";
import { badge, h, percent, soft, warning } from "./dom.js";
import { HOUR, capital, count, cowName, day, dayAgo, heatName, lasting, place, seen, when } from "./words.js";

/** Its cow is pregnant, has just calved or is marked so, and not merely served already. */
export const mustNotBeBred = (heat) => Boolean(heat?.hold) && heat.hold !== "inseminated";

/** What to do about a heat. A cow with a `hold` is never given a time to inseminate. */
export function advice(heat, now = Date.now()) {
  const { barn, insemination_window: window } = heat;
  if (heat.state === "rejected") {
    return [h("p", {}, heat.decision === "rejected" ? "You said that she was not in heat." : "Its mounts were all marked wrong.")];
  }
  if (heat.inseminated_at) return [h("p", {}, `Inseminated ${when(barn, heat.inseminated_at)}`)];
  if (heat.hold) return [h(mustNotBeBred(heat) ? "p.hold" : "p", {}, heat.hold_reason)];
  const [first, start, end] = [heat.first_mount_at, window.start, window.end].map(Date.parse);
  if (now > end) return [h("p", {}, `Her window closed ${when(barn, end)}`)];
  const at = (moment) => (moment - first) / (end + HOUR - first);
  return [
    now < start
      ? h("p.lead", {}, `Inseminate in ${lasting(start - now)}`)
      : h("p.lead.now", {}, `Inseminate now: ${lasting(end - now)} left`),
    h(".track", {},
      h(".part", { style: { left: percent(at(start)), right: percent(1 - at(end)) } }),
      h(".cursor", { style: { left: percent(at(now)) } })),
    h("p", {}, `${capital(when(barn, start))} to ${when(barn, end)}`),
    !heat.cow && h("p", {}, "Give her number first, in case she must not be bred."),
    heat.uncertain && warning("The pen was unwatched before this, so her heat may be older."),
  ];
}

export function heatOrigin({ barn, pen, mounts, imported, by_hand: byHand, first_mount_at: start }) {
  const origin = mounts ? `${count(mounts, "mount")} from` : byHand ? "entered by hand for" : "seen";
  return [place(barn, pen), `${origin} ${when(barn, start)}`, imported && "imported"].filter(Boolean).join(" · ");
}

/** The whole card is a link, apart from any buttons at its foot. */
export const linkCard = (classes, href, contents, ...buttons) =>
  h(`section.card.linked.${classes}`, {},
    h("a.stack", { href }, contents),
    buttons.some(Boolean) && h(".row.fill", {}, buttons));

export const titleRow = (title, state) => h(".row.spread", {}, h("h3", {}, title), state && badge(state));

export const heatCard = (heat, now, ...buttons) =>
  linkCard(heat.state, `#/heats/${heat.id}`, [
    titleRow(heatName(heat), heat.state),
    advice(heat, now),
    soft(heatOrigin(heat)),
    heat.note && h("p.note", {}, heat.note),
  ], ...buttons);

export const returnText = ({ barn, expected_return: { start, end } }) =>
  `Watch her from ${day(barn, start)} to ${day(barn, end)}`;

/** The latest thing that is known of her since she calved. */
export function latestNews({ barn, status, calved_at, last_heat_at, inseminated_at, checked_at }) {
  const finding = status === "pregnant" ? "Recorded as pregnant" : "Recorded as not pregnant";
  const known = { Calved: calved_at, "In heat": last_heat_at, Inseminated: inseminated_at, [finding]: checked_at };
  const dated = Object.entries(known).filter(([, at]) => at);
  const [what, at] = dated.sort(([, a], [, b]) => Date.parse(a) - Date.parse(b)).at(-1) ?? [];
  return at && status !== "gone" && `${what} ${dayAgo(barn, at)}`;
}

export const cowCard = (cow, text, ...buttons) =>
  linkCard("", `#/cows/${cow.id}`, [
    titleRow(cowName(cow.number, cow.name), cow.status),
    soft([place(cow.barn, cow.pen), text].filter(Boolean).join(" · ")),
  ], ...buttons);

export const eventBadge = (event) =>
  badge(event.near_miss && event.verdict === "unreviewed" ? "near_miss" : event.verdict);

export function eventSummary(event) {
  const ready = event.clip?.state === "ready";
  return [
    ready ? h("img", { src: local(event.snapshot_url), alt: "", loading: "lazy" }) : h(".blank"),
    h("div", {},
      h(".row.spread", {}, h("h3", {}, capital(when(event.barn, event.started_at))), eventBadge(event)),
      soft(`${place(event.barn, event.pen)} · ${seen(event)}`, event.cow && ` · cow ${event.cow}`, event.imported && " · imported")),
  ];
}

/** `queue` says which clips follow it in review: `{ list }` or `{ heat }`. */
export const eventCard = (event, queue) =>
  h("a.card.thumbnail", { href: address(`review/${event.id}`, queue) }, eventSummary(event));
