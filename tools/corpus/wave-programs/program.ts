/** GLSL whose threads work together, each program with what it must compute, written out in plain TypeScript. */
import type { Size3 } from "../../../src/guests/state.js";
import type { ComputeInputs } from "../aco/bind.js";
import { Random } from "../random.js";

export const RESULTS = 1;
const GROUPS = 2;

/** A thread, with its index in the workgroup, its lane, and its two random inputs. */
export interface Thread {
  i: number;
  lane: number;
  x: number;
  y: number;
}

export interface Surroundings {
  /** The threads that exist, by lane. */
  wave: Thread[];
  group: Thread[];
  waveSize: number;
}

export interface WaveProgram {
  /** Statements that leave a word in `r`. They have `i`, `lane`, `x`, `y`, the size `N`, and `shared uint s[2 * N]`. */
  glsl: string;
  expected(thread: Thread, around: Surroundings): number;
  /** The workgroups that it is right for, by default all. */
  suits?(threads: number, waveSize: number): boolean;
}

export interface WaveCase extends ComputeInputs {
  source: string;
  expected: Uint32Array;
}

const EXTENSIONS = ["ballot", "vote", "arithmetic", "clustered", "shuffle", "shuffle_relative", "quad"];

export const xs = (threads: readonly Thread[]): number[] => threads.map(({ x }) => x);
export const hasWholeWaves = (threads: number, waveSize: number): boolean => threads % waveSize === 0;
export const sum = (values: readonly number[]): number => values.reduce((total, value) => (total + value) >>> 0, 0);

export function instantiate(program: WaveProgram, size: Size3, waveSize: number): WaveCase {
  const count = size[0] * size[1] * size[2];
  const source = `#version 460
${EXTENSIONS.map((name) => `#extension GL_KHR_shader_subgroup_${name} : require`).join("\n")}
layout(local_size_x = ${size[0]}, local_size_y = ${size[1]}, local_size_z = ${size[2]}) in;
layout(binding = 0) readonly buffer Inputs { uvec2 inputs[]; };
layout(binding = ${RESULTS}) buffer Results { uint results[]; };
const uint N = ${count};
shared uint s[2 * N];
void main() {
  uint i = gl_LocalInvocationIndex, lane = gl_SubgroupInvocationID, base = gl_WorkGroupID.x * N;
  uint x = inputs[base + i].x, y = inputs[base + i].y, r = 0;
  ${program.glsl}
  results[base + i] = r;
}
`;
  const inputs = new Random(count).words(2 * GROUPS * count);
  const expected = new Uint32Array(GROUPS * count);
  for (let base = 0; base < expected.length; base += count) {
    const group = Array.from({ length: count }, (_, i): Thread => {
      return { i, lane: i % waveSize, x: inputs[2 * (base + i)]!, y: inputs[2 * (base + i) + 1]! };
    });
    for (const thread of group) {
      const first = thread.i - thread.lane;
      expected[base + thread.i] = program.expected(thread, {
        wave: group.slice(first, first + waveSize),
        group,
        waveSize,
      });
    }
  }
  return {
    source,
    expected,
    groups: [GROUPS, 1, 1],
    buffers: { 0: inputs, [RESULTS]: new Uint32Array(expected.length) },
  };
}
