/** The ways that a shader gets into the page: an example, files, pasted text, or a link. */
import { parseJson } from "../../../src/formats/json.js";
import { LIMITS } from "../../../src/limits.js";
import examples from "../../examples/compiled.json" with { type: "json" };
import type { Session } from "../protocol.js";
import { messageOf } from "./dom.js";

/** A session without the choices that outlive a shader. */
export type Source = Omit<Session, "structurizer">;

const LINK_PREFIX = "#v1=";
const STRUCTURIZERS: readonly unknown[] = ["auto", "goto", "dispatch"];

const fromBase64 = (text: string): Uint8Array<ArrayBuffer> =>
  Uint8Array.from(atob(text), (character) => character.charCodeAt(0));
const toBase64 = (bytes: Uint8Array): string => btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
const isObject = (value: unknown): value is Record<string, unknown> =>
  typeof value === "object" && value !== null && !Array.isArray(value);

export const EXAMPLES = examples.map(({ name, title, code, state }) => ({
  title,
  source: { name, code: fromBase64(code), state },
}));

async function bytesIn(file: File): Promise<Uint8Array> {
  if (file.size > LIMITS.fileBytes) throw new Error(`${file.name}: the file exceeds ${LIMITS.fileBytes >> 20} MiB`);
  return new Uint8Array(await file.arrayBuffer());
}

async function stateIn(file: File): Promise<Session["state"]> {
  try {
    const state = parseJson(await bytesIn(file));
    if (isObject(state)) return state;
  } catch (error) {
    throw new Error(`${file.name}: ${messageOf(error)}`);
  }
  throw new Error(`${file.name}: a state is a JSON object`);
}

/** A shader, perhaps with its state and its PS5 header. Either of those alone goes with the current shader. */
export async function fromFiles(files: readonly File[], current: Source): Promise<Source> {
  const state = files.find(({ name }) => /\.json$/i.test(name));
  const header = files.find(({ name }) => /\.header$/i.test(name));
  const [code, ...others] = files.filter((file) => file !== state && file !== header);
  if (others.length > 0)
    throw new Error("Open one shader at a time, with its .state.json or .header file if it has one.");
  return {
    ...(code === undefined ? current : { name: code.name, code: await bytesIn(code), state: {} }),
    ...(state && { state: await stateIn(state) }),
    ...(header && { header: await bytesIn(header) }),
  };
}

export function fromText(text: string): Source {
  return { name: "pasted", code: new TextEncoder().encode(text), state: {} };
}

/** Through the browser's own compression. A link is someone else's data, so its output is bounded. */
async function through(stream: GenericTransformStream, bytes: Uint8Array<ArrayBuffer>): Promise<Uint8Array> {
  let length = 0;
  const bounded = new TransformStream<Uint8Array, Uint8Array>({
    transform(chunk, output) {
      length += chunk.length;
      if (length > LIMITS.fileBytes) output.error(new Error("it is too large"));
      else output.enqueue(chunk);
    },
  });
  return new Uint8Array(
    await new Response(new Blob([bytes]).stream().pipeThrough(stream).pipeThrough(bounded)).arrayBuffer(),
  );
}

/** The whole session as the fragment of a URL, which browsers never send. */
export async function toLink({ code, header, ...rest }: Session): Promise<string> {
  const json = JSON.stringify({ ...rest, code: toBase64(code), header: header && toBase64(header) });
  const packed = await through(new CompressionStream("deflate"), new TextEncoder().encode(json));
  return LINK_PREFIX + toBase64(packed).replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
}

export function isLink(fragment: string): boolean {
  return fragment.startsWith(LINK_PREFIX);
}

export async function fromLink(fragment: string): Promise<Session> {
  try {
    const packed = fromBase64(fragment.slice(LINK_PREFIX.length).replaceAll("-", "+").replaceAll("_", "/"));
    const { name, code, header, state, entry, structurizer } = JSON.parse(
      new TextDecoder().decode(await through(new DecompressionStream("deflate"), packed)),
    );
    if (
      typeof name === "string" &&
      typeof code === "string" &&
      isObject(state) &&
      STRUCTURIZERS.includes(structurizer)
    ) {
      const optional = {
        header: typeof header === "string" ? fromBase64(header) : undefined,
        entry: typeof entry === "string" ? entry : undefined,
      };
      return { name, code: fromBase64(code), state, structurizer, ...optional };
    }
  } catch {
    // Whatever the cause, the advice is the same.
  }
  throw new Error("This link is damaged or cut short. Ask for it again, or for the file.");
}
