/** Subgroup operations, in uniform and in divergent flow. */
import { hasWholeWaves, sum, type Thread, type WaveProgram, xs } from "./program.js";

const xor = (values: readonly number[]): number => values.reduce((all, value) => all ^ value, 0);
const maskWord = (threads: readonly Thread[], half: number): number =>
  sum(threads.filter(({ lane }) => lane >> 5 === half).map(({ lane }) => 2 ** (lane & 31)));

export const SUBGROUP_PROGRAMS: Record<string, WaveProgram> = {
  ballot: {
    glsl: "uvec4 m = subgroupBallot(x < y); r = m.x + 3 * m.y + subgroupBallotExclusiveBitCount(m);",
    expected({ lane }, { wave }) {
      const voters = wave.filter(({ x, y }) => x < y);
      return maskWord(voters, 0) + 3 * maskWord(voters, 1) + voters.filter((voter) => voter.lane < lane).length;
    },
  },
  votes: {
    glsl: `if ((x & 7) < 3) r = uint(subgroupAny(y < 0x4000000)) + 2 * uint(subgroupAll(y > 0x8000000)) + 4 * uint(subgroupElect());
      else r = subgroupBroadcastFirst(y);`,
    expected(thread, { wave }) {
      const together = wave.filter(({ x }) => (x & 7) < 3 === (thread.x & 7) < 3);
      if ((thread.x & 7) >= 3) return together[0]!.y;
      const [any, all] = [together.some(({ y }) => y < 0x4000000), together.every(({ y }) => y > 0x8000000)];
      return Number(any) + 2 * Number(all) + 4 * Number(together[0] === thread);
    },
  },
  reductions: {
    glsl: "r = subgroupAdd(x) + 3 * subgroupMin(y) + (subgroupXor(y) ^ uint(subgroupMax(int(x))));",
    expected(_, { wave }) {
      const ys = wave.map(({ y }) => y);
      return sum(xs(wave)) + 3 * Math.min(...ys) + (xor(ys) ^ Math.max(...wave.map(({ x }) => x | 0)));
    },
  },
  "float-reduction": {
    glsl: "r = uint(subgroupAdd(float(x & 1023)) + subgroupInclusiveMax(float(y & 4095)));",
    expected: ({ lane }, { wave }) =>
      sum(wave.map(({ x }) => x & 1023)) + Math.max(...wave.slice(0, lane + 1).map(({ y }) => y & 4095)),
  },
  clusters: {
    glsl: "r = subgroupClusteredAdd(x, 4) + 3 * subgroupClusteredXor(x, 16);",
    expected({ lane }, { wave }) {
      const cluster = (size: number): number[] => xs(wave.slice(lane & -size, (lane & -size) + size));
      return sum(cluster(4)) + 3 * xor(cluster(16));
    },
  },
  scans: {
    glsl: "r = subgroupInclusiveAdd(x) + 3 * subgroupExclusiveAdd(y) + subgroupExclusiveMin(x);",
    expected({ lane, x }, { wave }) {
      const before = wave.slice(0, lane);
      return sum(xs(before)) + x + 3 * sum(before.map(({ y }) => y)) + Math.min(2 ** 32 - 1, ...xs(before));
    },
  },
  "divergent-scan": {
    glsl: "if ((y & 3) != 0) r = subgroupExclusiveAdd(x); else r = subgroupAdd(x);",
    expected({ lane, y }, { wave }) {
      if ((y & 3) === 0) return sum(xs(wave.filter((other) => (other.y & 3) === 0)));
      return sum(xs(wave.slice(0, lane).filter((other) => (other.y & 3) !== 0)));
    },
  },
  "divergent-loop": {
    glsl: `for (uint turn = 0; turn < (y & 7); turn++) {
        if (((x >> turn) & 3) == 0) continue;
        r = 5 * r + subgroupInclusiveAdd(x) + subgroupBallotBitCount(subgroupBallot(true));
      }`,
    expected(thread, { wave }) {
      let r = 0;
      for (let turn = 0; turn < (thread.y & 7); turn++) {
        const together = wave.filter(({ x, y }) => turn < (y & 7) && ((x >> turn) & 3) !== 0);
        const rank = together.indexOf(thread);
        if (rank >= 0) r = sum([5 * r, ...xs(together.slice(0, rank + 1)), together.length]);
      }
      return r;
    },
  },
  shuffles: {
    glsl: `r = subgroupShuffle(x, y % gl_SubgroupSize) + 3 * subgroupShuffleXor(y, gl_SubgroupSize - 3);
      uint up = subgroupShuffleUp(x, 5); if (lane >= 5) r += up;
      r += subgroupBroadcast(y, 21);`,
    expected: ({ lane, y }, { wave, waveSize }) =>
      wave[y % waveSize]!.x + 3 * wave[lane ^ (waveSize - 3)]!.y + (wave[lane - 5]?.x ?? 0) + wave[21]!.y,
    suits: hasWholeWaves,
  },
  quads: {
    glsl: "r = subgroupQuadSwapHorizontal(x) + 3 * subgroupQuadSwapDiagonal(y) + 5 * subgroupQuadBroadcast(x, 2);",
    expected: ({ lane }, { wave }) => wave[lane ^ 1]!.x + 3 * wave[lane ^ 3]!.y + 5 * wave[(lane & ~3) + 2]!.x,
    suits: (threads) => threads % 4 === 0,
  },
  "group-by-key": {
    glsl: `for (bool done = false; !done; ) {
        if (subgroupBroadcastFirst(y % 5) == y % 5) { r = subgroupAdd(x); done = true; }
      }`,
    expected: ({ y }, { wave }) => sum(xs(wave.filter((other) => other.y % 5 === y % 5))),
  },
  "private-arrays": {
    glsl: `uint list[150];
      for (uint k = 0; k < 150; k++) list[(k + y % 150) % 150] = x + k;
      r = subgroupAdd(list[x % 150]);`,
    expected: (_, { wave }) => sum(wave.map(({ x, y }) => x + (((x % 150) + 150 - (y % 150)) % 150))),
  },
  "workgroup-scan": {
    glsl: `r = subgroupInclusiveAdd(x);
      uint total = subgroupAdd(x);
      if (subgroupElect()) s[gl_SubgroupID] = total;
      barrier();
      for (uint wave = 0; wave < gl_SubgroupID; wave++) r += s[wave];`,
    expected: ({ i }, { group }) => sum(xs(group.slice(0, i + 1))),
  },
  "votes-between-barriers": {
    glsl: `for (uint turn = 0; turn < (inputs[base].y & 3) + 1 + (results[base + i] & 1); turn++) {
        s[i] = r + subgroupBallotBitCount(subgroupBallot(((x >> turn) & 1) != 0));
        barrier();
        r = s[N - 1 - i];
        barrier();
      }`,
    expected({ i }, { group, waveSize }) {
      let values = group.map(() => 0);
      for (let turn = 0; turn <= (group[0]!.y & 3); turn++) {
        const votes = (at: number): number =>
          group.filter((other) => other.i - other.lane === at - (at % waveSize) && (other.x >> turn) & 1).length;
        values = values.map((value, at) => value + votes(at)).reverse();
      }
      return values[i]!;
    },
  },
};
