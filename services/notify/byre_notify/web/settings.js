// Barns, cameras, recipients and upkeep, for an administrator.
import { session } from "./api.js";
import { barnPage } from "./barn-settings.js";
import { addCameraPage, cameraEntry, cameraPage } from "./camera-settings.js";
import { h, soft, warning } from "./dom.js";
import { PHONE_CARDS, SETTINGS_CARDS, UPKEEP_CARDS, buildCards } from "./plugged-cards.js";
import { addRecipientPage, recipientEntry, recipientPage } from "./recipient-settings.js";
import { readConfig, readOnlyNote } from "./site-config.js";

async function overview(page) {
  const cards = buildCards(page, [...PHONE_CARDS, ...UPKEEP_CARDS, ...SETTINGS_CARDS]);
  const config = await readConfig();
  const link = (path, text, classes = "") => !config.read_only && h(`a.button.${classes}`, { href: `#/settings/${path}` }, text);
  const barnCard = (barn) => h("section.card", { "aria-label": barn.name },
    h(".row.entry.spread", {}, h("h3", {}, barn.name), link(`barn/${barn.id}`, "Change", "small")),
    soft(barn.timezone.replaceAll("_", " "), barn.remote && " · has a box of its own"),
    barn.cameras.map(cameraEntry),
    link(`camera?barn=${barn.id}`, "Add a camera"));
  return h(".stack.settings", {},
    h("h1", {}, "Settings"),
    readOnlyNote(config),
    h("h2", {}, "Barns and cameras"),
    config.barns.filter(({ id }) => !session.barn || id === session.barn).map(barnCard),
    link("barn", "Add a barn"),
    h("h2", {}, "Who is told"),
    h("section.card", {},
      !config.recipients.length && warning("Nobody is told of a heat."),
      config.recipients.map(recipientEntry),
      link("recipient", "Add a person")),
    h("h2", {}, "This computer"),
    await cards);
}

export function settingsPage(page, kind, ...ids) {
  if (kind === "barn") return barnPage(page, ...ids);
  if (kind === "camera") return ids.length ? cameraPage(page, ...ids) : addCameraPage(page);
  if (kind === "recipient") return ids.length ? recipientPage(page, ...ids) : addRecipientPage();
  return overview(page);
}
