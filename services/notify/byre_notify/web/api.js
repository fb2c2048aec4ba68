// The API, and who is signed in.
import { h } from "./dom.js";

export const session = {
  me: null,
  get token() { return localStorage.getItem("byre.token"); },
  /** The barn chosen in the header, or "" for all. */
  get barn() {
    const chosen = localStorage.getItem("byre.barn");
    return this.me.barns.some((barn) => barn.id === chosen) ? chosen : "";
  },
  get mayEdit() { return this.me.role !== "viewer"; },
};

export class SignedOut extends Error {}

async function request(method, path, { query = {}, body } = {}) {
  const given = Object.entries(query).filter(([, value]) => value != null && value !== "");
  const headers = { Authorization: `Bearer ${session.token}`, "Content-Type": "application/json" };
  const url = `api/v1${path}?${new URLSearchParams(given)}`;
  const answer = await fetch(url, { method, headers, body: JSON.stringify(body) }).catch(() => {
    throw new Error("Byre cannot be reached. Check the connection and try again.");
  });
  if (answer.ok) return answer;
  const { detail } = await answer.json().catch(() => ({ detail: `error ${answer.status}` }));
  throw new (answer.status === 401 ? SignedOut : Error)(detail[0].toUpperCase() + detail.slice(1));
}

export const get = async (path, query) => (await request("GET", path, { query })).json();
export const blob = async (path, body) => (await request(body ? "POST" : "GET", path, { body })).blob();

export async function send(method, path, body) {
  const answer = await request(method, path, { body });
  return answer.status === 204 ? null : answer.json();
}

export async function download(path, query, name = path.split("/").pop()) {
  const href = URL.createObjectURL(await (await request("GET", path, { query })).blob());
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** A signed link as seen from this page, since a proxy may hide the server's own address. */
export const local = (url) => url.slice(url.indexOf("api/v1/events/"));
