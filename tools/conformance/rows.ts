/** Every conformance run. Most are corpus × guest compilers × targets; docs/testing.md has the method of each. */

import { digest } from "../corpus/cache.js";
import {
  type Compiler,
  clang,
  GCN_BUILDS,
  GCN_CLANG,
  GLSLANG,
  NAK,
  NOUVEAU,
  outlinedNak,
  type ProgramCompiler,
  RADV_BUILDS,
  radv,
} from "./compilers.js";
import { DARKTABLE_LAUNCHES } from "./corpora/darktable.js";
import {
  PIGLIT_FIRST_DRAWS,
  PIGLIT_SCRIPTS,
  RANDOM_SCENES,
  scenes,
  VKBASALT,
  withScriptTotals,
} from "./corpora/draws.js";
import { GAMESCOPE } from "./corpora/gamescope.js";
import { GGML_LAUNCHES, GGML_SHADERS, GGML_WITHOUT_SUBGROUPS } from "./corpora/ggml.js";
import { alsoToTheLetter, openClTests } from "./corpora/opencl.js";
import * as programs from "./corpora/programs.js";
import { SCALED_SCENES } from "./corpora/scaled.js";
import * as unrun from "./corpora/unrun.js";
import {
  builds,
  type Host,
  interpreters,
  lavapipeHost,
  onDawnSubgroups,
  onHosts,
  WAVE_PROGRAMS,
} from "./corpora/waves.js";
import type { Environment, Row, Suite } from "./harness/suite.js";
import { type Compilers, type Corpus, everyNth, matrix, row, type Target, together } from "./matrix.js";
import { amdOpcodes, maxwellFamilies } from "./run/instructions.js";
import { HOST_ROUNDING } from "./run/recompiled.js";
import { DETERMINISM } from "./suites/determinism.js";
import { ERASED_MERGES } from "./suites/erased-merges.js";
import { GCN_SYNTAX } from "./suites/gcn-syntax.js";
import { GRAPHS } from "./suites/graphs.js";
import { LIBCLC } from "./suites/libclc.js";
import { LOCK_STEP } from "./suites/lock-step.js";
import { PIGLIT_ON_NOUVEAU } from "./suites/maxwell-piglit.js";
import { PIPELINES_ON_NOUVEAU } from "./suites/pipelines.js";
import { GCN_OPCODES, RDNA2_OPCODES } from "./suites/rdna2-opcodes.js";
import { RDNA2_SYNTAX } from "./suites/rdna2-syntax.js";
import { SHADER_CALLS } from "./suites/shader-calls.js";
import { acceptedGlsl, acceptedWgsl, becomesMsl, ifInputIsValid, perThread, validSpirv } from "./targets/compiled.js";
import {
  onDawn,
  onDawnBySeed,
  onInterpreter,
  onLavapipe,
  onlyFor,
  onlyUpTo,
  throughGlsl,
  underEachStructurizer,
  withinWebGpu,
} from "./targets/executed.js";
import { forNamedHosts } from "./targets/hosts.js";
import { resolvesNatively } from "./targets/kit.js";
import { asNakListsIt } from "./targets/nak-listing.js";
import { drawsWithNoState, validWithNoState, withoutHeaders } from "./targets/no-state.js";

const FRONT_ENDS = { glslang: GLSLANG, ACO: radv(), NAK };
const MESA = { "ACO, wave64": radv({ waveSize: 64 }), "ACO, wave32": radv({ waveSize: 32 }), NAK };
const CLANG = { clang: clang({ waveSize: 64 }) };
const CLANG_BUILDS = { "clang, wave64": clang({ waveSize: 64 }), "clang, wave32": clang({ waveSize: 32 }) };
const GCN_ACO = { ACO: GCN_BUILDS.ACO! };
const GCN_FLAT = { clang: GCN_CLANG.clang! };

const DRAWN = onLavapipe("lavapipe", HOST_ROUNDING);
const GLSL_DRAWN = throughGlsl(undefined, HOST_ROUNDING);
const FUSED = onLavapipe("fused in software");

/** lavapipe's subgroup is as wide as its vectors, which it fixes once in a process. At four lanes it compiles fastest. */
const lavapipeLanes = (lanes: number) => ({ LP_NATIVE_VECTOR_WIDTH: `${32 * lanes}` });

