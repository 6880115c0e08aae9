/** Ryujinx's cache. `guest.toc` and `guest.data` have the shaders, and the `shared` pair the programs that use them. */

import { unpackBrotli } from "../../../formats/brotli.js";
import { type Allowance, inflateRaw } from "../../../formats/packed.js";
import { ByteReader, hasSignature, viewOf } from "../../../support/bytes.js";
import { badInput, NoShader, unsupported } from "../../../support/errors.js";
import { times } from "../../../support/lists.js";
import type { Folder, InputFile } from "../../guest.js";
import type { NumericType, Stage } from "../../state.js";
import { readHeader } from "../header.js";
import type { BoundTexture, MaxwellState } from "../state.js";
import type { Collection, FoundShader } from "./collection.js";
import { inOrder, type PipelineState, stateIn, twoVertexPrograms } from "./pipeline-state.js";

const TOC_HEADER = 32;
/** Room for a program's state with 700 textures. */
const PROGRAM_BYTES = 32 << 10;
/** By their bits in a program's mask, from bit 1. Bit 0 is a second vertex program. */
const STAGES: readonly Stage[] = ["vertex", "tess-control", "tess-evaluation", "geometry", "fragment"];
const SHAPES = ["1d", "2d", "3d", "cube", "1d-array", "2d-array", "buffer", "rectangle", "cube-array"] as const;
const HAS_FEEDBACK = 8;

type Stored = Pick<FoundShader, "code" | "jumpTables">;

export function readRyujinxCache(
  bytes: Uint8Array,
  prefix: string,
  found: Collection,
  { folder }: Pick<InputFile, "folder">,
): void {
  const data = folder?.read("guest.data");
  if (!data) throw badInput("guest.toc only lists shaders", { advice: "Put its guest.data beside it." });
  const { allowance } = found;
  allowance.grow(data.length);
  const guest = new Table(bytes, data, "guest", 16);
  const shaders = new Map<number, Stored>();
  const shaderAt = (index: number): Stored => {
    if (!shaders.has(index)) shaders.set(index, readShader(guest, index, allowance));
    return shaders.get(index)!;
  };
  const used = new Set<number>();
  const shared = sharedTable(folder!, found, prefix);
  for (let row = 0; row < (shared?.length ?? 0); row++) {
    found.attempt(`${prefix}program-${row}`, () => {
      const program = readProgram(unpackStream(shared!.record(row), PROGRAM_BYTES, allowance));
      for (const { index, stage, state } of program) {
        used.add(index);
        found.attempt(`${prefix}${stage}-${index}`, () => {
          const stored = shaderAt(index);
          found.add({ ...stored, state: { stage, ...state(stored.code) } });
        });
      }
    });
  }
  for (let index = 0; index < guest.length; index++) {
    if (used.has(index)) continue;
    found.attempt(`${prefix}shader-${index}`, () => {
      const stored = shaderAt(index);
      const stage = readHeader(stored.code)?.stage ?? "compute";
      found.add({ ...stored, state: { stage, header: stage !== "compute" } });
    });
  }
}

/** The other files of the cache. Those that end in `.data` have no header to be known by. */
export function refuseCachePart({ bytes, folder }: InputFile): void {
  const toc = folder?.ownName.endsWith(".data") ? folder.read(folder.ownName.replace(/data$/, "toc")) : bytes;
  if (toc && ["TOCG", "TOCS", "TOCH"].some((signature) => hasSignature(toc, signature)))
    throw new NoShader("this is one part of Ryujinx's cache", { advice: "Give the guest.toc beside it." });
}

function sharedTable(folder: Folder, found: Collection, prefix: string): Table | undefined {
  const [toc, data] = [folder.read("shared.toc"), folder.read("shared.data")];
  let table: Table | undefined;
  if (!toc || !data) return undefined;
  found.allowance.grow(data.length);
  found.attempt(`${prefix}shared.toc`, () => {
    table = new Table(toc, data, "shared", 8);
  });
  return table;
}

/** Rows that each start with the offset of a record. A record's length is not kept, so it ends where the next starts. */
class Table {
  readonly length: number;
  private readonly toc: ByteReader;
  private readonly data: ByteReader;

  constructor(
    toc: Uint8Array,
    data: Uint8Array,
    name: string,
    private readonly rowBytes: number,
  ) {
    this.toc = new ByteReader(toc, `${name}.toc`);
    this.data = new ByteReader(data, `${name}.data`);
    const [minor, major] = [this.toc.u16(4), this.toc.u16(6)];
    if (major !== 1 || minor > 2) throw unsupported(`${name}.toc has the unknown version ${major}.${minor}`);
    this.length = Math.ceil((toc.length - TOC_HEADER) / rowBytes);
  }

  field(row: number, index: number): number {
    return this.toc.u32(TOC_HEADER + row * this.rowBytes + 4 * index);
  }

  record(row: number): Uint8Array {
    const start = this.field(row, 0);
    const next = TOC_HEADER + (row + 2) * this.rowBytes <= this.toc.bytes.length ? this.field(row + 1, 0) : 0;
    const { length } = this.data.bytes;
    return this.data.slice(start, (next > start && next < length ? next : length) - start);
  }
}

