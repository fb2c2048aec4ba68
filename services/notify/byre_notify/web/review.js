// One clip after another, with one tap or key for each.
import { address, backIfFrom, replaceAddress } from "./address.js";
import { Conflict, get, session } from "./api.js";
import { eventBadge, heatCard, mustNotBeBred } from "./cards.js";
import { isSettling, noticingConflicts, settling, undo, write } from "./changes.js";
import { acting, button, empty, h, hideToast, more, put, soft } from "./dom.js";
import { numberInput } from "./inputs.js";
import { Player } from "./player.js";
import { LISTS, Queue, listFilter } from "./queue.js";
import { whoIsShe } from "./suggestions.js";
import { capital, count, place, seen, when } from "./words.js";

const OTHER_ACTIONS = {
  walking: "Walking", running: "Running", jumping: "Jumping", standing: "Standing",
  lying_down: "Lying down", getting_up: "Getting up", tail_wagging: "Tail wagging",
  foot_stamping: "Foot stamping",
};

function answerText({ verdict, actual_action: action, cow }) {
  if (verdict === "wrong") return action ? `Wrong, it was ${OTHER_ACTIONS[action].toLowerCase()}` : "Wrong";
  return cow ? `Right, cow ${cow}` : "Right";
}

class Review {
  element = h(".stack.review");
  #page;
  #queue;
  #origin;
  /** The clip on show, with its player and its input. Null after the last. */
  #shown = null;
  /** The clip that follows, whose player is loading already. */
  #upcoming = null;
  #left = soft();
  /** Why the cow of the last answer must not be bred. */
  #hold = h("p.hold", { role: "alert", hidden: true });

