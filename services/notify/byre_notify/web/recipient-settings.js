// Adding, testing, changing and removing the people who are told.
import { send } from "./api.js";
import { button, field, h, more, put, soft, tabs, warning } from "./dom.js";
import { plainError } from "./errors.js";
import { alarm, checkbox, form, nameInput, waiting } from "./forms.js";
import { CHANNELS, MAY_ANSWER } from "./recipient-channels.js";
import { backToSettings, byId, changeConfig, edited, entry, readConfig, readOnlyNote, removeButton, settingsFrame } from "./site-config.js";

const SENDING = "Sending a test message…";
const NO_CHAT = "gets no alerts until the chat is connected";
const arrived = () => h("p.good", {}, "The test message was sent. Check that it has arrived.");
const notSent = (text) => `The test message was not sent. ${plainError(text)}`;

export const recipientEntry = (person) =>
  entry(`#/settings/recipient/${person.id}`, { ...person, problem: person.problem ?? (person.needs_chat && NO_CHAT) }, person.service);

/** `run()` sends a saved recipient a test, or shows how to connect a Telegram chat. */
function savedTest(person) {
  const element = h(".stack.outcome");
  const connect = ({ code, link }) => [
    warning(`${person.name} ${NO_CHAT}.`),
    h("p", {}, "In Telegram, find ", h("strong", {}, link ? `@${new URL(link).pathname.slice(1)}` : "your bot"),
      " and send it this message, from the phone or the group that is to get the alerts:"),
    h("pre", {}, `/start ${code}`),
    link && h("a.button", { href: link, target: "_blank", rel: "noreferrer" }, "Do that in Telegram on this device"),
    button("I have done that", run, "primary"),
  ];
  async function run() {
    put(element, waiting(SENDING));
    const outcome = await send("POST", `/config/recipients/${person.id}/test`).catch((error) => ({ text: error.message }));
    put(element, outcome.code ? connect(outcome) : outcome.ok ? arrived() : alarm(notSent(outcome.text)));
    element.scrollIntoView({ block: "nearest" });
  }
  return { element, run };
}

function addressInputs() {
  const element = h(".stack");
  const made = {};
  let chosen;
  function choose(name) {
    chosen = made[name] ??= CHANNELS[name]();
    put(element, tabs(Object.fromEntries(Object.keys(CHANNELS).map((key) => [key, key])), name, choose), chosen.fields);
  }
  choose("Telegram");
  return {
    element,
    value: () => chosen.value(),
    preferences: () => chosen.preferences?.() ?? { answers: false },
    reminder: () => chosen.reminder?.(),
  };
}

/** Throws unless a message gets through, or only a Telegram chat is missing. */
async function tryAddress(address) {
  const outcome = await send("POST", "/config/recipients/test", address);
  if (!outcome.ok && !outcome.needs_chat) throw new Error(notSent(outcome.text));
}

/** Tests and saves recipients, one after another. `onward` is the link that follows each. */
export function recipientAdder(onward) {
  const element = h(".stack");
  function ask() {
    const [name, address] = [nameInput("", "Mary"), addressInputs()];
    async function save() {
      const typed = address.value();
      await tryAddress(typed);
      added(await changeConfig("POST", "/recipients", { name: name.value, ...typed, ...address.preferences() }), address.reminder());
    }
    const fields = [field("Name of the person", name), address.element];
    return put(element, h("section.card", {}, form(fields, "Send a test and save", save, { meanwhile: SENDING })));
  }
  function added(person, reminder) {
    const test = savedTest(person);
    const again = !person.needs_chat && button("Send another test", test.run, "small");
    const card = h("section.card", {}, h("h3", {}, `${person.name} is added`), test.element, reminder, again);
    put(element, card, onward, button("Add another person", ask));
    scrollTo(0, 0);
    if (person.needs_chat) test.run();
    else put(test.element, arrived());
  }
  return ask();
}

export async function addRecipientPage() {
  const onward = h("a.button", { href: "#/settings" }, "Done");
  return settingsFrame("Add a person to tell", readOnlyNote(await readConfig()) || recipientAdder(onward));
}

function preferenceInputs(person, barns) {
  const clock = (value) => h("input", { type: "time", value: value?.slice(0, 5) });
  const [start, end] = [clock(person.quiet_hours?.start), clock(person.quiet_hours?.end)];
  const onCall = checkbox("Tell this person even in quiet hours", person.on_call);
  const answers = checkbox(MAY_ANSWER, person.answers);
  const inBarns = barns.map(({ id, name }) => [id, checkbox(name, !person.barns.length || person.barns.includes(id))]);
  function chosenBarns() {
    const ids = inBarns.filter(([, box]) => box.control.checked).map(([id]) => id);
    if (!ids.length) throw new Error("Choose at least one barn.");
    return ids.length === barns.length ? [] : ids;
  }
  const barnsEdited = () => inBarns.some(([, { control }]) => control.checked !== control.defaultChecked);
  return {
    fields: [
      (barns.length > 1 || person.barns.length > 0) && more("Barns", inBarns.map(([, box]) => box)),
      person.channel !== "webhook" && [
        h(".pairs", {}, field("Quiet from", start), field("Quiet until", end)),
        soft("What happens in quiet hours comes as one summary at their end."),
        onCall,
      ],
      person.channel === "telegram" && answers,
    ],
    value() {
      if (Boolean(start.value) !== Boolean(end.value)) throw new Error("Give both ends of the quiet hours, or neither.");
      return {
        quiet_hours: start.value ? { start: start.value, end: end.value } : null,
        on_call: onCall.control.checked,
        answers: answers.control.checked,
        ...(barnsEdited() && { barns: chosenBarns() }),
      };
    },
  };
}

export async function recipientPage(page, id) {
  const config = await readConfig();
  const person = byId(config.recipients, id, "recipient");
  const path = `/recipients/${id}`;
  const [name, preferences, address] = [nameInput(person.name), preferenceInputs(person, config.barns), addressInputs()];
  const test = savedTest(person);
  async function save(change) {
    const saved = await changeConfig("PATCH", path, change);
    await backToSettings(page, `${saved.name} is saved.`);
  }
  async function readdress() {
    const typed = address.value();
    await tryAddress(typed);
    await save({ ...typed, ...address.preferences() });
  }
  const editing = () => [
    h("section.card", {}, form([field("Name of the person", name), preferences.fields], "Save", () => save(edited(person, { name: name.value, ...preferences.value() })))),
    h("section.card.folded", {}, more("Send the alerts somewhere else", form(address.element, "Send a test and save", readdress, { meanwhile: SENDING }))),
    removeButton(page, path, person.name, "No more alerts will be sent there."),
  ];
  return settingsFrame(person.name,
    person.problem && warning(plainError(person.problem)),
    h("section.card", {},
      h("h3", {}, person.service),
      button(person.needs_chat ? "Connect the chat" : "Send a test", test.run, person.needs_chat ? "primary" : ""),
      test.element),
    readOnlyNote(config) || editing());
}
