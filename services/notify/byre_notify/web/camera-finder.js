// From a search of the network, a brand or a whole address, to a camera's streams and login.
import { send } from "./api.js";
import { BRANDS, brandStreams } from "./camera-brands.js";
import { button, field, h, more, put, select, soft } from "./dom.js";
import { exactInput, form, secretInput } from "./forms.js";

const ONVIF = { name: "Ask the camera (ONVIF)", single: true, hint: "Add a port if ONVIF has its own, as in 192.168.1.20:8000." };
const WHOLE = { name: "Another brand: type its stream's address", single: true };
const ASKING = "Asking the camera for its streams…";

function loginInputs() {
  const [user, password] = [exactInput({ value: "admin" }), secretInput()];
  return {
    fields: [field("User", user), field("Password", password)],
    value: () => (password.value ? { username: user.value.trim(), password: password.value } : {}),
  };
}

/** Calls `choose({url, analysis_url, username, password}, suggestedName)`. It keeps its place, for a recorder's next channel. */
export function cameraFinder(barn, choose) {
  const element = h(".stack");
  const search = (step, body) => send("POST", `/config/barns/${barn.id}/camera-search/${step}`, body);
  const back = () => button("Choose another camera", () => put(element, start));

  async function askCamera(address, login) {
    const { items } = await search("channels", { address, ...login });
    const pick = ({ url, analysis_url }, name) => choose({ url, analysis_url, ...login }, name);
    if (items.length === 1) return put(element, start), pick(items[0]);
    put(element, h("section.card", {},
      h("h3", {}, `This recorder has ${items.length} cameras`),
      h(".pairs", {}, items.map((item) => button(`Channel ${item.number}`, () => pick(item, `Channel ${item.number}`))))), back());
  }

  function signInTo({ name, host, address }) {
    const login = loginInputs();
    put(element, h("section.card", {},
      h("h3", {}, name || "Camera"),
      soft(`At ${host}. Give the login of the camera itself, as on its own web page.`),
      form(login.fields, "Connect", () => askCamera(address, login.value()), { meanwhile: ASKING })), back());
  }

  function searchCard() {
    const found = h(".stack.outcome");
    const offer = (device) =>
      button([device.name || "Camera", h("span.soft", {}, device.host)], () => signInTo(device), "choice");
    async function look() {
      const { items } = await search("devices");
      if (put(found, items.map(offer)).hasChildNodes()) return;
      typed.open = true;
      throw new Error("No camera answered. Switch ONVIF on in the camera and search again, or type its address below.");
    }
    return h("section.card", {},
      h("h3", {}, "Find it on the network"),
      form(soft("Byre asks the farm's network which cameras and recorders are there."), "Search for cameras", look, { meanwhile: "Searching…" }),
      found);
  }

  function typedForm() {
    const brands = [!barn.remote && ONVIF, ...BRANDS, WHOLE].filter(Boolean);
    const [login, details] = [loginInputs(), h(".stack")];
    const host = exactInput({ required: true, placeholder: "192.168.1.20", inputmode: "url" });
    const channel = h("input", { type: "number", required: true, min: 1, max: 256, value: 1 });
    const url = exactInput({ required: true, placeholder: "rtsp://192.168.1.20/stream1", inputmode: "url" });
    const subUrl = exactInput({ inputmode: "url" });
    let brand;
    function show(chosen) {
      brand = chosen;
      put(details,
        brand.hint && soft(brand.hint),
        brand === WHOLE ? [field("Stream", url), field("Sub-stream, if it has one", subUrl)] : field("Address", host),
        !brand.single && field("Channel, if it is a recorder", channel));
    }
    function submit() {
      if (brand === ONVIF) return askCamera(host.value.trim(), login.value());
      const streams = brand === WHOLE
        ? { url: url.value.trim(), analysis_url: subUrl.value.trim() || null }
        : brandStreams(brand, host.value.trim(), channel.valueAsNumber);
      return choose({ ...streams, ...login.value() });
    }
    show(brands[0]);
    const choices = select(brands.map((each) => [each, each.name]), brand, show, "Brand");
    return form([field("Brand", choices), details, login.fields], "Continue", submit, { meanwhile: ASKING });
  }

  const typed = more("Or type its address", typedForm());
  const start = barn.remote
    ? h("section.card", {},
      soft(`${barn.name} has a box of its own, so Byre cannot search for its cameras or test them from here. `,
        "Once a camera is saved, the Cameras page shows whether that box can watch it."),
      typedForm())
    : [searchCard(), h("section.card.folded", {}, typed)];
  return put(element, start);
}
