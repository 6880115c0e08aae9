/** Small Switch shaders of our own, and a file of each format that holds them. */
import { execFileSync } from "node:child_process";
import { type CachedShader, ryujinxCache, yuzuCache } from "./emulator-caches.js";
import { assembleMaxwell } from "./maxwell-assembler.js";
import { bfres, bfsha, bnsh, epicsh, nvnPack, type ShadingModel, sarc, words, yaz0 } from "./switch-files.js";

const range = (count: number, line: (index: number) => string): string =>
  Array.from({ length: count }, (_, index) => line(index)).join("\n");
const at = (base: number, index: number): string => `a[0x${(base + 4 * index).toString(16)}]`;

function withHeader(fields: Record<number, number>, source: string): Buffer {
  const header = Buffer.alloc(0x50);
  for (const [offset, value] of Object.entries(fields)) header.writeUInt32LE(value, Number(offset));
  return Buffer.concat([header, assembleMaxwell(source)]);
}

/** Attribute 0 is the position, and attribute 1 goes to output 0. */
export function vertexShader(): CachedShader {
  const source = `${range(8, (i) => `ALD R${i}, ${at(0x80, i)}, RZ`)}\n${range(8, (i) => `AST ${at(0x70, i)}, R${i}, RZ`)}\nEXIT`;
  return { stage: "vertex", code: withHeader({ 0: 0x461, 24: 0xff, 52: 0xff000 }, source) };
}

/** Input 0, read as NVIDIA's compiler reads it, with its red times a literal. `extra` comes last. */
export function fragmentShader(red: number, extra = "NOP"): CachedShader {
  const source = `IPA.PASS R4, a[0x7c], RZ, RZ, PT; MUFU.RCP R4, R4
    ${range(4, (i) => `IPA.PASS R${i}, ${at(0x80, i)}, RZ, RZ, PT; FMUL.FTZ.RZ R${i}, R4, R${i}`)}
    FMUL.FTZ R0, R0, c[1][0]; ${extra}; EXIT`;
  const code = withHeader({ 0: 0x5462, 20: 0x8000_0000, 24: 0xaa, 72: 0xf }, source);
  return { stage: "fragment", code, literals: Buffer.from(Float32Array.of(red).buffer) };
}

/** Each thread runs `body` with its index in R0, and stores R0 in its word of NVN's storage buffer 0. */
export function computeShader(body: string): CachedShader {
  const code = assembleMaxwell(`S2R R0, SR_TID.X; SHL R2, R0, 0x2; IADD.CC R2, R2, c[0][0x310]
    IADD.X R3, RZ, c[0][0x314]\n${body}\nSTG.E [R2], R0; EXIT`);
  return { stage: "compute", code, workgroupSize: [4, 1, 1], sharedBytes: 256 };
}

export function shadingModel(): ShadingModel {
  const vertex = vertexShader();
  const [plain, foggy] = [fragmentShader(0.25), fragmentShader(0.75, "FADD R1, R1, c[4][0x14]")];
  return {
    name: "water",
    options: { fog: ["off", "on"], weights: ["0", "1", "2"] },
    samplers: ["albedo"],
    blocks: { Scene: { time: 0 }, Material: { tint: 0, fogColor: 16 } },
    programs: [
      { choices: [0, 0], shaders: [vertex, plain] },
      { choices: [1, 0], shaders: [vertex, foggy] },
      { choices: [1, 2], shaders: [vertex, foggy] },
    ],
  };
}

export function zstd(bytes: Uint8Array, ...flags: string[]): Buffer {
  return execFileSync("zstd", ["-q", "-c", ...flags], { input: bytes, maxBuffer: 1 << 30 });
}

function pipelines(): Parameters<typeof yuzuCache>[0] {
  const compute = { ...computeShader("NOP"), textures: { 32: 2 }, jumpTable: [8, 16] };
  return [{ shaders: [vertexShader(), fragmentShader(0.5)], unsignedAttributes: [1] }, { shaders: [compute] }];
}

const pack = (): Buffer => nvnPack(vertexShader(), fragmentShader(0.5));

export const SWITCH_SAMPLES: Record<string, () => Uint8Array[]> = {
  nvn: () => [pack(), epicsh({ ...computeShader("NOP"), literals: words(1) })],
  bnsh: () => [bnsh([[vertexShader(), { ...fragmentShader(0.5), slots: [{ tint: 0 }, { color: 0 }] }]])],
  bfsha: () => [4, 7, 9].map((major) => bfsha([shadingModel()], major)),
  wrappers: () => [sarc({ "a.bfres": bfres({ "b.bin": yaz0(pack()) }) }), yaz0(sarc({ c: pack() })), zstd(pack())],
  yuzu: () => [yuzuCache(pipelines()), yuzuCache(pipelines(), 10, true)],
  // An archive lets one mutation reach any of its four files.
  ryujinx: () => [0, 1, 2].map((packing) => sarc(ryujinxCache(pipelines(), [packing]))),
};
