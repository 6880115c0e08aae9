/** The pipeline caches of yuzu and its forks. Each pipeline has its shaders in full, and then a key. */
import { ByteReader, hex } from "../../../support/bytes.js";
import { badInput, unsupported } from "../../../support/errors.js";
import { times } from "../../../support/lists.js";
import type { NumericType, Stage } from "../../state.js";
import { HEADER_BYTES } from "../header.js";
import { type BoundTexture, LITERAL_BANK } from "../state.js";
import type { Collection, FoundShader } from "./collection.js";
import { conventionalNames, NVN } from "./conventions.js";
import { inOrder, type PipelineState, stateIn, twoVertexPrograms } from "./pipeline-state.js";

const FIRST_PIPELINE = 12;
const [OLDEST_VERSION, NEWEST_VERSION] = [9, 18];
const COMPUTE_KEY = 24;
const OPENGL_KEY = 624;
const NEWEST_KEY = 1056;
/** The file does not say which it has, and forks number their versions themselves. */
const GRAPHICS_KEYS = [1032, 1048, NEWEST_KEY, OPENGL_KEY];

const STAGES: readonly Stage[] = [
  "vertex",
  "tess-control",
  "tess-evaluation",
  "geometry",
  "fragment",
  "compute",
  "vertex",
];
const VERTEX_A = 6;
const SHAPES = ["1d", "1d-array", "2d", "2d-array", "3d", "cube", "cube-array", "buffer", "rectangle"] as const;
const ROW_BYTES = [8, 8, 12, 12];
const CODE = 0x44;

interface StoredShader {
  start: number;
  type: number;
  /** Where the code and each of the four tables end. */
  ends: number[];
}

interface Pipeline {
  shaders: StoredShader[];
  key: number;
  end: number;
}

interface Walk {
  keyBytes: number;
  pipelines: Pipeline[];
  /** Where no pipeline starts, though one should. */
  gaps: number[];
}

export function readYuzuCache(bytes: Uint8Array, prefix: string, found: Collection): void {
  const file = new ByteReader(bytes, "the pipeline cache");
  const version = file.u32(8);
  let best: Walk | undefined;
  for (const keyBytes of GRAPHICS_KEYS) {
    const next = walk(file, keyBytes);
    if (!best || next.gaps.length < best.gaps.length) best = next;
    if (best.gaps.length === 0) break;
  }
  const { keyBytes, pipelines, gaps } = best!;
  if (gaps.length > 0 && (version < OLDEST_VERSION || version > NEWEST_VERSION))
    throw unsupported(`the pipeline cache has the unknown version ${version}, and fits no known layout`);
  for (const pipeline of pipelines) {
    const state = pipelineState(file, pipeline, keyBytes);
    const types = pipeline.shaders.map(({ type }) => type);
    for (const stored of pipeline.shaders) {
      if (stored.type === VERTEX_A) continue;
      const stage = STAGES[stored.type]!;
      found.attempt(`${prefix}${stage}-at-${hex(stored.start)}`, () => {
        if (stage === "vertex" && types.includes(VERTEX_A)) throw twoVertexPrograms();
        const isLast = stored.type < 4 && !types.some((type) => type > stored.type && type < 4);
        const shader = readShader(file, stored, state, isLast);
        const isNvn = shader.state.textureBank === NVN.textureBank;
        found.add(shader, undefined, isNvn ? () => conventionalNames(NVN, stage) : undefined);
      });
    }
  }
  for (const offset of gaps) {
    const error = badInput("a pipeline of the cache is damaged or cut short", { offset });
    found.refuse(`${prefix}pipeline-at-${hex(offset)}`, error);
  }
}

/** After damage it goes on from the next place that reads as a pipeline. */
function walk(file: ByteReader, keyBytes: number): Walk {
  const pipelines: Pipeline[] = [];
  const gaps: number[] = [];
  let isLost = false;
  for (let at = FIRST_PIPELINE; at < file.bytes.length; ) {
    const pipeline = pipelineAt(file, at, keyBytes);
    if (pipeline) pipelines.push(pipeline);
    else if (!isLost) gaps.push(at);
    // A size that is damaged upwards has led past the start of the next.
    at = pipeline ? pipeline.end : isLost ? at + 1 : Math.min(at, pipelines.at(-1)?.key ?? at) + 1;
    isLost = !pipeline;
  }
  return { keyBytes, pipelines, gaps };
}

