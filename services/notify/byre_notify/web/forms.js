// Forms that wait on a camera or a channel: they say that they are at work, and show a failure in place.
import { acting, h, put } from "./dom.js";

/** For addresses and logins, which a phone must neither correct nor capitalise. */
export const exactInput = (properties) =>
  h("input", { autocomplete: "off", autocapitalize: "none", autocorrect: "off", spellcheck: "false", ...properties });

/** A browser would otherwise fill in the token that it has saved for Byre. */
export const secretInput = (properties) => h("input", { type: "password", autocomplete: "new-password", ...properties });

export const nameInput = (value, placeholder) => h("input", { required: true, maxlength: 80, autocomplete: "off", value, placeholder });

export const alarm = (text) => h("p.warning", { role: "alert" }, text);
export const waiting = (text) => h("p.soft.waiting", { role: "status" }, text);
export const steps = (...items) => h("ol.steps", {}, items.map((item) => h("li", {}, item)));
export const outsideLink = (href, text) => h("a", { href, target: "_blank", rel: "noreferrer" }, text);

/** `meanwhile` is shown for as long as `submit` takes. */
export function form(fields, label, submit, { meanwhile, classes = "primary" } = {}) {
  const [go, outcome] = [h(`button.${classes}`, {}, label), h(".outcome")];
  const onsubmit = acting(async () => {
    go.disabled = true;
    put(outcome, meanwhile && waiting(meanwhile));
    try {
      await submit();
      put(outcome);
    } catch (error) {
      put(outcome, alarm(error.message)).scrollIntoView({ block: "nearest" });
    }
    go.disabled = false;
  });
  return h("form.stack", { onsubmit }, fields, go, outcome);
}

/** Its box is its `control`. */
export const checkbox = (text, checked) => h("label.check", {}, h("input", { type: "checkbox", checked }), text);
