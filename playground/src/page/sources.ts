/** The ways that a shader gets into the page: an example, pasted text, or a link. */
import { LIMITS } from "../../../src/support/limits.js";
import examples from "../../examples/compiled.json" with { type: "json" };
import { isObject } from "../json.js";
import type { Session } from "../protocol.js";

/** A session without the choices that outlive a shader. */
export type Source = Omit<Session, "structurizer">;

const LINK_PREFIX = "#v1=";
const STRUCTURIZERS: readonly unknown[] = ["auto", "goto", "dispatch"];

const fromBase64 = (text: string): Uint8Array<ArrayBuffer> =>
  Uint8Array.from(atob(text), (character) => character.charCodeAt(0));
const toBase64 = (bytes: Uint8Array): string => btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));

export const EXAMPLES = examples.map(({ name, title, code, state }) => ({
  title,
  source: { name, code: fromBase64(code), state },
}));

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
export async function toLink({ code, header, files = [], ...rest }: Session): Promise<string> {
  const json = JSON.stringify({
    ...rest,
    code: toBase64(code),
    header: header && toBase64(header),
    files: Object.fromEntries(files.map(([name, bytes]) => [name, toBase64(bytes)])),
  });
  const packed = await through(new CompressionStream("deflate"), new TextEncoder().encode(json));
  return LINK_PREFIX + toBase64(packed).replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
}

export async function fromLink(fragment: string): Promise<Session> {
  try {
    const packed = fromBase64(fragment.slice(LINK_PREFIX.length).replaceAll("-", "+").replaceAll("_", "/"));
    const {
      name,
      code,
      header,
      state,
      entry,
      structurizer,
      job,
      files = {},
    } = JSON.parse(new TextDecoder().decode(await through(new DecompressionStream("deflate"), packed)));
    if (
      fragment.startsWith(LINK_PREFIX) &&
      typeof name === "string" &&
      typeof code === "string" &&
      isObject(state) &&
      STRUCTURIZERS.includes(structurizer)
    ) {
      const optional = {
        header: typeof header === "string" ? fromBase64(header) : undefined,
        entry: typeof entry === "string" ? entry : undefined,
        job: isObject(job) ? job : undefined,
        files: Object.entries(files).map(([path, text]) => [path, fromBase64(String(text))] as const),
      };
      return { name, code: fromBase64(code), state, structurizer, ...optional };
    }
  } catch {
    // Whatever the cause, the advice is the same.
  }
  throw new Error("This link is damaged or cut short. Ask for it again, or for the file.");
}
