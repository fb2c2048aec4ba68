// Adding, renaming and removing a barn.
import { field, h, soft } from "./dom.js";
import { checkbox, form, nameInput } from "./forms.js";
import { backToSettings, byId, changeConfig, edited, readConfig, readOnlyNote, removeButton, settingsFrame } from "./site-config.js";
import { count } from "./words.js";

export const deviceZone = () => Intl.DateTimeFormat().resolvedOptions().timeZone;

export function barnInputs(name, timezone) {
  const names = [...new Set([timezone, "UTC", ...Intl.supportedValuesOf("timeZone")])].sort();
  const option = (value) => h("option", { value, selected: value === timezone }, value.replaceAll("_", " "));
  const [named, zone] = [nameInput(name, "Home farm"), h("select", {}, names.map(option))];
  return {
    fields: [field("Name of the barn", named), field("Time zone", zone)],
    value: () => ({ name: named.value, timezone: zone.value }),
  };
}

export async function barnPage(page, id) {
  const config = await readConfig();
  const barn = id && byId(config.barns, id, "barn");
  const title = barn ? barn.name : "Add a barn";
  if (config.read_only) return settingsFrame(title, readOnlyNote(config));
  const inputs = barnInputs(barn?.name, barn?.timezone ?? deviceZone());
  const remote = checkbox("It is at another site, and has a box of its own", barn?.remote);
  async function save() {
    const [method, path] = barn ? ["PATCH", `/barns/${id}`] : ["POST", "/barns"];
    const saved = await changeConfig(method, path, edited(barn ?? {}, { ...inputs.value(), remote: remote.control.checked }));
    await backToSettings(page, `${saved.name} is saved.`);
  }
  return settingsFrame(title,
    h("section.card", {}, form([inputs.fields, remote], "Save", save)),
    barn && [
      soft(`A new name keeps its history. Its id, for commands and programs, is ${id}.`),
      barn.remote && [soft("Its box needs a token, which this command makes:"), h("pre", {}, `byre token create ${id}-box --role relay --barn ${id}`)],
      removeButton(page, `/barns/${id}`, barn.name, `Byre stops watching its ${count(barn.cameras.length, "camera")}.`),
    ]);
}
