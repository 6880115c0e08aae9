/** The example emulator's games: one frame, from the shaders beside it, as each guest's driver would set it up. */
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { encodeImage, encodeSampler } from "../../src/guests/amd/descriptors/layouts.js";
import { generationOf } from "../../src/guests/amd/generation.js";
import type { MachineState } from "../../src/guests/index.js";
import { SAMPLER, TEXTURE } from "../../src/guests/maxwell/descriptors/headers.js";
import type { Field } from "../../src/host/descriptors.js";
import { alignUp, bytesOf } from "../../src/support/bytes.js";
import { times } from "../../src/support/lists.js";
import { addressWords, bufferDescriptor, DRIVER_WORDS, SAMPLER_GAP } from "../corpus/aco/bind.js";
import { type AcoOptions, type AcoStage, acoCompute, acoGraphics, pipelineLayout } from "../corpus/aco/compile.js";
import { compileGlsl, type GlslStage } from "../corpus/glslang.js";
import { nakStages } from "../corpus/nak/bind.js";
import { nakCompile } from "../corpus/nak/compile.js";
import { ROOT } from "./driver.js";

export const EXAMPLE = join(ROOT, "examples/emulator");

// As emulator.cpp has them.
const [SET, WRITE, DISPATCH, DRAW] = [0, 1, 2, 3];
const REGISTERS = { code: 0, codeSize: 1, groupSize: 2, rsrc1: 3, rsrc2: 4, psInputEna: 5, psInputAddr: 6 };
const [USER_DATA, TEXTURE_POOL, BANKS] = [16, 48, 50];

export const VERTICES = 8 * 8 * 6;
export const MESH_BYTES = 32 * VERTICES;
export const CLOTH_SIZE = 16;

export interface Sheet {
  /** Its uniform block. */
  object: Float32Array;
  /** Four values from 0 to 15 for each texel. */
  cloth: number[];
  /** The guest holds it in four bits a channel, which the shader must convert and filter itself. */
  isPacked: boolean;
}

function cloth(color: (x: number, y: number) => number[]): number[] {
  return times(CLOTH_SIZE ** 2, (at) => [...color(at % CLOTH_SIZE, Math.floor(at / CLOTH_SIZE)), 15]).flat();
}

export const SHEETS: readonly Sheet[] = [
  {
    object: Float32Array.of(-0.45, -0.45, 0.45, 0.4, -0.6, -0.4, 0.7, 0.15),
    cloth: cloth((x, y) => ((x ^ y) & 4 ? [15, 14, 12] : [13, 2, 2])),
    isPacked: false,
  },
  {
    object: Float32Array.of(0.45, -0.3, 0.45, 0.5, 0.7, 0, 0.6, 0.2),
    cloth: cloth((x, y) => [x, y, 15 - x]),
    isPacked: false,
  },
  {
    object: Float32Array.of(0, 0.45, 0.7, 0.4, 0.2, -0.8, 0.6, 0.1),
    cloth: cloth((x, y) => ((x + y) & 2 ? [15, 12, 1] : [1, 6, y])),
    isPacked: true,
  },
];

export function sourceOf(stage: GlslStage): Uint32Array {
  return compileGlsl(readFileSync(join(EXAMPLE, stage === "comp" ? "wave.comp" : `sheet.${stage}`), "utf8"), stage);
}

class Game {
  private readonly commands: number[] = [];
  private readonly memory = new Uint8Array(1 << 16);
  private end = 256;
  /** It lies past the file's end. */
  readonly mesh = this.memory.length;

  constructor(readonly base: number) {}

  place(contents: ArrayBufferView): number {
    const at = this.end;
    this.memory.set(bytesOf(contents), at);
    this.end += alignUp(contents.byteLength, 256);
    return at;
  }

  texels({ cloth, isPacked }: Sheet): number {
    const packed = times(cloth.length / 4, (at) =>
      cloth.slice(4 * at, 4 * at + 4).reduceRight((all, each) => 16 * all + each),
    );
    return this.place(isPacked ? Uint16Array.from(packed) : Uint8Array.from(cloth, (value) => 17 * value));
  }

  command(op: number, a: number, b = 0, c = 0): void {
    this.commands.push(op, a, b, c);
  }

  set(stage: number, first: number, ...values: number[]): void {
    for (const [index, value] of values.entries()) this.command(SET, stage, first + index, value);
  }

  write(at: number, words: readonly number[]): void {
    for (const [index, word] of words.entries()) this.command(WRITE, at + 4 * index, word);
  }

  shader(stage: number, { code, state }: { code: Uint8Array; state: MachineState }): void {
    const values = { ...state, code: this.place(code), codeSize: code.length, groupSize: state.workgroupSize?.[0] };
    for (const [name, index] of Object.entries(REGISTERS))
      this.set(stage, index, values[name as keyof typeof REGISTERS] ?? 0);
  }

