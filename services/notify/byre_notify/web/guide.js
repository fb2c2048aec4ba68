// The first run: from no camera to alerts on a phone. Each step saves as it goes, and can be left out.
import { session } from "./api.js";
import { barnInputs, deviceZone } from "./barn-settings.js";
import { cameraAdder, cameraEntry } from "./camera-settings.js";
import { h, soft, warning } from "./dom.js";
import { form } from "./forms.js";
import { PHONE_CARDS, UPKEEP_CARDS, buildCards } from "./plugged-cards.js";
import { recipientAdder, recipientEntry } from "./recipient-settings.js";
import { changeConfig, readConfig, readOnlyNote } from "./site-config.js";

export const needsGuide = () => session.isAdmin && session.me.barns.every((barn) => !Object.keys(barn.camera_names).length);

const onward = (href, text = "Next") => h("a.button.primary", { href }, text);

function barnStep({ barns: [barn] }, next) {
  // A barn that has not been named yet has the computer's zone, which is often UTC.
  const inputs = barn && barn.name !== barn.id ? barnInputs(barn.name, barn.timezone) : barnInputs("", deviceZone());
  async function save() {
    await (barn ? changeConfig("PATCH", `/barns/${barn.id}`, inputs.value()) : changeConfig("POST", "/barns", inputs.value()));
    location.hash = next;
  }
  return [
    h("p", {}, "Byre watches your cattle, and tells you when one is in heat. Setting it up takes about five minutes."),
    h("section.card", {}, form([inputs.fields, soft("Alerts give their times in this zone.")], "Next", save)),
  ];
}

/** A step that has been done before lists what it has, and can be passed. */
const soFar = (entries, next) => entries.length > 0 && h("section.card", {}, h("h3", {}, "Added so far"), entries, onward(next));

const cameraStep = ({ barns: [barn] }, next, page) => [soFar(barn.cameras.map(cameraEntry), next), cameraAdder(page, barn, onward(next))];

const alertsStep = ({ recipients }, next) => [soFar(recipients.map(recipientEntry), next), recipientAdder(onward(next))];

const phoneStep = async (_, next, page) => [
  h("p", {}, "Alerts reach your phone without this step. It lets the phone open these pages too, on the farm's network."),
  await buildCards(page, PHONE_CARDS),
  onward(next),
];

async function lastStep({ barns, recipients }, _, page) {
  const missing = (text, step, mend) => warning(text, " ", h("a", { href: `#/guide/${step}` }, mend));
  const hasCamera = barns.some((barn) => barn.cameras.length);
  return [
    !hasCamera && missing("There is no camera yet.", "camera", "Add one"),
    recipients.every((person) => person.needs_chat) && missing("Nobody is told of a heat yet.", "alerts", "Set up alerts"),
    h("p", {}, "Byre misses some mounts and raises some false alerts, so keep watching by eye until it has proved itself. ",
      "The gear at the top leads to all of these settings."),
    await buildCards(page, UPKEEP_CARDS),
    hasCamera && onward("#/cameras", "Finish"),
  ];
}

const STEPS = {
  barn: ["Welcome to Byre", barnStep],
  camera: ["Add a camera", cameraStep],
  alerts: ["Who is told?", alertsStep],
  phone: ["Byre on your phone", phoneStep],
  done: ["Keep it running", lastStep],
};

export async function guidePage(page, asked) {
  const config = await readConfig();
  if (config.read_only) return h(".stack.settings", {}, h("h1", {}, "Welcome to Byre"), readOnlyNote(config));
  const names = Object.keys(STEPS);
  const at = config.barns.length ? Math.max(names.indexOf(asked), 0) : 0;
  const [title, build] = STEPS[names[at]];
  const [previous, next] = [at - 1, at + 1].map((index) => names[index] && `#/guide/${names[index]}`);
  return h(".stack.settings", {},
    h(".row.spread", {},
      soft(`Step ${at + 1} of ${names.length}`),
      h(".row", {}, previous && h("a.back", { href: previous }, "Back"), previous && next && h("a.back", { href: next }, "Skip"))),
    h(".track", {}, h(".part", { style: { width: `${((at + 1) / names.length) * 100}%` } })),
    h("h1", {}, title),
    await build(config, next, page));
}
