/** Dump folders of real compilers' code, as large as a benchmark asks. */
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { MachineState } from "../../src/guests/index.js";
import { compile } from "../../src/index.js";
import { acoCompute, acoGraphics } from "../../tools/corpus/aco/compile.js";
import { bytesOf } from "../../tools/corpus/bytes.js";
import { compileGlsl } from "../../tools/corpus/glslang.js";
import { Refusal } from "../../tools/corpus/programs.js";
import { randomProgram } from "../../tools/corpus/random-glsl/program.js";
import { sceneNamed, sceneNames } from "../../tools/corpus/scenes/catalogue.js";

export interface Dump {
  code: Uint8Array;
  state: MachineState;
}

const LARGE = 1000;
const LARGE_SEEDS = 24;

/** Both stages of every gl-transitions and glmark2 pair, through ACO. */
export function sceneShaders(): Dump[] {
  return sceneNames().flatMap((name) => {
    try {
      const { program } = sceneNamed(name);
      return Object.values(acoGraphics(program.vertex, program.fragment));
    } catch (error) {
      if (error instanceof Refusal) return [];
      throw error;
    }
  });
}

/** The benchmark kernels and random programs that have at least 1,000 instructions, through ACO. */
export function largeShaders(): Dump[] {
  const kernels = ["regs", "big"].map((name) => readFileSync(`bench/kernels/${name}.comp`, "utf8"));
  const programs = Array.from(
    { length: LARGE_SEEDS },
    (_, seed) => randomProgram(seed, { size: 120, floats: true }).source,
  );
  return [...kernels, ...programs]
    .map((source) => acoCompute(compileGlsl(source)))
    .filter(({ code, state }) => compile(code, { state }).stats.instructions >= LARGE);
}

/** Repeats the shaders to fill `count` files. Each gets its number after its end, so that the cache holds no two alike. */
export function writeDumps(folder: string, dumps: readonly Dump[], count: number): string[] {
  mkdirSync(folder, { recursive: true });
  return Array.from({ length: count }, (_, index) => {
    const { code, state } = dumps[index % dumps.length]!;
    const path = join(folder, `${index}.bin`);
    writeFileSync(path, Buffer.concat([code, bytesOf(Uint32Array.of(index))]));
    writeFileSync(`${path}.state.json`, JSON.stringify(state));
    return path;
  });
}
