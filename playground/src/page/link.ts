/** A whole session as the fragment of a URL, which browsers never send. */
import * as z from "zod/mini";
import { LIMITS } from "../../../src/support/limits.js";
import type { NamedBlob, Session, Shader } from "../protocol.js";
import { fromBase64 } from "./sources.js";

const PREFIX = "#v1=";
/** Chromium's limit on a URL. */
const MAX_LENGTH = 2_000_000;

// The page's policy forbids the code that the library would generate.
z.config({ jitless: true });

const json = z.record(z.string(), z.unknown());
const blob = z.pipe(z.string(), z.transform(fromBase64));
const blobs = z.pipe(
  z.record(z.string(), blob),
  z.transform((named): NamedBlob[] => Object.entries(named)),
);
const shader = z.object({
  name: z.string(),
  code: blob,
  header: z.optional(blob),
  state: json,
  entry: z.optional(z.string()),
  files: z._default(blobs, []),
  names: z.optional(z.record(z.string(), z.string())),
  tuning: z.optional(z.object({ constants: z.record(z.string(), z.uint32()), pictures: blobs })),
});

/** The first shader's fields lie at the top, and a pipeline's others in `later`. */
const link = z.extend(shader, {
  later: z._default(z.array(shader), []),
  title: z.optional(z.string()),
  saveAs: z.optional(z.string()),
  job: z.optional(json),
  pipeline: z.optional(json),
  shown: z._default(z.int().check(z.minimum(0)), 0),
  structurizer: z.enum(["auto", "goto", "dispatch"]),
  host: z._default(z.enum(["desktop", "moltenvk", "android", "webgpu"]), "desktop"),
});

async function toBase64(data: Blob): Promise<string> {
  return btoa(Array.from(new Uint8Array(await data.arrayBuffer()), (byte) => String.fromCharCode(byte)).join(""));
}

/** Through the browser's own compression. A link is someone else's data, so its output is bounded. */
function through(stream: GenericTransformStream, data: Blob): Promise<Blob> {
  let length = 0;
  const bounded = new TransformStream<Uint8Array, Uint8Array>({
    transform(chunk, output) {
      length += chunk.length;
      if (length > LIMITS.fileBytes) output.error(new Error("it is too large"));
      else output.enqueue(chunk);
    },
  });
  return new Response(data.stream().pipeThrough(stream).pipeThrough(bounded)).blob();
}

async function packedBlobs(named: readonly NamedBlob[]): Promise<object> {
  return Object.fromEntries(await Promise.all(named.map(async ([name, data]) => [name, await toBase64(data)])));
}

async function packed({ origin, code, header, files, tuning, ...rest }: Shader): Promise<object> {
  return {
    ...rest,
    code: await toBase64(code),
    header: header && (await toBase64(header)),
    files: await packedBlobs(files),
    tuning: tuning && { ...tuning, pictures: await packedBlobs(tuning.pictures) },
  };
}

export async function toLink({ name, shaders, guests, ...rest }: Session): Promise<string> {
  const tooLarge = new Error("This is too large for a link. Send the files instead.");
  const data = shaders.flatMap(({ code, files, tuning }) => [
    code,
    ...[...files, ...(tuning?.pictures ?? [])].map(([, each]) => each),
  ]);
  if (data.reduce((sum, { size }) => sum + size, 0) > LIMITS.fileBytes / 2) throw tooLarge;
  const [first, ...later] = await Promise.all(shaders.map(packed));
  const text = new Blob([JSON.stringify({ ...rest, ...first, title: name, later })]);
  const digits = await toBase64(await through(new CompressionStream("deflate"), text));
  if (digits.length > MAX_LENGTH) throw tooLarge;
  return PREFIX + digits.replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
}

export async function fromLink(fragment: string): Promise<Session> {
  try {
    const digits = fragment.slice(PREFIX.length).replaceAll("-", "+").replaceAll("_", "/");
    const text = await (await through(new DecompressionStream("deflate"), fromBase64(digits))).text();
    const { later, title, saveAs, job, pipeline, shown, structurizer, host, ...first } = link.parse(JSON.parse(text));
    const shaders = [first, ...later].map((each) => ({
      ...each,
      origin: Math.random(),
    }));
    if (fragment.startsWith(PREFIX) && shown < shaders.length)
      return { name: title ?? first.name, saveAs, shaders, job, pipeline, shown, structurizer, host };
  } catch {
    // Whatever the cause, the advice is the same.
  }
  throw new Error("This link is damaged or cut short. Ask for it again, or for the file.");
}