const hashOf = (name: string): number => Number.parseInt(digest([name]).slice(0, 4), 16);

function oneOf<Each>(compilers: Record<string, Each>, choice: number): Record<string, Each> {
  const entries = Object.entries(compilers);
  return Object.fromEntries([entries[choice % entries.length]!]);
}

/** Bit 0 chooses the wave size, and bit 1 the chip. */
const acoBy = (bits: number) => radv({ waveSize: bits & 1 ? 32 : 64, family: bits & 2 ? "navi10" : "navi21" });

const radvBy = (choice: number) => Object.values(oneOf(RADV_BUILDS, choice))[0]!;

/** Each part has a stride. `STRIDE=1` runs them whole. */
function sampled(goal: number, parts: Record<string, readonly [stride: number, suite: Suite]>): Row {
  const strided = Object.entries(parts).map(([part, [stride, suite]]) => [
    part,
    everyNth(Number(process.env.STRIDE ?? stride), suite),
  ]);
  return together(goal, Object.fromEntries(strided));
}

function allThree(name: string): Record<string, ProgramCompiler> {
  const waveSize = /[13579]$/.test(name) ? 32 : 64;
  return { ACO: radv({ waveSize }), clang: clang({ waveSize }), NAK };
}

/** Half of the seeds go to clang, and half to ACO and NAK. */
function byHalves(seed: string): Record<string, ProgramCompiler> {
  const { clang: llvm, ...mesa } = allThree(seed);
  return Number(seed) & 2 ? { clang: llvm! } : mesa;
}

function inLaneMode<Each extends Compiler>(corpus: Corpus<Each>, compilers: Compilers<NoInfer<Each>>): Suite {
  return matrix({ corpus, compilers, targets: [perThread], mayRefuse: true });
}

function wavesOn(hosts: () => Host[], environment?: Environment): Suite {
  return matrix({ corpus: WAVE_PROGRAMS, compilers: { "ACO and NAK": {} }, targets: [onHosts(hosts)], environment });
}

const wavesOnLavapipe = (lanes: number): Suite => wavesOn(() => [lavapipeHost()], lavapipeLanes(lanes));

/** The corpora whose output in a language is only compiled. */
function acceptedBy(target: Target): Record<string, Suite> {
  const accepted = <Each extends Compiler>(corpus: Corpus<Each>, compilers: Compilers<NoInfer<Each>>): Suite =>
    matrix({ corpus, compilers, targets: [ifInputIsValid(target)], mayRefuse: true });
  return {
    "gl-transitions": accepted(unrun.sceneShaders("gl-transitions/"), FRONT_ENDS),
    glmark2: accepted(unrun.sceneShaders("glmark2/"), FRONT_ENDS),
    "piglit's graphics": accepted(unrun.PIGLIT_GRAPHICS, (name) => ({
      glslang: GLSLANG,
      RADV: radvBy(hashOf(name)),
    })),
    "piglit's compute": accepted(unrun.PIGLIT_COMPUTE, { glslang: GLSLANG, ACO: radv() }),
    // nouveau's code is not cached, and each test starts an OpenGL driver.
    "piglit on nouveau": accepted(everyNth(6, unrun.NOUVEAU_SHADERS), { nouveau: {} }),
    "piglit's OpenCL": accepted(unrun.PIGLIT_KERNELS, CLANG),
    darktable: accepted(unrun.DARKTABLE_KERNELS, CLANG),
    "NVIDIA's display driver": accepted(unrun.DISPLAY_SHADERS, { NVIDIA: {} }),
    "wave programs": accepted(WAVE_PROGRAMS, { "ACO and NAK": {} }),
    "lowered shader calls": accepted(unrun.LOWERED_CALLS, { "SPIR-V": {} }),
  };
}

function inKit<Each extends Compiler>(corpus: Corpus<Each>, compilers: Compilers<NoInfer<Each>>): Suite {
  return matrix({ corpus, compilers, targets: [resolvesNatively], mayRefuse: true });
}

const EACH_GUEST = { RDNA2: radv(), GCN: GCN_BUILDS.ACO!, NAK };
const eachGuest = (name: string) => ({ ...EACH_GUEST, RDNA2: Object.values(oneOf(RADV_BUILDS, hashOf(name)))[0]! });

