// The API, and who is signed in.
import { queryText } from "./address.js";
import { h } from "./dom.js";
import { plainError } from "./errors.js";

export const session = {
  me: null,
  get token() { return localStorage.getItem("byre.token"); },
  /** The barn chosen in the header, or "" for all. */
  get barn() {
    const chosen = localStorage.getItem("byre.barn");
    return this.me.barns.some((barn) => barn.id === chosen) ? chosen : "";
  },
  /** The barns that the pages show. */
  get barns() { return this.me.barns.filter(({ id }) => !this.barn || id === this.barn); },
  get isAdmin() { return this.me.role === "admin"; },
  get mayEdit() { return this.me.role !== "viewer"; },
};

export class SignedOut extends Error {}
/** Someone else has changed it since it was shown. */
export class Conflict extends Error {}
export class Forbidden extends Error {}

const FAILURES = { 401: SignedOut, 403: Forbidden, 409: Conflict, 412: Conflict };
const PATIENCE_MS = 60_000;
/** What a header can carry. Any other token would look like a lost connection. */
const SENDABLE = /^[\x20-\x7e\xa0-\xff]{1,1000}$/;

/** A body is sent as JSON, unless it is a Blob. */
export async function request(method, path, { query = {}, body, headers } = {}) {
  if (!SENDABLE.test(session.token)) throw new SignedOut("That token is not valid. Copy all of it, and nothing else.");
  const isFile = body instanceof Blob;
  const answer = await fetch(`api/v1${path}${queryText(query)}`, {
    method,
    headers: { Authorization: `Bearer ${session.token}`, "Content-Type": isFile ? body.type : "application/json", ...headers },
    body: isFile ? body : JSON.stringify(body),
    signal: method === "GET" ? null : AbortSignal.timeout(PATIENCE_MS),
  }).catch(() => {
    throw new Error("Byre cannot be reached. Check the connection and try again.");
  });
  if (answer.ok) return answer;
  const { detail } = await answer.json().catch(() => ({ detail: `Byre answered with error ${answer.status}` }));
  throw new (FAILURES[answer.status] ?? Error)(plainError(detail));
}

export const get = async (path, query) => (await request("GET", path, { query })).json();
export const blob = async (path, body) => (await request(body ? "POST" : "GET", path, { body })).blob();

export async function send(method, path, body) {
  const answer = await request(method, path, { body });
  return answer.status === 204 ? null : answer.json();
}

/** Saves a file, and returns the answer's headers. */
export async function download(path, query, name = path.split("/").pop()) {
  const answer = await request("GET", path, { query });
  const href = URL.createObjectURL(await answer.blob());
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
  return answer.headers;
}

/** A signed link as seen from this page, since a proxy may hide the server's own address. */
export const local = (url) => url.slice(url.indexOf("api/v1/"));
