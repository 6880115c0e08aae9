/**
 * Seeded random compute programs with nested if, else, switch, loops, break, continue and return, on uniform and
 * divergent conditions. They are free of races and of undefined values, so every correct translation leaves the same
 * bytes. The source is GLSL 4.30 that both Vulkan and OpenGL compilers take.
 */
import type { Size3 } from "../../../src/guests/state.js";
import { Random } from "../random.js";
import { type Features, INPUT_WORDS, OWN_WORDS, PRIVATE_WORDS } from "./expressions.js";
import { ATOMICS, BodyWriter, type FunctionSetting } from "./statements.js";

export const INPUT_BINDING = 0;
export const RESULT_BINDING = 1;

export interface ProgramOptions extends Partial<Features> {
  /** About how many statements `main` has. By default the seed chooses, from 6 to 36. */
  size?: number;
}

export interface RandomProgram {
  source: string;
  groups: Size3;
  workgroupSize: Size3;
  /** The storage buffers by binding, as they are before the run. */
  buffers: Record<number, Uint32Array>;
}

const GROUPS = 3;
/** Less than a wave, one wave of either size, a ragged last wave, and several waves. */
const WORKGROUP_SIZES = [24, 32, 64, 64, 80, 128];

/** All eight combinations of features in turn, for runs that want everything. */
export function featuresOfSeed(seed: number): Features {
  return { floats: (seed & 1) !== 0, memory: (seed & 2) !== 0, calls: (seed & 4) !== 0 };
}

export function randomProgram(seed: number, options: ProgramOptions = {}): RandomProgram {
  const random = new Random(seed);
  const features = { floats: false, memory: false, calls: false, ...options };
  const width = random.pick(WORKGROUP_SIZES);
  const lines = declarations(width, features);
  const callees: string[] = [];
  for (let count = features.calls ? random.between(1, 3) : 0; count > 0; count--) {
    const name = `helper${callees.length}`;
    lines.push(...helper(random, name, { features, callees: callees.slice(-1), size: random.between(2, 7) }));
    callees.push(name);
  }
  lines.push(...main(random, { features, callees, size: options.size ?? random.between(6, 36) }));
  return withInputs(random, width, lines);
}

/** A short program that has it all: a loop around other flow, exact floats, memory and a call. */
export function denseProgram(seed: number): RandomProgram {
  const random = new Random(seed);
  const features = { floats: true, memory: true, calls: true, exactFloats: true };
  const width = random.pick(WORKGROUP_SIZES);
  return withInputs(random, width, [
    ...declarations(width, features),
    ...helper(random, "helper0", { features, callees: [], size: random.between(1, 2) }),
    ...main(random, { features, callees: ["helper0"], size: random.between(3, 7), usesAll: true }),
  ]);
}

function withInputs(random: Random, width: number, lines: readonly string[]): RandomProgram {
  return {
    source: `${lines.join("\n")}\n`,
    groups: [GROUPS, 1, 1],
    workgroupSize: [width, 1, 1],
    buffers: {
      [INPUT_BINDING]: random.words(INPUT_WORDS),
      [RESULT_BINDING]: random.words(ATOMICS.length + GROUPS * width * OWN_WORDS).fill(0, 0, ATOMICS.length),
    },
  };
}

function declarations(width: number, features: Features): string[] {
  return [
    "#version 430",
    `layout(local_size_x = ${width}) in;`,
    `layout(std430, binding = ${INPUT_BINDING}) readonly buffer Inputs { uint inputs[]; };`,
    `layout(std430, binding = ${RESULT_BINDING}) buffer Results { uint counters[${ATOMICS.length}]; uint results[]; };`,
    ...(features.memory ? [`shared uint posted[${width}], kept[${width}];`, `uint notes[${PRIVATE_WORDS}];`] : []),
  ];
}

/** The variables that follow from `a`, `b` and `u`. */
function locals(features: Features): string[] {
  const floats = `  precise float x = float(a >> 22u) * 0.125 - 64.0, y = float(b >> 24u) * ${features.exactFloats ? 0.0625 : 0.015625};`;
  return [
    "  uint c = a * 2654435761u + b, v = u * 2246822519u + 7u, hash = 1u;",
    "  bool flag = (b & 16u) != 0u;",
    ...(features.floats ? [floats] : []),
  ];
}

/** One word that depends on every variable. */
function summary(features: Features): string {
  const floats = features.floats ? " + uint(int(x * 256.0)) * 13u + uint(int(y * 256.0)) * 17u" : "";
  return `hash * 31u + (a ^ b * 3u ^ c * 5u) + (u ^ v * 7u) + uint(flag)${floats}`;
}

function helper(random: Random, name: string, setting: Omit<FunctionSetting, "leave">): string[] {
  const { features } = setting;
  const leave = [`return ${summary(features)};`];
  const body = new BodyWriter(random, { ...setting, leave }).write();
  return ["", `uint ${name}(inout uint a, uint b, uint u) {`, ...locals(features), ...body, `  ${leave[0]}`, "}"];
}

function main(random: Random, setting: Omit<FunctionSetting, "leave">): string[] {
  const { features } = setting;
  const memory = features.memory ? ` + notes[c & ${PRIVATE_WORDS - 1}u] + kept[gl_LocalInvocationID.x]` : "";
  const save = `results[gl_GlobalInvocationID.x * ${OWN_WORDS}u] = ${summary(features)}${memory};`;
  const fillMemory = [
    `  for (uint i = 0u; i < ${PRIVATE_WORDS}u; i++) notes[i] = c + i;`,
    "  posted[gl_LocalInvocationID.x] = a + c;",
    "  kept[gl_LocalInvocationID.x] = b;",
    "  memoryBarrierShared();",
    "  barrier();",
  ];
  return [
    "",
    "void main() {",
    `  uint a = inputs[gl_GlobalInvocationID.x % ${INPUT_WORDS}u];`,
    `  uint b = results[gl_GlobalInvocationID.x * ${OWN_WORDS}u];`,
    "  uint u = inputs[gl_WorkGroupID.x + 100u];",
    ...locals(features),
    ...(features.memory ? fillMemory : []),
    ...new BodyWriter(random, { ...setting, leave: [save, "return;"] }).write(),
    `  ${save}`,
    "}",
  ];
}
