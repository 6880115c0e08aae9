/** Unpacking, within a bound on what one file may grow to. */
import { decompress } from "fzstd";
import { Inflate } from "pako";
import { ByteReader, concatBytes, hasSignature, hex } from "../support/bytes.js";
import { badInput, pastLimit, unsupported, WaveliftError } from "../support/errors.js";
import { LIMITS } from "../support/limits.js";
import { unpackYaz0 } from "./yaz0.js";

const ZSTD_MAGIC = 0xfd2fb528;
const ZSTD_BLOCK_BYTES = 128 << 10;

/** The bytes that opening one file may still unpack or go over. */
export class Allowance {
  private spent = 0;

  constructor(private fileBytes: number) {}

  /** For another file that is read with it. */
  grow(fileBytes: number): void {
    this.fileBytes += fileBytes;
  }

  check(bytes: number): void {
    const most = Math.min(Math.max(LIMITS.fileBytes, LIMITS.unpackedRatio * this.fileBytes), 2 * LIMITS.archiveBytes);
    if (this.spent + bytes > most) throw pastLimit(`unpacked, the file exceeds ${most >>> 20} MiB`);
  }

  spend(bytes: number): void {
    this.check(bytes);
    this.spent += bytes;
  }
}

const PACKINGS: readonly [name: string, signature: string, unpack: typeof unpacked][] = [
  ["gzip", "\x1f\x8b\x08", (bytes, allowance) => inflate(bytes, allowance, false)],
  ["zstd", "\x28\xb5\x2f\xfd", unpackZstd],
  ["Yaz0", "Yaz0", (bytes, allowance) => unpackYaz0(bytes, (size) => allowance.spend(size))],
];

/** What a gzip, zstd or Yaz0 file holds. Any other file stays as it is. */
export function unpacked(bytes: Uint8Array, allowance: Allowance): Uint8Array {
  for (let depth = 0; depth < LIMITS.archiveDepth; depth++) {
    const packing = PACKINGS.find(([, signature]) => hasSignature(bytes, signature));
    if (!packing) return bytes;
    bytes = unpacking(`the ${packing[0]} file`, () => packing[2](bytes, allowance));
  }
  throw tooDeep();
}

export function tooDeep(): WaveliftError {
  return pastLimit(`files lie more than ${LIMITS.archiveDepth} deep in one another`);
}

/** Data may follow the stream. */
export function inflateRaw(bytes: Uint8Array, allowance: Allowance): Uint8Array {
  return unpacking("a deflate stream", () => inflate(bytes, allowance, true));
}

export function unpacking(what: string, unpack: () => Uint8Array): Uint8Array {
  try {
    return unpack();
  } catch (error) {
    if (error instanceof WaveliftError) throw error;
    throw badInput(`${what} is damaged or cut short: ${(error as Error).message}`, { advice: "Copy it again." });
  }
}

function inflate(bytes: Uint8Array, allowance: Allowance, raw: boolean): Uint8Array {
  const chunks: Uint8Array[] = [];
  let total = 0;
  const stream = new Inflate({ raw, chunkSize: 8192 });
  stream.onData = (chunk) => {
    total += chunk.length;
    allowance.check(total);
    chunks.push(chunk);
  };
  stream.push(bytes, true);
  if (stream.err) throw new Error(stream.msg);
  allowance.spend(total);
  return concatBytes(chunks);
}

/** The library takes no bound, so the frames' headers and blocks are counted first. RFC 8878 has their layout. */
function unpackZstd(bytes: Uint8Array, allowance: Allowance): Uint8Array {
  const file = new ByteReader(bytes, "the zstd file");
  const number = (at: number, length: number): number =>
    file.slice(at, length).reduceRight((sum, byte) => 256 * sum + byte, 0);
  let most = 0;
  let at = 0;
  while (at + 8 <= bytes.length && (file.u32(at) === ZSTD_MAGIC || file.u32(at) >>> 4 === 0x184d2a5)) {
    if (file.u32(at) !== ZSTD_MAGIC) {
      at += 8 + file.u32(at + 4);
      continue;
    }
    const flags = file.u8(at + 4);
    const hasWindow = (flags & 0x20) === 0;
    const idBytes = [0, 1, 2, 4][flags & 3]!;
    const sizeBytes = [hasWindow ? 0 : 1, 2, 4, 8][flags >> 6]!;
    if (hasWindow) most += 2 ** (10 + (file.u8(at + 5) >> 3));
    at += hasWindow ? 6 : 5;
    if (number(at, idBytes) !== 0) throw needsDictionary(number(at, idBytes));
    const stated = number(at + idBytes, sizeBytes);
    at += idBytes + sizeBytes;
    let counted = 0;
    for (let header = 0; (header & 1) === 0; ) {
      header = number(at, 3);
      const kind = (header >> 1) & 3;
      counted += kind === 2 ? ZSTD_BLOCK_BYTES : header >> 3;
      at += 3 + (kind === 1 ? 1 : header >> 3);
    }
    most += Math.max(stated, counted);
    at += flags & 4;
  }
  allowance.spend(most);
  return decompress(file.slice(0, at));
}

function needsDictionary(id: number): WaveliftError {
  return unsupported(`the zstd file needs the dictionary ${hex(id)}`, {
    advice: "Unpack it with `zstd -d -D DICTIONARY`. A game keeps its dictionaries in Pack/ZsDic.pack.zs.",
  });
}
