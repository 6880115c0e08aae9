/**
 * Threads that talk through memory and use no subgroup operation. Compilers delete the barriers where a workgroup is one
 * wave, and some of these programs lean on what AMD's hardware gives beyond Vulkan's rules.
 */
import { hasWholeWaves, sum, type WaveProgram, xs } from "./program.js";

const isPowerOfTwo = (threads: number): boolean => (threads & (threads - 1)) === 0;

/** A 1 that the compiler cannot know, and that no analysis can tell to be the same for all threads. */
const LOADED_ONE = "(results[base + i] + 1)";

export const BARRIER_PROGRAMS: Record<string, WaveProgram> = {
  exchange: {
    glsl: "s[i] = x; barrier(); r = s[y % N]; barrier(); s[i] = r + y; barrier(); r = s[N - 1 - i];",
    expected({ i }, { group }) {
      const { y } = group.at(-1 - i)!;
      return group[y % group.length]!.x + y;
    },
  },
  "one-writer": {
    glsl: "if (i == N - 1) s[0] = x; barrier(); if (i != N - 1) r = s[0];",
    expected: ({ i }, { group }) => (i === group.length - 1 ? 0 : group.at(-1)!.x),
  },
  "tree-reduction": {
    glsl: `s[i] = x; barrier();
      for (uint step = N / 2 + inputs[0].x / 0xffffffffu; step > 0; step /= 2) { if (i < step) s[i] += s[i + step]; barrier(); }
      r = s[0];`,
    expected: (_, { group }) => sum(xs(group)),
    suits: isPowerOfTwo,
  },
  histogram: {
    glsl: "s[i] = 0; barrier(); atomicAdd(s[y % N], x); barrier(); r = atomicAdd(s[i], y);",
    expected: ({ i }, { group }) => sum(xs(group.filter(({ y }) => y % group.length === i))),
  },
  "through-a-buffer": {
    glsl: `results[base + i] = x; groupMemoryBarrier(); barrier();
      r = results[base + N - 1 - i]; groupMemoryBarrier(); barrier();`,
    expected: ({ i }, { group }) => group.at(-1 - i)!.x,
  },
  "loop-bounded-by-a-load": {
    glsl: `r = x;
      for (uint turn = 0; turn < 3 * ${LOADED_ONE}; turn++) { s[i] = r; barrier(); r = s[(i + 7) % N] + turn; barrier(); }`,
    expected: ({ i }, { group }) => group[(i + 21) % group.length]!.x + 3,
  },
  "threads-that-end": {
    glsl: `if (i > N / 3) return;
      r = x;
      for (uint turn = 0; turn < 2 + (inputs[base].x & 1); turn++) { s[i] = r; barrier(); r = s[N / 3 - i] + 1; barrier(); }`,
    expected({ i, x }, { group }) {
      const last = Math.floor(group.length / 3);
      if (i > last) return 0;
      return group[0]!.x & 1 ? group[last - i]!.x + 3 : x + 2;
    },
  },
  "waves-that-end-after-a-store": {
    glsl: "s[i] = x; if (gl_SubgroupID == 0) { barrier(); r = s[N - 1 - i]; }",
    expected: ({ i }, { group, waveSize }) => (i < waveSize ? group.at(-1 - i)!.x : 0),
  },
  "waves-at-different-barriers": {
    glsl: `if ((gl_SubgroupID & 1) == 0) { s[i] = x; barrier(); r = s[N - 1 - i]; s[N + i] = r; barrier(); r += s[2 * N - 1 - i]; }
      else { s[i] = y; barrier(); s[N + i] = 3 * s[N - 1 - i]; barrier(); r = s[2 * N - 1 - i] ^ 1; }`,
    expected({ i }, { group, waveSize }) {
      const isEven = (at: number): boolean => Math.floor(at / waveSize) % 2 === 0;
      const posted = (at: number): number => (isEven(at) ? group[at]!.x : group[at]!.y);
      const partner = group.length - 1 - i;
      const answer = (isEven(partner) ? 1 : 3) * posted(i);
      return isEven(i) ? posted(partner) + answer : answer ^ 1;
    },
  },
  "lock-step-exchange": {
    glsl: "s[i] = x; subgroupBarrier(); r = s[i - lane + y % gl_SubgroupSize]; subgroupBarrier(); s[i] = r; barrier(); r = s[N - 1 - i];",
    expected({ i }, { group, waveSize }) {
      const partner = group.at(-1 - i)!;
      return group[partner.i - partner.lane + (partner.y % waveSize)]!.x;
    },
    suits: hasWholeWaves,
  },
  "lock-step-scan": {
    glsl: `s[i] = x; subgroupBarrier();
      for (uint step = ${LOADED_ONE}; step <= lane; step *= 2) {
        uint both = s[i] + s[i - step]; subgroupBarrier();
        s[i] = both; subgroupBarrier();
      }
      r = s[i];`,
    expected: ({ lane }, { wave }) => sum(xs(wave.slice(0, lane + 1))),
  },
  "lock-step-in-one-wave-of-several": {
    glsl: `s[i] = x; barrier();
      if (i < 16) { s[i] += s[i + 16]; subgroupBarrier(); uint other = s[i ^ 9]; subgroupBarrier(); s[i] = other; }
      barrier();
      r = s[i];`,
    expected: ({ i, x }, { group }) => (i < 16 ? group[i ^ 9]!.x + group[(i ^ 9) + 16]!.x : x),
    suits: (threads) => threads >= 32,
  },
};
