// Adding, testing, changing and removing a camera.
import { session } from "./api.js";
import { cameraFinder } from "./camera-finder.js";
import { cameraTrial } from "./camera-trial.js";
import { button, field, h, more, put, soft, warning } from "./dom.js";
import { plainError } from "./errors.js";
import { exactInput, form, nameInput, secretInput } from "./forms.js";
import { keepFresh } from "./fresh.js";
import { samePenCards } from "./same-pen.js";
import { backToSettings, byId, changeConfig, edited, entry, readConfig, readOnlyNote, removeButton, settingsFrame } from "./site-config.js";

const hostOf = (camera) => (camera.is_file ? "A video file" : URL.parse(camera.url)?.hostname ?? "No address");

export const cameraEntry = (camera) => entry(`#/settings/camera/${camera.barn}/${camera.id}`, camera, hostOf(camera));

/** A camera that fails its trial can still be saved, since it may only be switched off. */
function reflectTrial(saveForm, label) {
  const go = saveForm.querySelector(":scope > button");
  return (works) => {
    go.disabled = works === null;
    go.classList.toggle("primary", works !== false);
    go.textContent = works === false ? `${label} anyway` : label;
  };
}

/** Finds, tries, names and saves cameras, one after another. `onward` is the link that follows each. */
export function cameraAdder(page, barn, onward) {
  const element = h(".stack");
  let samePen;
  const show = (...contents) => (put(element, contents), scrollTo(0, 0));
  const finder = cameraFinder(barn, review);
  const another = (text) => button(text, () => show(finder));

  function review(draft, suggestedName) {
    const name = nameInput(suggestedName, "Heifer pen");
    const save = async () => added(await changeConfig("POST", `/barns/${barn.id}/cameras`, { ...draft, name: name.value }));
    const saveForm = form(field("Name of the camera", name), "Save camera", save);
    const twin = barn.cameras.find((camera) => camera.url === draft.url);
    show(
      h("section.card", {},
        twin && warning(`${twin.name} already has this address.`),
        !barn.remote && cameraTrial(barn.id, draft, reflectTrial(saveForm, "Save camera")),
        saveForm),
      another("Go back"));
  }

  async function added(camera) {
    barn.cameras.push(camera);
    samePen = await samePenCards();
    show(
      h("section.card", {}, h("h3", {}, `${camera.name} is added`), soft("Byre starts on it now. The Cameras page shows whether it is being watched.")),
      samePen, onward, another("Add another camera"));
  }
  // A new camera's first picture comes some seconds after it is saved.
  return [keepFresh(page, () => samePen?.update()), put(element, finder)];
}

export async function addCameraPage(page) {
  const config = await readConfig();
  const { barns } = config;
  const barn = barns.find(({ id }) => id === (page.query.barn ?? session.barn)) ?? (barns.length === 1 && barns[0]);
  if (config.read_only) return settingsFrame("Add a camera", readOnlyNote(config));
  if (barn) {
    const title = barns.length > 1 ? `Add a camera to ${barn.name}` : "Add a camera";
    return settingsFrame(title, cameraAdder(page, barn, h("a.button.primary", { href: "#/cameras" }, "Done")));
  }
  return settingsFrame("Add a camera",
    soft("Which barn is it in?"),
    barns.map(({ id, name }) => h("a.button", { href: `#/settings/camera?barn=${id}` }, name)),
    h("a.button", { href: "#/settings/barn" }, "A new barn"));
}

/** `changes()` holds only what has been edited, so the stored password stays unless a new one is typed. */
function connectionInputs(camera) {
  const inputs = {
    url: exactInput({ value: camera.url, inputmode: "url" }),
    analysis_url: exactInput({ value: camera.analysis_url, inputmode: "url" }),
    username: exactInput({ value: camera.username }),
    password: secretInput({ placeholder: camera.has_password && "Unchanged" }),
  };
  const isEdited = ([, input]) => input.value !== input.defaultValue;
  return {
    fields: [
      field("Stream", inputs.url), field("Sub-stream", inputs.analysis_url), field("User", inputs.username), field("Password", inputs.password),
      camera.has_password && soft("If the camera has a new address, type its password again."),
    ],
    changes: () => Object.fromEntries(Object.entries(inputs).filter(isEdited).map(([key, input]) => [key, input.value])),
    dropSubStream: () => (inputs.analysis_url.value = ""),
  };
}

export async function cameraPage(page, barnId, id) {
  const config = await readConfig();
  const barn = byId(config.barns, barnId, "barn");
  const camera = byId(barn.cameras, id, "camera");
  const path = `/barns/${barnId}/cameras/${id}`;
  const [name, connection, trial] = [nameInput(camera.name), connectionInputs(camera), h(".stack.outcome")];
  const accepted = { rotate: camera.rotate };
  const turned = soft("Save to keep the picture turned, and then draw its pens again.");

  function test() {
    put(trial, cameraTrial(barnId, accepted, showAccepted, () => ({ camera: id, ...connection.changes() })), turned);
  }
  function showAccepted() {
    if (accepted.analysis_url === null) connection.dropSubStream();
    delete accepted.analysis_url; // the form now says so
    turned.hidden = accepted.rotate === camera.rotate || Boolean(config.read_only);
  }
  async function save() {
    const saved = await changeConfig("PATCH", path, { ...edited(camera, { name: name.value, ...accepted }), ...connection.changes() });
    await backToSettings(page, `${saved.name} is saved.`);
  }
  const testing = barn.remote
    ? soft(`${barn.name} has a box of its own, so Byre cannot test this camera from here. The Cameras page shows what that box reports.`)
    : !camera.is_file && [button("Test the camera", test), trial];
  return settingsFrame(camera.name,
    camera.problem && warning(plainError(camera.problem)),
    readOnlyNote(config),
    h("section.card", {}, config.read_only
      ? [soft(hostOf(camera)), testing]
      : form([field("Name of the camera", name), !camera.is_file && more("Address and login", connection.fields), testing], "Save", save)),
    h("a.button", { href: `#/cameras/${barnId}/${id}` }, "Draw its pens"),
    !config.read_only && removeButton(page, path, camera.name, "Byre stops watching it. Its heats and clips are kept."));
}
