// Each way to be told: the steps to take, the fields to fill, and the address that they make.
import { field, h, more, soft } from "./dom.js";
import { checkbox, exactInput, outsideLink, secretInput, steps } from "./forms.js";

/** An empty field is left out of the request. */
const typed = (input) => input.value.trim() || undefined;

export const MAY_ANSWER = "May confirm mounts and name cows in the chat";

function telegram() {
  const token = exactInput({ required: true, placeholder: "123456789:AAH…" });
  const answers = checkbox(MAY_ANSWER, true);
  return {
    fields: [
      steps(
        ["In Telegram, open ", outsideLink("https://t.me/BotFather", "@BotFather"), ", send /newbot, and answer its two questions."],
        "Copy the token that it gives you, and paste it here. Several people can share one bot."),
      field("Bot token", token),
      answers,
    ],
    preferences: () => ({ answers: answers.control.checked }),
    value() {
      const [found] = token.value.match(/\d+:[\w-]+/) ?? [];
      if (!found) throw new Error("That is not a bot token. It is a number, a colon and about 35 letters.");
      return { telegram: { token: found } };
    },
  };
}

function ntfy() {
  const secret = Array.from(crypto.getRandomValues(new Uint8Array(16)), (byte) => "abcdefghjkmnpqrstuvwxyz23456789"[byte % 31]);
  const topic = exactInput({ required: true, pattern: String.raw`[\w\-]{1,64}`, value: `byre-${secret.join("")}` });
  const [server, token] = [exactInput({ placeholder: "https://ntfy.example.org", inputmode: "url" }), secretInput()];
  return {
    fields: [
      steps(
        ["Install the free ", outsideLink("https://ntfy.sh", "ntfy"), " app on the phone."],
        "In the app, tap + and subscribe to this topic. Whoever knows it can see your alerts, so keep it to yourself."),
      field("Topic", topic),
      more("I have my own ntfy server", field("Server", server), field("Access token, if it needs one", token)),
    ],
    reminder: () => soft("If nothing came, check that the app is subscribed to ", h("strong", {}, topic.value), ". Byre will not show this topic again."),
    value: () => ({ ntfy: { topic: topic.value, server: typed(server), token: typed(token) } }),
  };
}

function email() {
  const [to, from] = [exactInput({ type: "email", required: true }), exactInput({ required: true, inputmode: "email" })];
  const password = secretInput({ required: true });
  const server = exactInput({ placeholder: "smtp.example.org", inputmode: "url" });
  const port = h("input", { type: "number", min: 1, max: 65535, placeholder: "587" });
  return {
    fields: [
      field("Send alerts to", to),
      soft("Byre sends them from a mail account of yours. Gmail and Yahoo need an app password, ",
        "which you make in the account's security settings."),
      field("Send them from", from),
      field("That account's password", password),
      field("Its outgoing server, unless it is Gmail or Yahoo", server),
      field("Port", port),
    ],
    value: () => ({ email: { to: to.value, username: typed(from), password: password.value, server: typed(server), port: port.valueAsNumber || undefined } }),
  };
}

function anyUrl() {
  const url = exactInput({ required: true, placeholder: "pover://USER@TOKEN", inputmode: "url" });
  return {
    fields: [
      soft("Byre reaches SMS, Pushover, Signal and many others through Apprise. ",
        outsideLink("https://github.com/caronc/apprise#supported-notifications", "Its list"), " shows how to write each address."),
      field("Apprise URL", url),
    ],
    value: () => ({ notify: url.value.trim() }),
  };
}

/** Each makes `{fields, value}` and any `preferences` and `reminder`, where `value()` gives a recipient's address or throws. */
export const CHANNELS = { Telegram: telegram, ntfy, Email: email, Other: anyUrl };