  constructor(page, first) {
    const { heat, list } = page.query;
    const known = Object.hasOwn(LISTS, list) ? list : first.near_miss ? "near" : "mounts";
    this.#origin = heat ? { heat } : { list: known };
    this.#page = page;
    this.#queue = new Queue(heat ? { heat_id: heat, waiting: true } : listFilter(known), page.memory);
    page.memory.answers ??= [];
    page.signal.addEventListener("abort", () => this.#closePlayers());
    document.addEventListener("keydown", (key) => this.#pressed(key), { signal: page.signal });
    this.#show(first);
  }

  #closePlayers(except) {
    for (const clip of [this.#shown, this.#upcoming]) if (clip?.player !== except) clip?.player?.close();
    this.#shown = this.#upcoming = null;
  }

  /** With no event, shows the end. */
  #show(event, player) {
    this.#closePlayers(player);
    if (this.#page.signal.aborted) return player?.close();
    if (event) {
      const number = numberInput(this.#page, event.id, event.cow);
      this.#shown = { event, player: player ?? new Player(event), number };
      this.#queue.visit(event.id);
      replaceAddress(address(`review/${event.id}`, this.#origin));
      this.#loadUpcoming(this.#shown);
    }
    put(this.element, event ? this.#clip(this.#shown) : this.#end(), this.#bar());
    this.#shown?.player.play();
    this.#queue.count().then((left) => put(this.#left, this.#leftText(left)), () => put(this.#left));
    this.#warnOfHold();
    scrollTo(0, 0);
  }

  /** The next clip has taken her place, so this is said beside her answer. The end shows her whole heat. */
  async #warnOfHold() {
    const { answers } = this.#page.memory;
    const last = answers.at(-1);
    this.#hold.hidden = true;
    const heat = this.#shown && last?.heat && (await get(`/heats/${last.heat}`).catch(() => null));
    if (mustNotBeBred(heat) && last === answers.at(-1)) put(this.#hold, heat.hold_reason).hidden = false;
  }

  #leftText(left) {
    return ["right", "wrong"].includes(this.#origin.list) ? count(left, "clip") : `${left} left`;
  }

  async #loadUpcoming(shown) {
    const event = await this.#queue.after(shown.event).catch(() => null); // #next asks again
    if (event && shown === this.#shown) this.#upcoming = { event, player: new Player(event) };
  }

  async #next() {
    const { event, player } = this.#upcoming ?? { event: await this.#queue.after(this.#shown.event) };
    this.#show(event, player);
  }

  async #open(id) {
    this.#show(await get(`/events/${id}`));
  }

  async #answer(fields) {
    const { event, number } = this.#shown;
    const body = { ...fields, was: event.cow };
    const { saved, change } = await noticingConflicts(
      () => this.#open(event.id), () => write("PATCH", `/events/${event.id}`, { body }));
    number.forget();
    const heat = saved.verdict === "right" ? saved.heat_id : null;
    if (change) this.#page.memory.answers.push({ change, event: event.id, heat, text: answerText(saved) });
    await this.#next();
  }

  #right() {
    const { number } = this.#shown;
    return this.#answer({ verdict: "right", ...(number.edited && { cow: number.text || null }) });
  }

  async #undo() {
    const { answers } = this.#page.memory;
    const { change, event } = answers.at(-1);
    const refusal = await undo(change).then(() => null, (error) => error);
    if (refusal && !(refusal instanceof Conflict)) throw refusal;
    answers.pop();
    await this.#open(event);
    if (refusal) throw refusal;
  }

  /** Each step is taken alone, and the second half of a double tap never reaches the next clip. */
  #step(work) {
    return () => isSettling() || settling(() => (hideToast(), work()));
  }

  #pressed(key) {
    if (key.ctrlKey || key.metaKey || key.altKey || key.repeat) return;
    if (key.target.matches("input, select")) return key.key === "Escape" && key.target.blur();
    if (/^\d$/.test(key.key)) return this.#shown?.number.input.select();
    const name = key.key.length === 1 ? key.key.toUpperCase() : key.key;
    const control = this.element.querySelector(`[aria-keyshortcuts~="${CSS.escape(name)}"]`);
    if (!control) return;
    key.preventDefault();
    control.click();
  }

  #title(...words) {
    const { heat, list } = this.#origin;
    const href = heat ? address(`heats/${heat}`) : address("review", { list });
    const onclick = backIfFrom(this.#page, href, ...(heat ? [] : [address("review")]));
    return h(".row.entry.title", {},
      h("a.button", { href, onclick, "aria-label": heat ? "To the heat" : "To the list" }, "✕"),
      h("div", {}, words),
      h(".status", {}, this.#shown?.event.verdict && eventBadge(this.#shown.event), this.#left));
  }

  #clip({ event, player, number }) {
    const asks = session.mayEdit && event.verdict;
    const name = (cow) => this.#step(() => this.#answer({ verdict: "right", cow }))();
    const otherAction = ([actual_action, text]) =>
      button(text, this.#step(() => this.#answer({ verdict: "wrong", actual_action })), "small",
        { "aria-pressed": event.actual_action === actual_action });
    return [
      this.#title(
        h("h1", {}, capital(when(event.barn, event.started_at))),
        soft(`${place(event.barn, event.pen)} · ${seen(event)}`)),
      h(".columns", {},
        player.element,
        h(".stack", {},
          whoIsShe(player.ready, asks && name),
          // A phone's number pad may have no Enter key, and covers the answers below.
          asks && h("form.row.entry", { onsubmit: acting(this.#step(() => this.#right())) },
            number.input, number.keyboard, h("button", {}, "Save")),
          event.verdict !== "wrong" && cardOnceLoaded(heatOfMount(event, number.input)),
          asks && more("Not a mount, but something else?", h(".row", {}, Object.entries(OTHER_ACTIONS).map(otherAction))),
          soft(`Camera ${event.camera_name}`))),
    ];
  }

  #end() {
    const heats = new Set(this.#page.memory.answers.slice(-3).map(({ heat }) => heat).filter(Boolean));
    return [
      this.#title(h("h1", {}, "That was the last clip")),
      heats.size
        ? h(".cards", {}, [...heats].map((id) => cardOnceLoaded(get(`/heats/${id}`))))
        : empty("You have seen every clip in this list. Any that you skipped are still in it."),
      h("a.button.primary.big", { href: "#/" }, "Go to Today"),
    ];
  }

  #bar() {
    const event = this.#shown?.event;
    const [last, previous] = [this.#page.memory.answers.at(-1), this.#queue.before(event?.id)];
    const control = (text, keys, work, classes, properties) =>
      button([text, h("kbd", { "aria-hidden": true }, keys[0])], this.#step(work), classes,
        { "aria-keyshortcuts": keys.join(" "), ...properties });
    const pressed = (verdict) => ({ "aria-pressed": event.verdict === verdict });
    return h(".answers", {},
      last && h(".row.entry.last", {},
        h("p", { role: "status" }, `Last answer: ${last.text}`),
        last.heat && h("a", { href: `#/heats/${last.heat}` }, "Her heat")),
      this.#hold,
      h(".row.fill", {},
        control("Back", ["P", "ArrowLeft"], () => this.#open(previous), "", { disabled: !previous }),
        session.mayEdit && control("Undo", ["U"], () => this.#undo(), "", { disabled: !last }),
        control(event?.verdict === "unreviewed" ? "Skip" : "Next", ["S", "ArrowRight"], () => this.#next(), "",
          { disabled: !event })),
      session.mayEdit && h(".row.fill", {},
        control("Wrong", ["W"], () => this.#answer({ verdict: "wrong" }), "big.no",
          event?.verdict ? pressed("wrong") : { disabled: true }),
        control("Right", ["R"], () => this.#right(), "big.yes", event?.verdict ? pressed("right") : { disabled: true })));
  }
}

/** The mount is asked for again, since the last answer may have moved it. Its input says whose it is so far. */
async function heatOfMount({ id }, input) {
  const { heat_id: heatId } = await get(`/events/${id}`);
  const heat = heatId && (await get(`/heats/${heatId}`));
  if (heat?.cow) input.placeholder = `${heat.cow}, or another`;
  return heat;
}

/** A heat that has since been merged or emptied is left out. */
function cardOnceLoaded(coming) {
  const holder = h("div", { hidden: true });
  coming.then((heat) => heat && holder.replaceWith(heatCard(heat)), () => holder.remove());
  return holder;
}

export const reviewPage = async (page, id) => new Review(page, await get(`/events/${id}`)).element;
