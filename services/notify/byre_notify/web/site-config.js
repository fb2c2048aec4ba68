// What the settings pages share: the config, changing it, and their frame.
import { replaceAddress } from "./address.js";
import { get, send, session } from "./api.js";
import { button, h, soft, toast, warning } from "./dom.js";
import { plainError } from "./errors.js";

export const readConfig = () => get("/config");

/** Other pages read the names of barns and cameras from `session.me`. */
export async function changeConfig(method, path, body) {
  const saved = await send(method, `/config${path}`, body);
  session.me = await get("/me");
  return saved;
}

/** Leaves out what is as the page found it, so that a save undoes nothing done on another device. */
export const edited = (found, wanted) =>
  Object.fromEntries(Object.entries(wanted).filter(([key, value]) => JSON.stringify(value) !== JSON.stringify(found[key])));

export function byId(items, id, what) {
  const found = items.find((item) => item.id === id);
  if (!found) throw new Error(`There is no such ${what}. It may have been removed.`);
  return found;
}

export const readOnlyNote = ({ read_only: why }) => why && warning(why);

export const settingsFrame = (title, ...contents) =>
  h(".stack.settings", {}, h("a.back", { href: "#/settings" }, "‹ Settings"), h("h1", {}, title), contents);

export async function backToSettings(page, done) {
  replaceAddress("#/settings");
  await page.refresh();
  scrollTo(0, 0);
  toast(done);
}

/** `consequence` follows the question that the user has to confirm. */
export const removeButton = (page, path, name, consequence) => button(`Remove ${name}`, async () => {
  if (!confirm(`Remove ${name}? ${consequence}`)) return;
  await changeConfig("DELETE", path);
  await backToSettings(page, `${name} is removed.`);
}, "no");

/** A link to one thing's own page. */
export const entry = (href, { name, problem }, detail) =>
  h("a.setting", { href }, h("span", {}, h("strong", {}, name), h("span.soft", {}, detail)), problem && warning(plainError(problem)));
