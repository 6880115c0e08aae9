/** Writes tests/quick/corpus: our own shaders as the guests' compilers build them, with what they must compute. */
import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { hex } from "../../src/support/bytes.js";
import { clang, type Dispatched, dispatched, NAK, radv } from "../conformance/compilers.js";
import { lavapipe } from "../conformance/run/devices.js";
import { runOnce } from "../conformance/run/launch.js";
import { originalDispatch } from "../conformance/run/original.js";
import type { ComputeInputs } from "../corpus/aco/bind.js";
import type { AcoOptions } from "../corpus/aco/compile.js";
import { bytesOf } from "../corpus/bytes.js";
import { digest } from "../corpus/cache.js";
import { compileGlsl, linkGlsl } from "../corpus/glslang.js";
import { Random } from "../corpus/random.js";
import { denseProgram, RESULT_BINDING } from "../corpus/random-glsl/program.js";
import { randomScene } from "../corpus/scenes/random-scene.js";
import type { Program } from "../corpus/scenes/scene.js";
import { BARRIER_PROGRAMS } from "../corpus/wave-programs/barriers.js";
import { instantiate } from "../corpus/wave-programs/program.js";
import { SUBGROUP_PROGRAMS } from "../corpus/wave-programs/subgroups.js";

export const CORPUS = "tests/quick/corpus";

const SEEDS = [0, 1, 2, 3, 4, 5];
const KERNELS = ["exits.comp", "waves/scan.glsl", "waves/compaction.glsl"];
const BARRIERS = ["tree-reduction", "loop-bounded-by-a-load", "histogram"];
const SUBGROUPS = ["ballot", "scans", "divergent-scan", "group-by-key"];

type Files = Record<string, Uint8Array>;

const kernelText = (file: string): string => readFileSync(`bench/kernels/${file}`, "utf8");

const json = (value: unknown, replacer?: (key: string, value: unknown) => unknown): Uint8Array =>
  Buffer.from(`${JSON.stringify(value, replacer)}\n`);

/** Data are named by their hash, so that the builds of one source share them. */
function jobFiles(name: string, { job: { shaders, ...job }, results }: Dispatched): Files {
  const { code, state } = shaders[0]!;
  const files: Files = { [`${name}.bin`]: code };
  const stored = (bytes: Uint8Array): { file: string } => {
    const file = `${digest([bytes]).slice(0, 8)}.data`;
    files[file] = bytes;
    return { file };
  };
  files[`${name}.job.json`] = json({ shader: `${name}.bin`, state, ...job }, (_, value) => {
    if (value instanceof Map) return Object.fromEntries([...value].map(([bank, bytes]) => [bank, stored(bytes)]));
    if (!(value instanceof Object && "bytes" in value)) return value;
    const { address, bytes } = value as { address?: number; bytes: Uint8Array };
    return { address: address && hex(address), ...stored(bytes), save: value === results ? "out.bin" : undefined };
  });
  return files;
}

function computeFiles(source: string, inputs: ComputeInputs, waveSize: 32 | 64, expected?: Uint8Array): Files {
  const spirv = compileGlsl(source);
  return {
    "expected.bin": expected ?? runOnce(originalDispatch(lavapipe(), spirv, inputs))[RESULT_BINDING]!,
    ...jobFiles("aco", dispatched(radv({ waveSize }).bind(spirv, inputs))),
    ...((waveSize === 32 || !expected) && jobFiles("nak", dispatched(NAK.bind(spirv, inputs)))),
  };
}

function randomFiles(seed: number): Files {
  const program = denseProgram(seed);
  const kernel = seed < 3 && jobFiles("clang", clang({ waveSize: seed & 1 ? 64 : 32 }).dispatch(program));
  return { ...computeFiles(program.source, program, seed & 1 ? 32 : 64), ...kernel };
}

/** The benchmark's tables are cut to 256 words, and its output trades bindings with the table of words. */
function kernelFiles(file: string): Files {
  const source = (file.startsWith("waves/") ? ["waves/common.glsl", file] : [file])
    .map(kernelText)
    .join("")
    .replaceAll("& 65535", "& 255")
    .replace(/binding = ([12])/g, (_, binding: string) => `binding = ${3 - Number(binding)}`);
  const random = new Random(1);
  const buffers = { 0: random.fractions(256), 1: new Uint32Array(128), 2: random.words(256), 3: random.fractions(16) };
  return computeFiles(source, { groups: [1, 1, 1], buffers, pushConstants: Uint32Array.of(0x9e3779ba, 0) }, 64);
}

function barrierFiles(name: string): Files {
  const program = instantiate(BARRIER_PROGRAMS[name]!, [128, 1, 1], 64);
  return computeFiles(program.source, program, 64);
}

/** These depend on the wave's size, which lavapipe cannot have, so each program's own model gives the words. */
function subgroupFiles(name: string, waveSize: 32 | 64): Files {
  const program = instantiate(SUBGROUP_PROGRAMS[name]!, [7, 5, 2], waveSize);
  return computeFiles(program.source, program, waveSize, bytesOf(program.expected));
}

function drawFiles(program: Program, options: AcoOptions): Files {
  const files: Files = {};
  for (const [name, compiler] of Object.entries({ aco: radv(options), nak: NAK })) {
    for (const { code, state } of compiler.stages(program)) {
      files[`${name}-${state!.stage}.bin`] = code;
      files[`${name}-${state!.stage}.bin.state.json`] = json(state);
    }
  }
  return files;
}

/** By their paths in the corpus. */
export function corpusFiles(): [path: string, bytes: Uint8Array][] {
  const inFolder = (folder: string, files: Files): [string, Uint8Array][] =>
    Object.entries(files).map(([name, bytes]) => [`${folder}/${name}`, bytes]);
  // Maxwell counts instances from the draw's first, which WebGPU does not tell.
  const byVertex = kernelText("instanced.vert").replaceAll("gl_InstanceIndex", "gl_VertexIndex");
  const { vert, frag } = linkGlsl({ vert: byVertex, frag: kernelText("instanced.frag") });
  return [
    ...SEEDS.map((seed) => inFolder(`random-${seed}`, randomFiles(seed))),
    ...KERNELS.map((file) => inFolder(`kernel-${/(\w+)\./.exec(file)![1]}`, kernelFiles(file))),
    ...BARRIERS.map((name) => inFolder(name, barrierFiles(name))),
    ...SUBGROUPS.flatMap((name) =>
      ([32, 64] as const).map((size) => inFolder(`${name}-${size}`, subgroupFiles(name, size))),
    ),
    inFolder("random-scene", drawFiles(randomScene(1).program, { waveSize: 64 })),
    inFolder("instanced", drawFiles({ vertex: vert, fragment: frag }, { waveSize: 32, ngg: true })),
  ].flat();
}

if (import.meta.url === pathToFileURL(process.argv[1]!).href) {
  const files = corpusFiles();
  rmSync(CORPUS, { recursive: true, force: true });
  for (const [path, bytes] of files) {
    mkdirSync(dirname(join(CORPUS, path)), { recursive: true });
    writeFileSync(join(CORPUS, path), bytes);
  }
}