function pipelineAt(file: ByteReader, start: number, keyBytes: number): Pipeline | undefined {
  const { length } = file.bytes;
  const count = start + 4 <= length ? file.u32(start) : 0;
  if (count < 1 || count > 6) return undefined;
  const shaders: StoredShader[] = [];
  let at = start + 4;
  while (shaders.length < count) {
    if (at + CODE > length) return undefined;
    const [codeBytes, type] = [file.i64(at), file.u32(at + 0x40)];
    const stage = STAGES[type];
    if (!stage || codeBytes < 16 || codeBytes % 8 !== 0 || (stage === "compute" && count > 1)) return undefined;
    const ends = [at + CODE + codeBytes];
    for (const [table, bytes] of ROW_BYTES.entries()) ends.push(ends[table]! + bytes * file.i64(at + 8 + 8 * table));
    if (ends.some((end, index) => end > length || end < (ends[index - 1] ?? 0))) return undefined;
    shaders.push({ start: at, type, ends });
    at = ends[4]! + (stage === "compute" ? 16 : HEADER_BYTES + (stage === "geometry" ? 32 : 0));
  }
  const end = at + (STAGES[shaders[0]!.type] === "compute" ? COMPUTE_KEY : keyBytes);
  return end <= length ? { shaders, key: at, end } : undefined;
}

function pipelineState(file: ByteReader, { shaders, key, end }: Pipeline, keyBytes: number): PipelineState | undefined {
  if (end - key === COMPUTE_KEY) return undefined;
  const [first, second] = [file.u32(key + 48), file.u32(key + 52)];
  const tessellationAt = (bit: number): number | undefined => {
    const bits = first >>> bit;
    const mode = (bits & 3) | (((bits >> 2) & 3) << 4) | ((bits & 16 ? 2 : 3) << 8);
    return shaders.some(({ type }) => STAGES[type] === "tess-evaluation") ? mode : undefined;
  };
  if (keyBytes === OPENGL_KEY)
    return { topology: (first >> 2) & 15, tessellation: tessellationAt(6), earlyTests: (first & 2) !== 0 };
  const attributes = key + (keyBytes === NEWEST_KEY ? 8 : 0);
  const attributeType = (location: number): NumericType => {
    const word = file.u32(attributes + 152 + 4 * location);
    const packed = (file.u8(attributes + 104 + (location >> 2)) >> (2 * (location & 3))) & 3;
    const kind = first & 32 ? packed : word & 1 && ((word >> 20) & 7) - 1;
    return kind === 2 ? "sint" : kind === 3 ? "uint" : "float";
  };
  return {
    topology: (first >> 24) & 15,
    tessellation: tessellationAt(10),
    earlyTests: (second & 16) !== 0,
    negateY: (second & 0x800) !== 0,
    attributeType,
  };
}

function readShader(
  file: ByteReader,
  { start, type, ends }: StoredShader,
  pipeline: PipelineState | undefined,
  isLast: boolean,
): FoundShader {
  const stage = STAGES[type]!;
  const code = file.bytes.subarray(start + CODE, ends[0]);
  const rows = (table: number): number[] =>
    times((ends[table + 1]! - ends[table]!) / ROW_BYTES[table]!, (row) => ends[table]! + row * ROW_BYTES[table]!);
  const shapes = new Map(rows(0).map((at) => [file.u32(at), SHAPES[file.u32(at + 4)]]));
  // These are the words that the emulator read to compile it: handles, and jump tables.
  const words = rows(2).map((at) => ({ offset: file.u32(at), bank: file.u32(at + 4), at: at + 8 }));
  const textures = words.flatMap(({ offset, bank, at }): BoundTexture[] => {
    const shape = bank === LITERAL_BANK ? undefined : shapes.get(file.u32(at));
    return shape ? [{ bank, offset, shape }] : [];
  });
  const jumpTables = words
    .filter(({ bank }) => bank === LITERAL_BANK)
    .sort((a, b) => a.offset - b.offset)
    .map(({ offset, at }) => ({ address: offset, bytes: file.slice(at, 4) }));
  const tail = (index: number): number => file.u32(ends[4]! + 4 * index);
  const own = pipeline
    ? stateIn(pipeline, stage, code, isLast)
    : {
        header: false,
        workgroupSize: [tail(0), tail(1), tail(2)] as const,
        sharedBytes: tail(3),
        localBytes: file.u32(start + 0x28),
      };
  return {
    code,
    state: { stage, ...own, textureBank: file.u32(start + 0x2c), textures: inOrder(textures) },
    jumpTables,
  };
}