export const ROWS: Record<string, Row> = {
  differential: row({
    goal: 1,
    corpus: programs.DENSE_PROGRAMS,
    compilers(name) {
      const seed = Number(name);
      const aco = acoBy(seed);
      return {
        [`ACO, wave${aco.waveSize}`]: aco,
        NAK,
        ...(seed % 15 === 0 && { "NAK, with calls": outlinedNak(seed) }),
        // clang takes as long as all the rest. An odd step meets both wave sizes.
        ...(seed % 25 === 0 && { "clang, with calls": clang({ waveSize: aco.waveSize }) }),
      };
    },
    targets: [onInterpreter(), onLavapipe(), onDawn()],
    mayRefuse: true,
    bugs: [{ compilers: /clang/, cause: "clang miscompiles an unsigned remainder", hits: (seed) => seed === "1900" }],
    environment: { ...lavapipeLanes(4), LP_NUM_THREADS: "0", MESA_SHADER_CACHE_DISABLE: "true" },
  }),
  "long-programs": row({
    goal: 1,
    corpus: programs.LONG_PROGRAMS,
    compilers: allThree,
    targets: [onInterpreter()],
    mayRefuse: true,
    bugs: [
      { compilers: /ACO/, cause: "ACO leaves EXEC unrestored", hits: (name) => name === "100 statements, seed 7" },
      { compilers: /./, cause: "lavapipe miscompiles the source", hits: (name) => /^1000 .* [01]$/.test(name) },
    ],
  }),
  "portable-programs": row({
    goal: 1,
    corpus: programs.PORTABLE_PROGRAMS,
    compilers: byHalves,
    targets: [onInterpreter()],
    mayRefuse: true,
    environment: lavapipeLanes(4),
  }),
  "lane-mode": together(0.99, {
    random: inLaneMode(programs.PORTABLE_PROGRAMS, byHalves),
    long: inLaneMode(programs.LONG_PROGRAMS, allThree),
    darktable: inLaneMode(unrun.DARKTABLE_KERNELS, CLANG),
    ggml: inLaneMode(GGML_WITHOUT_SUBGROUPS, MESA),
  }),
  waves: together(1, {
    interpreted: wavesOn(interpreters),
    "128 bits": wavesOnLavapipe(4),
    "256 bits": wavesOnLavapipe(8),
    "512 bits": wavesOnLavapipe(16),
    WGSL: matrix({ corpus: WAVE_PROGRAMS, compilers: { "ACO and NAK": {} }, targets: [onDawnSubgroups] }),
  }),
  "lock-step": { goal: 1, ungraded: /^ranks, (?!masks)/, suite: LOCK_STEP },
  "random-draws": row({
    goal: 1,
    corpus: RANDOM_SCENES,
    compilers: (seed) => ({ ...oneOf(RADV_BUILDS, Number(seed)), NAK }),
    targets: [DRAWN],
  }),
  determinism: { goal: 1, suite: DETERMINISM },

  random: row({
    goal: 1,
    corpus: programs.mixedPrograms(200),
    compilers: (seed) => ({ ACO: acoBy(Number(seed) >> 3) }),
    targets: [
      ...underEachStructurizer("lavapipe", onLavapipe),
      onInterpreter("auto, interpreter"),
      onInterpreter("dispatch --keep-masks, interpreter", { structurizer: "dispatch", keepMasks: true }),
    ],
    instructionsOf: amdOpcodes,
  }),
  pictures: row({
    goal: 0.95,
    ungraded: /fused/,
    corpus: scenes(),
    compilers: RADV_BUILDS,
    targets: [DRAWN, becomesMsl, validWithNoState, drawsWithNoState, onlyFor("navi21, wave64, NGG", FUSED)],
    instructionsOf: amdOpcodes,
  }),
  "shader-tests": row({
    goal: 0.95,
    corpus: PIGLIT_SCRIPTS,
    compilers: (name) => oneOf(RADV_BUILDS, hashOf(name)),
    targets: [withScriptTotals(DRAWN), becomesMsl, validWithNoState, drawsWithNoState],
    mayRefuse: true,
  }),
  "glsl-compute": row({
    goal: 1,
    corpus: unrun.PIGLIT_COMPUTE,
    compilers: { "navi21, wave64": radv(), "navi10, wave32": radv({ family: "navi10", waveSize: 32 }) },
    targets: [validSpirv],
    mayRefuse: true,
  }),
  opencl: row({
    goal: 0.995,
    ungraded: /^to the letter/,
    corpus: openClTests("all"),
    compilers: CLANG_BUILDS,
    targets: [onLavapipe(), onInterpreter()].map(alsoToTheLetter),
    instructionsOf: amdOpcodes,
    environment: lavapipeLanes(4),
  }),
  darktable: together(1, {
    compiled: matrix({
      corpus: unrun.DARKTABLE_KERNELS,
      compilers: CLANG_BUILDS,
      targets: [validSpirv, validWithNoState, onlyFor("clang, wave64", becomesMsl)],
    }),
    "against PoCL": matrix({ corpus: DARKTABLE_LAUNCHES, compilers: CLANG_BUILDS, targets: [onLavapipe()] }),
  }),
  ggml: row({
    goal: 1,
    corpus: GGML_SHADERS,
    compilers: MESA,
    targets: [validSpirv, validWithNoState],
    mayRefuse: true,
  }),
  "ggml-launches": row({
    goal: 1,
    corpus: GGML_LAUNCHES,
    compilers: MESA,
    targets: [onInterpreter(), onlyUpTo(3000, onLavapipe())],
    mayRefuse: true,
    environment: lavapipeLanes(8),
  }),
  gamescope: row({
    goal: 1,
    corpus: GAMESCOPE,
    compilers: MESA,
    targets: [validSpirv, validWithNoState, onLavapipe()],
    mayRefuse: true,
  }),
  vkbasalt: row({ goal: 1, corpus: VKBASALT, compilers: MESA, targets: [validSpirv, validWithNoState, DRAWN] }),
  rocr: row({ goal: 1, corpus: unrun.ROCR_KERNELS, compilers: { AMD: {} }, targets: [validSpirv, validWithNoState] }),
  "rdna2-opcodes": { goal: 1, suite: RDNA2_OPCODES },
  "rdna2-syntax": { goal: 1, suite: RDNA2_SYNTAX },

  "gcn-random": together(1, {
    programs: matrix({
      corpus: programs.mixedPrograms(200),
      compilers: (seed) => ({ ...GCN_ACO, ...(Number(seed) % 5 === 0 && GCN_CLANG) }),
      targets: [onLavapipe(), onInterpreter(), onlyFor("ACO", onDawn())],
      environment: lavapipeLanes(4),
    }),
    draws: matrix({
      corpus: RANDOM_SCENES,
      compilers: (seed) => oneOf(GCN_BUILDS, Number(seed)),
      targets: [DRAWN],
    }),
    waves: matrix({
      corpus: { ...WAVE_PROGRAMS, cases: () => builds(["gcn"]) },
      compilers: { ACO: {} },
      targets: [onHosts(() => [lavapipeHost(), ...interpreters().slice(3, 6)])],
    }),
  }),
  "gcn-pictures": row({
    goal: 0.95,
    corpus: scenes(),
    compilers: GCN_BUILDS,
    targets: [DRAWN, validWithNoState, drawsWithNoState, onlyFor("ACO", onDawn())],
    instructionsOf: amdOpcodes,
  }),
  "gcn-shader-tests": row({
    goal: 0.95,
    corpus: PIGLIT_SCRIPTS,
    compilers: (name) => oneOf(GCN_BUILDS, hashOf(name)),
    targets: [withScriptTotals(DRAWN), validWithNoState],
    mayRefuse: true,
    instructionsOf: amdOpcodes,
  }),
  "gcn-opencl": row({
    goal: 0.995,
    corpus: openClTests("all"),
    compilers: (name) => oneOf(GCN_CLANG, hashOf(name)),
    mayRefuse: true,
    targets: [onLavapipe(), onInterpreter()],
    instructionsOf: amdOpcodes,
    environment: lavapipeLanes(4),
  }),
  "gcn-programs": together(1, {
    gamescope: matrix({
      corpus: GAMESCOPE,
      compilers: GCN_ACO,
      targets: [validSpirv, validWithNoState, onLavapipe()],
      mayRefuse: true,
    }),
    vkBasalt: matrix({ corpus: VKBASALT, compilers: GCN_ACO, targets: [validSpirv, validWithNoState, DRAWN] }),
    "piglit's compute": matrix({
      corpus: unrun.PIGLIT_COMPUTE,
      compilers: GCN_ACO,
      targets: [validSpirv],
      mayRefuse: true,
    }),
    darktable: matrix({ corpus: unrun.DARKTABLE_KERNELS, compilers: GCN_FLAT, targets: [validSpirv], mayRefuse: true }),
    "darktable against PoCL": matrix({
      corpus: DARKTABLE_LAUNCHES,
      compilers: GCN_FLAT,
      targets: [onLavapipe()],
      mayRefuse: true,
    }),
    ggml: matrix({ corpus: everyNth(8, GGML_SHADERS), compilers: GCN_ACO, targets: [validSpirv], mayRefuse: true }),
  }),
  "gcn-opcodes": { goal: 1, suite: GCN_OPCODES },
  "gcn-syntax": { goal: 1, suite: GCN_SYNTAX },

  "maxwell-random": row({
    goal: 1,
    corpus: programs.mixedPrograms(100),
    compilers: { NAK, nouveau: NOUVEAU },
    targets: underEachStructurizer("lavapipe", onLavapipe),
    mayRefuse: true,
    bugs: [
      {
        compilers: /nouveau/,
        cause: "nouveau miscompiles a `continue` inside two switches",
        hits: programs.continuesThroughTwoSwitches,
      },
    ],
    instructionsOf: maxwellFamilies,
  }),
  "maxwell-transitions": row({
    goal: 0.95,
    ungraded: /fused/,
    corpus: scenes("gl-transitions/"),
    compilers: { NAK },
    targets: [DRAWN, becomesMsl, withoutHeaders({ isa: "maxwell" }, DRAWN), FUSED],
    instructionsOf: maxwellFamilies,
  }),
  "maxwell-piglit": { goal: 0.95, suite: PIGLIT_ON_NOUVEAU },
  "maxwell-pipelines": { goal: 0.99, suite: everyNth(Number(process.env.STRIDE ?? 12), PIPELINES_ON_NOUVEAU) },
  "maxwell-nvidia": row({
    goal: 1,
    corpus: unrun.DISPLAY_SHADERS,
    compilers: { NVIDIA: {} },
    targets: [validSpirv, becomesMsl, withoutHeaders({}, validSpirv)],
  }),
  "maxwell-listing": together(1, {
    scenes: matrix({ corpus: unrun.sceneShaders("gl-transitions/"), compilers: { NAK }, targets: [asNakListsIt] }),
    programs: matrix({ corpus: unrun.RANDOM_SHADERS, compilers: { NAK }, targets: [asNakListsIt] }),
  }),

  hosts: sampled(
    1,
    Object.fromEntries(
      Object.entries(acceptedBy(forNamedHosts))
        .filter(([part]) => part !== "lowered shader calls")
        .map(([part, suite]) => [part, [23, suite] as const]),
    ),
  ),
  scaling: row({
    goal: 1,
    corpus: SCALED_SCENES,
    compilers: { ACO: radv(), "ACO, GCN": GCN_BUILDS.ACO!, NAK },
    targets: [onLavapipe()],
    environment: { WAVELIFT_VALIDATE: "1" },
  }),

  "erased-merges": { goal: 0.99, suite: ERASED_MERGES },
  graphs: { goal: 1, suite: GRAPHS },
  libclc: { goal: 1, suite: LIBCLC },
  "shader-calls": { goal: 1, suite: SHADER_CALLS },

  "native-resolver": together(1, {
    pictures: inKit(scenes(), eachGuest),
    "random draws": inKit(everyNth(8, RANDOM_SCENES), eachGuest),
    "piglit's draws": inKit(everyNth(16, PIGLIT_FIRST_DRAWS), eachGuest),
    "random programs": inKit(programs.mixedPrograms(16), EACH_GUEST),
    "piglit's OpenCL": inKit(everyNth(10, openClTests("first")), { ...CLANG, "clang for GCN": GCN_CLANG.clang! }),
    darktable: inKit(everyNth(3, DARKTABLE_LAUNCHES), { ...CLANG, "clang for GCN": GCN_CLANG.clang! }),
    ggml: inKit(everyNth(24, GGML_LAUNCHES), EACH_GUEST),
    gamescope: inKit(GAMESCOPE, EACH_GUEST),
    vkBasalt: inKit(VKBASALT, eachGuest),
  }),

  "wgsl-flow": together(1, {
    graphs: matrix({
      corpus: programs.GRAPH_PROGRAMS,
      compilers: { "SPIR-V": {} },
      targets: underEachStructurizer("WGSL on Dawn", onDawn),
    }),
    programs: matrix({
      corpus: programs.mixedPrograms(96),
      compilers: (seed) => ({ ...FRONT_ENDS, ACO: radv({ waveSize: Number(seed) & 8 ? 32 : 64 }) }),
      targets: [onDawnBySeed],
    }),
  }),
  "wgsl-pictures": { goal: 0.95, suite: matrix({ corpus: scenes(), compilers: FRONT_ENDS, targets: [onDawn()] }) },
  "wgsl-shader-tests": row({
    goal: 0.95,
    corpus: everyNth(3, PIGLIT_FIRST_DRAWS),
    compilers: (name) => ({ glslang: GLSLANG, ...oneOf({ ACO: radv(), NAK }, hashOf(name)) }),
    targets: [withinWebGpu(onDawn())],
    mayRefuse: true,
  }),
  "wgsl-kernels": {
    goal: 0.95,
    suite: matrix({ corpus: everyNth(2, openClTests("first")), compilers: CLANG, targets: [withinWebGpu(onDawn())] }),
  },
  "wgsl-accepted": together(0.99, acceptedBy(withinWebGpu(acceptedWgsl))),

  "glsl-runs": sampled(0.97, {
    graphs: [4, matrix({ corpus: programs.GRAPH_PROGRAMS, compilers: { "SPIR-V": {} }, targets: [throughGlsl()] })],
    programs: [
      7,
      matrix({
        corpus: programs.mixedPrograms(96),
        compilers: (seed) => ({ ...FRONT_ENDS, ACO: acoBy(Number(seed) >> 3) }),
        targets: [throughGlsl()],
      }),
    ],
    "GCN's programs": [
      11,
      matrix({ corpus: programs.mixedPrograms(96), compilers: GCN_ACO, targets: [throughGlsl()] }),
    ],
    "GCN's pictures": [13, matrix({ corpus: scenes(), compilers: GCN_ACO, targets: [GLSL_DRAWN] })],
    dense: [
      151,
      matrix({
        corpus: programs.DENSE_PROGRAMS,
        compilers: (seed) => ({ ACO: acoBy(Number(seed)), NAK }),
        targets: [throughGlsl()],
        mayRefuse: true,
      }),
    ],
    pictures: [
      3,
      matrix({
        corpus: scenes(),
        compilers: (name) => ({ ...(hashOf(name) % 4 === 0 && { glslang: GLSLANG }), RADV: radvBy(hashOf(name)), NAK }),
        targets: [GLSL_DRAWN],
      }),
    ],
    draws: [
      13,
      matrix({
        corpus: RANDOM_SCENES,
        compilers: (seed) => ({ RADV: radvBy(Number(seed)), NAK }),
        targets: [GLSL_DRAWN],
      }),
    ],
    "piglit's graphics": [
      17,
      matrix({
        corpus: PIGLIT_FIRST_DRAWS,
        compilers: (name) => ({ glslang: GLSLANG, ...oneOf({ ACO: radv(), NAK }, hashOf(name)) }),
        targets: [ifInputIsValid(GLSL_DRAWN)],
        mayRefuse: true,
      }),
    ],
    OpenCL: [
      11,
      matrix({
        corpus: openClTests("first"),
        compilers: CLANG,
        targets: [throughGlsl()],
        environment: lavapipeLanes(4),
      }),
    ],
    ggml: [
      19,
      matrix({
        corpus: GGML_LAUNCHES,
        compilers: MESA,
        targets: [onlyUpTo(3000, throughGlsl())],
        mayRefuse: true,
        environment: lavapipeLanes(8),
      }),
    ],
  }),
  "glsl-accepted": sampled(1, {
    ...Object.fromEntries(
      Object.entries(acceptedBy(acceptedGlsl)).map(([part, suite]) => [part, [19, suite] as const]),
    ),
    ggml: [97, matrix({ corpus: GGML_SHADERS, compilers: FRONT_ENDS, targets: [acceptedGlsl], mayRefuse: true })],
    ROCr: [3, matrix({ corpus: unrun.ROCR_KERNELS, compilers: { AMD: {} }, targets: [acceptedGlsl] })],
  }),
};
