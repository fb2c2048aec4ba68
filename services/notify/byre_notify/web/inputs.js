// Inputs whose typing outlives a redraw, a conflict and a look at another page.
import { session } from "./api.js";
import { button, field, h } from "./dom.js";
import { barnName, fromWallClock, isoDay, wallClock } from "./words.js";

const LETTERS = "byre.letters";
const EARLIEST_DAY = "2000-01-01";

/** Keeps what is typed into an input in the page's memory, until `forget` is called. */
export function drafted({ memory }, key, input) {
  const drafts = (memory.drafts ??= {});
  input.value = drafts[key] ?? input.value;
  input.addEventListener("input", () => (drafts[key] = input.value));
  return {
    input,
    get text() { return input.value.trim(); },
    get edited() { return this.text !== input.defaultValue.trim(); },
    forget: () => delete drafts[key],
  };
}

/** A phone shows its large number pad for it. `keyboard` switches to letters, and the device remembers. */
export function numberInput(page, key, value, label = "Cow underneath") {
  const input = h("input", {
    value, maxlength: 64, autocomplete: "off", enterkeyhint: "done", placeholder: "Her number", "aria-label": label,
  });
  const keyboard = button("", () => {
    localStorage.setItem(LETTERS, localStorage.getItem(LETTERS) ? "" : "yes");
    showKeyboard();
    input.blur();
    input.focus();
  }, "small.keyboard", { "aria-label": "Switch between digits and letters" });
  function showKeyboard() {
    [input.inputMode, keyboard.textContent] = localStorage.getItem(LETTERS) ? ["text", "123"] : ["numeric", "ABC"];
  }
  showKeyboard();
  return Object.assign(drafted(page, key, input), { keyboard });
}

/** A past time on the barn's clock, at first `stored` or the present. Left at the present, it gives the moment of saving. */
export function timeInput(barn, stored) {
  const value = wallClock(barn, stored ?? Date.now());
  const input = h("input", { type: "datetime-local", required: true, value, min: `${EARLIEST_DAY}T00:00` });
  const untouched = () => stored ?? new Date().toISOString();
  return { input, moment: () => (input.value === value ? untouched() : fromWallClock(barn, input.value)) };
}

/** A past day, at first today. An earlier day is stored as its noon. */
export function dayInput(barn) {
  const today = isoDay(barn, Date.now());
  const input = h("input", { type: "date", required: true, value: today, min: EARLIEST_DAY, max: today });
  const moment = () => (input.value === today ? new Date().toISOString() : fromWallClock(barn, `${input.value}T12:00`));
  return { input, moment };
}

/** Asks only where the pages show several barns, and then has no default. */
export function barnInput() {
  const ids = session.barns.map(({ id }) => id);
  const input = h("select", { required: true }, h("option"), ids.map((id) => h("option", { value: id }, barnName(id))));
  return ids.length > 1 ? { field: field("Which barn", input), value: () => input.value } : { value: () => ids[0] };
}
