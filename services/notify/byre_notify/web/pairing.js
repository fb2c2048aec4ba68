// What a phone shows when it has scanned its QR code.
import { send } from "./api.js";
import { acting, field, h, soft } from "./dom.js";

/** The code is spent only at a tap, so a scanner's own preview does not use it up. */
export function pairingPage(code, signedIn) {
  const input = h("input", { required: true, maxlength: 80, placeholder: "Mary's phone" });
  const onsubmit = acting(async () => signedIn((await send("POST", "/pairings/redeem", { code, name: input.value })).token));
  return h("form.card.narrow", { onsubmit },
    h("h1", {}, "Sign in this phone"),
    field("Whose phone is this?", input),
    h("button.primary", {}, "Sign in"),
    soft("It stays signed in. Bookmark the next page to find it again."));
}
