// Whether a camera with no pens drawn sees the same pen as another. If so, they make one heat of a mount.
import { get, send, session } from "./api.js";
import { button, field, h, put, select, soft, toast } from "./dom.js";
import { stillFigure } from "./still.js";
import { cameraName, inBarn, penName } from "./words.js";

async function answer({ barn, camera }, pen) {
  await send("PUT", `/cameras/${barn}/${camera}/pen`, { pen });
  session.me = await get("/me");
  toast(pen === camera ? "Saved. It has a pen of its own." : "Saved. A mount that both see counts once.");
}

function namedStill(barn, camera) {
  const still = stillFigure(barn, camera);
  still.update();
  return { element: h(".stack", {}, h("strong", {}, cameraName(barn, camera)), still.element), update: still.update };
}

function questionCard(question, then) {
  const { barn, camera, choices } = question;
  const card = h("section.card.same-pen");
  const stills = new Map();
  const stillOf = (id) => stills.get(id) ?? stills.set(id, namedStill(barn, id)).get(id);
  const say = (pen) => () => answer(question, pen).then(then);
  function draw(index) {
    const { pen, camera: other } = choices[index];
    return put(card,
      h("h3", {}, "Do these cameras see the same pen?"),
      soft(inBarn(barn, "If they do, a mount that both see gives one heat and one alert.")),
      h(".pairs", {}, stillOf(camera).element, stillOf(other).element),
      choices.length > 1 && field("Compare with the pen",
        select(choices.map((choice, n) => [n, penName(barn, choice.pen)]), index, draw, "Compare with the pen")),
      h(".row.fill", {},
        button(choices.length > 1 ? "None of these" : "Different pens", say(camera), "small"),
        button("The same pen", say(pen), "small.yes")));
  }
  const updateStills = () => stills.forEach((still) => still.update());
  return { element: draw(0), updateStills };
}

/** One question at a time, hidden when there is none. Its `update` looks for new ones. */
export async function samePenCards(afterAnswer = () => {}) {
  const element = h(".stack", { hidden: true });
  let [drawn, card] = [];
  async function update() {
    if (!session.mayEdit) return;
    const [question] = (await get("/pens/questions", { barn: session.barn })).items;
    if (JSON.stringify(question) === drawn) return card?.updateStills();
    if (question) session.me = await get("/me"); // the camera may be new
    [drawn, card] = [JSON.stringify(question), question && questionCard(question, () => update().then(afterAnswer))];
    put(element, card?.element).hidden = !card;
  }
  await update();
  return Object.assign(element, { update });
}

/** For changing the answer later. Null where the barn has no other pen. */
export function wholePictureField(cameras, camera) {
  const { barn, pens: [pen] } = cameras.find(({ id }) => id === camera);
  const others = [...new Set(cameras.flatMap(({ pens }) => pens))].filter((other) => other !== camera);
  const choices = [[camera, "A pen of its own"], ...others.map((other) => [other, `The pen ${penName(barn, other)}`])];
  const choose = (chosen) => answer({ barn, camera }, chosen).catch((error) => toast(error.message, { stays: true, problem: true }));
  return others.length ? field("The whole picture shows", select(choices, pen, choose)) : null;
}
