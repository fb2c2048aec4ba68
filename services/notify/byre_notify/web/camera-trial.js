// A camera's picture, or why it gives none, with the mends that one tap can make.
import { send } from "./api.js";
import { button, h, put, showBlob, soft, warning } from "./dom.js";
import { plainError } from "./errors.js";
import { alarm, waiting } from "./forms.js";

const describe = ({ width, height, fps }) => `${width}×${height} at ${Math.round(fps)} frames a second`;

function picture(jpeg) {
  const image = h("img.preview.trial", { alt: "What the camera sees" });
  showBlob(image, new Blob([Uint8Array.from(atob(jpeg), (byte) => byte.charCodeAt())], { type: "image/jpeg" }));
  return image;
}

/**
 * Tries `draft`, which holds a camera's fields, and changes it as the user accepts each mend.
 * `done(works)` is called after each try, and `done(null)` when one starts. `typed()` gives the fields that may change between tries.
 */
export function cameraTrial(barn, draft, done, typed = () => ({})) {
  const element = h(".stack");
  const mend = (text, change, classes) => button(text, () => (Object.assign(draft, change), run()), classes);

  const failed = ({ problem, certificate }) => [
    alarm(plainError(problem)),
    certificate && [
      soft("Cameras sign their own certificates. If this is your camera, Byre will accept this one and no other:"),
      h("pre", {}, certificate.toUpperCase().match(/../g).join(" ")),
      mend("Trust this certificate", { certificate }, "primary"),
    ],
    !certificate && mend("Try again", {}),
  ];

  const working = ({ jpeg, stream, sub_stream: sub, sub_stream_problem: subProblem, rotate, advice }) => [
    picture(jpeg),
    soft(`It sends ${describe(stream)}`, sub ? `, and a sub-stream of ${describe(sub)}.` : "."),
    subProblem && [
      alarm(`Its sub-stream does not work. ${plainError(subProblem)}`),
      mend("Use the main stream alone", { analysis_url: null }, "primary"),
    ],
    advice.map((text) => warning(text)),
    rotate === null
      ? mend("Turn the picture", { rotate: ((draft.rotate ?? 0) + 90) % 360 }, "small")
      : [warning("The picture does not look upright, which hides mounts."), mend("Turn it upright", { rotate }, "primary")],
  ];

  async function run() {
    put(element, waiting("Trying the camera. This takes about ten seconds…"));
    done(null);
    const asked = send("POST", `/config/barns/${barn}/camera-search/trial`, { ...typed(), ...draft });
    const trial = await asked.catch((error) => ({ problem: error.message }));
    put(element, trial.problem ? failed(trial) : working(trial));
    done(!trial.problem && !trial.sub_stream_problem);
  }
  run();
  return element;
}