function unpackStream(stream: Uint8Array, most: number, allowance: Allowance): Uint8Array {
  const [kind, body] = [stream[0], stream.subarray(1)];
  if (kind === 0) return body.subarray(0, most);
  if (kind === 1) return inflateRaw(body, allowance);
  if (kind === 2) return unpackBrotli(body, most);
  throw badInput(`a record of the cache has the unknown packing ${kind ?? "none"}`);
}

function readShader(guest: Table, index: number, allowance: Allowance): Stored {
  const [codeBytes, bankBytes] = [guest.field(index, 1), guest.field(index, 2)];
  allowance.spend(codeBytes + bankBytes);
  const record = new ByteReader(guest.record(index), "guest.data");
  const bank = record.slice(0, bankBytes);
  const code = new ByteReader(unpackStream(record.bytes.subarray(bankBytes), codeBytes || 1, allowance), "a shader");
  return { code: code.slice(0, codeBytes), jumpTables: bankBytes > 0 ? [{ address: 0, bytes: bank }] : [] };
}

interface ProgramStage {
  /** In `guest.toc`. */
  index: number;
  stage: Stage;
  state(code: Uint8Array): MaxwellState;
}

function readProgram(bytes: Uint8Array): ProgramStage[] {
  const stream = new Stream(bytes);
  const mask = stream.number(4);
  if (mask >= 64) throw badInput("a program of the cache has stages that there are not");
  const indexes = times(6, (bit) => ((mask || 1) & (1 << bit) ? stream.number(4) : undefined));
  const flags = stream.number(4);
  stream.number(1);
  const fixed = mask === 0 ? stream.record("COMS", 24) : stream.record("GFXS", 80);
  for (let banks = stream.number(1); banks !== 0; banks &= banks - 1) stream.number(4);
  if (stream.number(1) === 1) stream.record("PGPS", 0);
  if (flags & HAS_FEEDBACK) times(stream.number(2), () => stream.record("TFBD", 0));
  const textures = times(stream.number(2), () => [stream.record("TEXK", 12), stream.record("TEXS", 10)] as const);
  const texturesOf = (stage: number): BoundTexture[] | undefined =>
    inOrder(
      textures.flatMap(([key, texture]): BoundTexture[] => {
        const [shape, bank] = [SHAPES[texture.u8(9)], key.u32(8) | 0];
        return shape && key.u32(0) === stage ? [{ ...(bank >= 0 && { bank }), offset: 4 * key.u32(4), shape }] : [];
      }),
    );
  if (mask === 0) {
    const workgroupSize = [fixed.u32(0), fixed.u32(4), fixed.u32(8)] as const;
    const state = { header: false, workgroupSize, localBytes: fixed.u32(12), sharedBytes: fixed.u32(16) };
    return [{ index: indexes[0]!, stage: "compute", state: () => ({ ...state, textures: texturesOf(0) }) }];
  }
  const pipeline = graphicsState(fixed, (mask & 8) !== 0);
  return indexes.flatMap((index, bit): ProgramStage[] => {
    const stage = STAGES[Math.max(bit - 1, 0)]!;
    const state = (code: Uint8Array): MaxwellState => {
      if (stage === "vertex" && mask & 1) throw twoVertexPrograms();
      return { ...stateIn(pipeline, stage, code, (mask & 31) >> bit === 1), textures: texturesOf(bit - 1) };
    };
    return index === undefined ? [] : [{ index, stage, state }];
  });
}

function graphicsState(record: ByteReader, tessellates: boolean): PipelineState {
  const typeAt = (at: number): NumericType => (["float", "sint", "uint"] as const)[record.u8(at) & 63] ?? "float";
  return {
    earlyTests: record.u8(0) !== 0,
    topology: record.u32(4),
    tessellation: tessellates ? record.u32(8) : undefined,
    pointSize: record.u8(16) ? undefined : viewOf(record.bytes).getFloat32(20, true),
    attributeType: (location) => typeAt(36 + location),
    targetType: (target) => typeAt(70 + target),
    negateY: record.u8(79) !== 0,
  };
}

class Stream {
  private readonly file: ByteReader;
  private at = 0;

  constructor(bytes: Uint8Array) {
    this.file = new ByteReader(bytes, "a program of the cache");
  }

  number(length: number): number {
    return this.take(length).reduceRight((sum, byte) => 256 * sum + byte, 0);
  }

  /** Older caches have shorter records, whose missing fields are 0. */
  record(signature: string, length: number): ByteReader {
    if (!hasSignature(this.take(4), signature)) throw badInput(`a program of the cache lacks its ${signature} record`);
    const padded = new Uint8Array(length);
    padded.set(this.take(this.number(4)).subarray(0, length));
    return new ByteReader(padded, signature);
  }

  private take(length: number): Uint8Array {
    this.at += length;
    return this.file.slice(this.at - length, length);
  }
}
