// The cards that both Settings and the first-run guide show. Each is `async (page) => element or null`.
import { Forbidden } from "./api.js";
import { h, warning } from "./dom.js";
import { phonesCard } from "./phones.js";
import { autostartCard, backupsCard, heartbeatCard, versionsCard } from "./upkeep.js";

export const PHONE_CARDS = [phonesCard];
export const UPKEEP_CARDS = [autostartCard, heartbeatCard, backupsCard];
/** Only in Settings. */
export const SETTINGS_CARDS = [versionsCard];

const failure = (error) => (error instanceof Forbidden ? null : h("section.card", {}, warning(error.message)));

/** One card that fails leaves the others standing. One that is not for this token is left out. */
export const buildCards = (page, cards) =>
  Promise.all(cards.map((card) => card(page).catch(failure)));
