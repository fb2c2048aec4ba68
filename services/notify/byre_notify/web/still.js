// A camera's latest picture.
import { request } from "./api.js";
import { h, put, showBlob, soft } from "./dom.js";
import { when } from "./words.js";

/** Its `version` differs whenever the picture does. */
export async function fetchStill(barn, camera) {
  const answer = await request("GET", `/cameras/${barn}/${camera}/still`);
  const caption = `Picture of ${when(barn, answer.headers.get("Last-Modified"))}`;
  return { picture: await answer.blob(), version: answer.headers.get("ETag"), caption };
}

/** Shows the picture and its time once `update` is called, or else why there is none. */
export function stillFigure(barn, camera) {
  const [element, image] = [h("figure.still"), h("img", { alt: "The camera's picture" })];
  let shown;
  async function update() {
    try {
      const { picture, version, caption } = await fetchStill(barn, camera);
      if (version !== shown) await showBlob(image, picture);
      shown = version;
      put(element, image, h("figcaption", {}, caption));
    } catch (error) {
      if (!shown) put(element, soft(error.message));
    }
  }
  return { element, update };
}