  file(isa: string): Uint8Array {
    const words = Uint32Array.of(this.commands.length / 4, ...addressWords(this.base), ...this.commands);
    return Buffer.concat([Buffer.from(isa.padEnd(12, "\0")), bytesOf(words), this.memory.subarray(0, this.end)]);
  }
}

/** One table of descriptors serves every draw, and the command processor rewrites it between them. */
function amdGame(options: AcoOptions): Uint8Array {
  const compute = acoCompute(sourceOf("comp"), options);
  const generation = generationOf(compute.state);
  const game = new Game(DRIVER_WORDS[generation.name].tableBase);
  const { vertex, fragment } = acoGraphics(sourceOf("vert"), sourceOf("frag"), options);
  const table = game.place(
    Uint32Array.from([...bufferDescriptor(game.base + game.mesh, MESH_BYTES, generation), ...new Array(28).fill(0)]),
  );
  for (const [stage, shader] of ([compute, vertex, fragment] as AcoStage[]).entries()) {
    game.shader(stage, shader);
    game.set(stage, USER_DATA + shader.slots.set0!.first, table);
  }
  game.command(DISPATCH, VERTICES / 64, 1, 1);
  for (const sheet of SHEETS) {
    const format = sheet.isPacked ? "A4B4G4R4_UNORM_PACK16" : "R8G8B8A8_UNORM";
    game.write(table + 16, [
      ...bufferDescriptor(game.base + game.place(sheet.object), sheet.object.byteLength, generation),
      ...encodeImage(
        {
          address: game.base + game.texels(sheet),
          shape: "2d",
          format,
          size: [CLOTH_SIZE, CLOTH_SIZE, 1],
        },
        generation.descriptors,
      ),
      ...SAMPLER_GAP,
      ...encodeSampler({ magFilter: "linear", minFilter: "linear" }),
    ]);
    game.command(DRAW, VERTICES);
  }
  return game.file(generation.name);
}

function header<Name extends string>(fields: Record<Name, Field>, values: Partial<Record<Name, number>>): number[] {
  const words = new Uint32Array(8);
  for (const [name, value] of Object.entries(values) as [Name, number][])
    words[fields[name][0]]! |= value << fields[name][1];
  return [...words];
}

/** As NVK does: bank 0 is its root table, and bank 1 the set. Every draw has the same handle, whose header is rewritten. */
function maxwellGame(): Uint8Array {
  const game = new Game(0x8000_0000_0000);
  const [compute, program] = [sourceOf("comp"), { vertex: sourceOf("vert"), fragment: sourceOf("frag") }];
  const shaders = [nakCompile(compute, "compute", pipelineLayout([compute])), ...nakStages(program)];
  const textures = game.place(new Uint32Array(16));
  const samplers = game.place(
    Uint32Array.from(header(SAMPLER, { wraps: 0o222, mag: 2, min: 2, mip: 1, decodesSrgb: 1 })),
  );
  const root = game.place(new Uint32Array(64));
  const buffer = (at: number, size: number): number[] => [...addressWords(game.base + at), size, 0];
  const useSet = (stages: number[], words: number[]): void => {
    const set = game.place(Uint32Array.from([...buffer(game.mesh, MESH_BYTES), ...words]));
    for (const stage of stages) game.set(stage, BANKS, root, 256, set, 256);
  };
  for (const [stage, shader] of shaders.entries()) {
    game.shader(stage, shader);
    game.set(stage, TEXTURE_POOL, textures, samplers);
  }
  useSet([0], []);
  game.command(DISPATCH, VERTICES / 64, 1, 1);
  for (const sheet of SHEETS) {
    const [low, addressHigh] = addressWords(game.base + game.texels(sheet));
    const [layout, pitch] = sheet.isPacked ? [18, 1] : [8, 2];
    const shape = { version: 2, shape: 1, normalized: 1, lastX: CLOTH_SIZE - 1, lastY: CLOTH_SIZE - 1 };
    game.write(
      textures + 32,
      header(TEXTURE, { layout, pitch, numerics: 0o2222, swizzle: 0o5432, addressHigh, ...shape }).with(1, low),
    );
    useSet([1, 2], [...buffer(game.place(sheet.object), sheet.object.byteLength), 1]);
    game.command(DRAW, VERTICES);
  }
  return game.file("maxwell");
}

/** By file name. */
export function games(): Record<string, Uint8Array> {
  return { "rdna2.game": amdGame({}), "gcn.game": amdGame({ family: "bonaire" }), "maxwell.game": maxwellGame() };
}
