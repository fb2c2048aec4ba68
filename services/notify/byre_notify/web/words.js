// Times on the barn's own clock, and other small phrases.
import { session } from "./api.js";

export const HOUR = 3_600_000;
export const DAY = 24 * HOUR;

const DATE = { day: "numeric", month: "short", year: "numeric" };
const NEAR_DAYS = { 1: "yesterday", 0: "today", "-1": "tomorrow" };

const formats = new Map();
const barnOf = (barn) => session.me.barns.find(({ id }) => id === barn);

function formatter(barn, options, locale) {
  const timeZone = barnOf(barn)?.timezone ?? "UTC";
  const key = JSON.stringify([timeZone, options, locale]);
  if (!formats.has(key)) {
    formats.set(key, new Intl.DateTimeFormat(locale, { timeZone, hourCycle: "h23", ...options }));
  }
  return formats.get(key);
}

const format = (barn, moment, options) => formatter(barn, options).format(new Date(moment));

export const time = (barn, moment) => format(barn, moment, { hour: "2-digit", minute: "2-digit" });
export const weekday = (barn, moment) => format(barn, moment, { weekday: "short" });
export const date = (barn, moment) => format(barn, moment, DATE);
export const day = (barn, moment) => format(barn, moment, { weekday: "short", ...DATE });

/** What the barn's clock shows at that moment, as 2026-03-14T07:12: the form that inputs use. */
export function wallClock(barn, moment) {
  const digits = { year: "numeric", month: "2-digit", day: "2-digit", hour: "2-digit", minute: "2-digit" };
  const parts = formatter(barn, digits, "en").formatToParts(new Date(moment));
  const { year, month, day, hour, minute } = Object.fromEntries(parts.map(({ type, value }) => [type, value]));
  return `${year.padStart(4, "0")}-${month}-${day}T${hour}:${minute}`;
}

/** The moment at which the barn's clock shows that. A second step allows for a change of the clocks. */
export function fromWallClock(barn, text) {
  const asUtc = (shown) => Date.parse(`${shown}Z`);
  const closer = (guess) => guess + asUtc(text) - asUtc(wallClock(barn, guess));
  return new Date(closer(closer(asUtc(text)))).toISOString();
}

export const isoDay = (barn, moment) => wallClock(barn, moment).split("T")[0];
const daysSince = (barn, moment) => (Date.parse(isoDay(barn, Date.now())) - Date.parse(isoDay(barn, moment))) / DAY;

/** A day, and how long ago it was. */
export function dayAgo(barn, moment) {
  const days = daysSince(barn, moment);
  return NEAR_DAYS[days] ?? `${count(days, "day")} ago, ${date(barn, moment)}`;
}

export function when(barn, moment) {
  return `${NEAR_DAYS[daysSince(barn, moment)] ?? day(barn, moment)} ${time(barn, moment)}`;
}

export function lasting(ms) {
  const minutes = Math.max(Math.round(ms / 60_000), 1);
  const hours = Math.floor(minutes / 60);
  return [hours && `${hours} h`, minutes % 60 && `${minutes % 60} min`].filter(Boolean).join(" ");
}

export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);
export const count = (n, noun) => `${n} ${noun}${n === 1 ? "" : "s"}`;
export const cowName = (number, name) => `Cow ${number}${name ? ` · ${name}` : ""}`;
export const heatName = (heat) => (heat.cow ? cowName(heat.cow, heat.cow_name) : "Cow not named yet");

// An id stands for whatever has no name, or is no longer in the config.
const nameIn = (names = {}, id) => (Object.hasOwn(names, id) ? names[id] : id);
export const barnName = (barn) => barnOf(barn)?.name ?? barn;
export const penName = (barn, pen) => nameIn(barnOf(barn)?.pen_names, pen);
export const cameraName = (barn, camera) => nameIn(barnOf(barn)?.camera_names, camera);
export const penChoice = ({ name, watched }) => (watched ? name : `${name} (earlier)`);
export const inBarn = (barn, text) => [session.me.barns.length > 1 && barnName(barn), text].filter(Boolean).join(" · ");
export const place = (barn, pen) => inBarn(barn, penName(barn, pen));
export const cameraPlace = (barn, camera) => inBarn(barn, cameraName(barn, camera));

/** What was seen. A confidence only ranks events, so it is not shown as a chance. */
export function seen({ action, near_miss: doubtful, stood, started_at: start, ended_at: end }) {
  const seconds = Math.max(Math.round((Date.parse(end) - Date.parse(start)) / 1000), 1);
  const what = action === "mounting" ? (doubtful ? "unclear movement" : "mount") : action.replace("_", " ");
  const underneath = doubtful || stood === null ? "" : stood ? ", she stood" : ", she walked off";
  return `${what} of ${seconds} s${underneath}`;
}
