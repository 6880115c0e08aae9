/** Writers of the caches of yuzu and Ryujinx, by the layouts in docs/switch.md. */
import { brotliCompressSync, constants, deflateRawSync } from "node:zlib";
import { longs, type SwitchShader, words } from "./switch-files.js";

export interface CachedShader extends SwitchShader {
  /** The type of each texture in the emulator's own numbering, by its handle's offset in bank 2. */
  textures?: Record<number, number>;
  /** From the start of bank 1. */
  jumpTable?: readonly number[];
}

export interface CachedPipeline {
  shaders: readonly CachedShader[];
  topology?: number;
  /** Locations whose format is unsigned. */
  unsignedAttributes?: readonly number[];
}

const STAGES = ["vertex", "tess-control", "tess-evaluation", "geometry", "fragment", "compute"];

/** `version` decides the key, but for OpenGL's. */
export function yuzuCache(pipelines: readonly CachedPipeline[], version = 11, isOpenGl = false): Buffer {
  const keyBytes = isOpenGl ? 624 : version <= 11 ? 1032 : version <= 17 ? 1048 : 1056;
  const records = pipelines.flatMap(({ shaders, topology = 4, unsignedAttributes = [] }) => {
    const key = Buffer.alloc(shaders[0]!.stage === "compute" ? 24 : keyBytes, 0xa5).fill(0, 24);
    const early = Number(shaders.some(({ earlyTests }) => earlyTests));
    if (key.length > 24)
      key.set(isOpenGl ? words((topology << 2) | (early << 1)) : words(topology << 24, early << 4), 48);
    for (const location of isOpenGl ? [] : unsignedAttributes)
      key.writeUInt32LE(1 | (4 << 20), (keyBytes === 1056 ? 160 : 152) + 4 * location);
    return [words(shaders.length), ...shaders.flatMap(yuzuShader), key];
  });
  return Buffer.concat([Buffer.from("yuzucach"), words(version), ...records]);
}

function yuzuShader(shader: CachedShader): Uint8Array[] {
  const { stage, code, jumpTable = [], workgroupSize = [], sharedBytes = 0 } = shader;
  const textures = Object.entries(shader.textures ?? {});
  return [
    longs(code.length, textures.length, 0, textures.length + jumpTable.length, 0),
    words(0, 2, 0x30, 0x30, 0x30 + code.length, 1, STAGES.indexOf(stage)),
    code,
    ...textures.map(([, type], handle) => words(0x100 + handle, type)),
    ...textures.map(([offset], handle) => words(Number(offset), 2, 0x100 + handle)),
    ...jumpTable.map((target, index) => words(4 * index, 1, target)),
    stage === "compute" ? words(...workgroupSize, sharedBytes) : code.subarray(0, 0x50),
    Buffer.alloc(stage === "geometry" ? 32 : 0),
  ];
}

const PACKERS = [
  (bytes: Uint8Array) => bytes,
  (bytes: Uint8Array) => deflateRawSync(bytes),
  (bytes: Uint8Array) => brotliCompressSync(bytes, { params: { [constants.BROTLI_PARAM_QUALITY]: 1 } }),
];

/** The four files, by name. Records take `packings` in turn. */
export function ryujinxCache(pipelines: readonly CachedPipeline[], packings = [0, 1, 2]): Record<string, Buffer> {
  const shaders = new Map([...new Set(pipelines.flatMap(({ shaders }) => shaders))].map((shader, at) => [shader, at]));
  const pack = (bytes: Uint8Array, index: number): Buffer => {
    const kind = packings[index % packings.length]!;
    return Buffer.concat([Uint8Array.of(kind), PACKERS[kind]!(bytes)]);
  };
  const pair = (name: string, magic: string, minor: number, rows: { data: Buffer; rest: number[] }[]) => {
    let end = 0;
    const toc = rows.map(({ data, rest }) => {
      end += data.length;
      return words(end - data.length, ...rest);
    });
    return {
      [`${name}.toc`]: Buffer.concat([Buffer.concat([Buffer.from(magic), words(0x10000 + minor)], 32), ...toc]),
      [`${name}.data`]: Buffer.concat(rows.map(({ data }) => data)),
    };
  };
  const guest = [...shaders].map(([{ code, jumpTable = [] }, index]) => ({
    data: Buffer.concat([words(...jumpTable), pack(code, index)]),
    rest: [code.length, 4 * jumpTable.length, index],
  }));
  const shared = pipelines.map((pipeline, index) => ({
    data: pack(ryujinxProgram(pipeline, shaders), index),
    rest: [0],
  }));
  return { ...pair("guest", "TOCG", 1, guest), ...pair("shared", "TOCS", 2, shared) };
}

function ryujinxProgram(pipeline: CachedPipeline, indexes: ReadonlyMap<CachedShader, number>): Buffer {
  const { shaders, topology = 4, unsignedAttributes = [] } = pipeline;
  const record = (magic: string, body: Uint8Array): Buffer =>
    Buffer.concat([Buffer.from(magic), words(body.length), body]);
  const [{ stage: first, workgroupSize = [], sharedBytes = 0 }] = shaders as [CachedShader];
  const isCompute = first === "compute";
  const graphics = Buffer.alloc(80);
  graphics.set(words(Number(shaders.some(({ earlyTests }) => earlyTests)), topology, 0, 0, 1));
  for (const location of unsignedAttributes) graphics[36 + location] = 2;
  const textures = shaders.flatMap(({ stage, textures = {} }) =>
    Object.entries(textures).map(([offset, type]) => [
      record("TEXK", words(isCompute ? 0 : STAGES.indexOf(stage), Number(offset) / 4, -1)),
      record("TEXS", words(0, 0, type << 8)),
    ]),
  );
  return Buffer.concat([
    words(isCompute ? 0 : shaders.reduce((mask, { stage }) => mask | (2 << STAGES.indexOf(stage)), 0)),
    words(...shaders.map((shader) => indexes.get(shader)!), 8),
    Uint8Array.of(Number(isCompute)),
    isCompute ? record("COMS", words(...workgroupSize, 0, sharedBytes, 0)) : record("GFXS", graphics),
    Uint8Array.of(0x11, ...words(7, 7), 1),
    record("PGPS", Buffer.alloc(600, 1)),
    Uint8Array.of(1, 0, ...record("TFBD", words(1, 2, 3))),
    Uint8Array.of(textures.length, 0),
    ...textures.flat(),
  ]);
}
