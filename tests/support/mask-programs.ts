/**
 * Seeded RDNA2 programs that steer lanes as both compilers do, with steps mixed in that no compiler would take: scalars
 * and masks that leak out of a skipped region or a loop, votes, broadcasts, and lanes woken by force.
 *
 * s[0:3] describes the results. v2 to v5 hold data, s10 to s12 scalars, and three pairs from s14 masks.
 */
import { Random } from "../../tools/corpus/random.js";

const MAX_DEPTH = 3;

class Writer {
  private readonly random: Random;
  private readonly bits: string;
  private readonly exec: string;
  private readonly vcc: string;
  /** How often a step is one that may cross lanes. */
  private readonly daring: number;
  private labels = 0;

  constructor(
    seed: number,
    private readonly waveSize: number,
  ) {
    this.random = new Random(seed);
    this.daring = this.random.pick([0, 0.03, 0.1, 0.25]);
    [this.bits, this.exec, this.vcc] = waveSize === 64 ? ["b64", "exec", "vcc"] : ["b32", "exec_lo", "vcc_lo"];
  }

  program(): string {
    const lines = [
      "v_mad_u32_u24 v0, s4, 64, v0",
      "v_lshlrev_b32 v1, 5, v0",
      ...[2, 3, 4, 5, 7].map((index) => `v_mul_lo_u32 v${index}, ${this.random.word() >>> 1}, v0`),
      ...[10, 11, 12].map((index) => `s_add_u32 s${index}, s4, ${index}`),
      ...[14, 16, 18].map((index) => `s_mov_${this.bits} ${this.pair(index)}, 0`),
      ...this.block(0, 5),
      "buffer_store_dwordx4 v[2:5], v1, s[0:3], 0 offen",
      "s_endpgm",
    ];
    return lines.join("\n");
  }

  private pair(first: number): string {
    return this.waveSize === 64 ? `s[${first}:${first + 1}]` : `s${first}`;
  }

  private readonly vector = (): string => `v${this.random.between(2, 5)}`;
  private readonly scalar = (): string => `s${this.random.between(10, 12)}`;
  private readonly flag = (): string => this.pair(this.random.pick([14, 16, 18]));
  private readonly label = (): string => `label${this.labels++}`;

  /** Rare conditions matter most: they leave some waves with no lane at all. */
  private test(): string[] {
    const share = this.random.pick([2, 6, 128, 128, 250]);
    return [
      `v_bfe_u32 v6, ${this.vector()}, ${this.random.between(3, 20)}, 8`,
      `v_cmp_gt_u32 ${this.vcc}, ${share}, v6`,
    ];
  }

  private block(depth: number, most = 3): string[] {
    return Array.from({ length: this.random.between(1, most) }, () => this.step(depth)).flat();
  }

  private step(depth: number): string[] {
    const { random, bits, exec, vcc, vector, scalar, flag } = this;
    if (random.chance(this.daring)) return this.daringStep(depth);
    const nested = depth < MAX_DEPTH ? 2 : 0;
    const merged = flag();
    return random.choose([
      [3, () => [`v_mad_u32_u24 ${vector()}, ${vector()}, 37, ${scalar()}`]],
      [2, () => [`v_xor_b32 ${vector()}, ${vector()}, ${vector()}`]],
      [1, () => [`v_cndmask_b32 ${vector()}, ${vector()}, ${vector()}, ${flag()}`]],
      [1, () => [`buffer_store_dword ${vector()}, v1, s[0:3], 0 offen offset:${4 * random.between(4, 7)}`]],
      [
        1,
        () => [
          ...this.test(),
          `s_andn2_${bits} ${merged}, ${merged}, ${exec}`,
          `s_or_${bits} ${merged}, ${merged}, ${vcc}`,
        ],
      ],
      [2 * nested, () => this.conditional(depth)],
      [nested / 2, () => this.llvmLoop(depth)],
      [nested / 2, () => this.acoLoop(depth)],
      [nested / 2, () => this.skip(depth, [`s_bitcmp1_b32 ${scalar()}, 0`], "scc1")],
    ]);
  }

  private daringStep(depth: number): string[] {
    const { bits, exec, vcc, vector, scalar, flag } = this;
    const forced = [`s_or_saveexec_${bits} ${this.pair(20)}, -1`, `v_not_b32 ${vector()}, ${vector()}`];
    return this.random.choose([
      [4, () => [`s_add_u32 ${scalar()}, ${scalar()}, 5`]],
      [2, () => [`s_mov_b32 ${scalar()}, 3`]],
      [2, () => [`s_mov_${bits} ${flag()}, ${this.random.pick(["0", "-1", exec])}`]],
      [2, () => [...this.test(), `s_mov_${bits} ${flag()}, ${vcc}`]],
      [1, () => [`v_readfirstlane_b32 ${scalar()}, ${vector()}`]],
      [1, () => [`v_mov_b32 ${vector()}, ${scalar()}`]],
      [2, () => [...this.spread(), `v_readfirstlane_b32 ${scalar()}, v7`]],
      [2, () => [...this.spread(), `v_cmp_gt_u32 ${vcc}, 13, v7`, ...this.voteOn(vcc)]],
      [2, () => [`s_bitcmp1_b32 ${scalar()}, 0`, `s_cselect_${bits} ${vcc}, -1, 0`, ...this.voteOn(vcc)]],
      [1, () => this.voteOn(flag())],
      [1, () => [...forced, `s_mov_${bits} ${exec}, ${this.pair(20)}`]],
      [depth < MAX_DEPTH ? 2 : 0, () => this.skip(depth, this.test(), this.random.pick(["vccz", "vccnz"]))],
    ]);
  }

  /** Leaves a scalar in v7, in all the active lanes or in some. */
  private spread(): string[] {
    const { bits, exec, vcc } = this;
    const move = `v_mov_b32 v7, ${this.scalar()}`;
    const saved = this.pair(20);
    if (this.random.chance(0.6)) return [move];
    return [...this.test(), `s_and_saveexec_${bits} ${saved}, ${vcc}`, move, `s_mov_${bits} ${exec}, ${saved}`];
  }

  private voteOn(mask: string): string[] {
    const within = this.random.pick([this.exec, this.exec, "-1"]);
    return [`s_and_${this.bits} ${this.pair(20)}, ${mask}, ${within}`, `s_cselect_b32 ${this.scalar()}, 7, 20`];
  }

  private skip(depth: number, test: string[], when: string): string[] {
    const end = this.label();
    return [...test, `s_cbranch_${when} ${end}`, ...this.block(depth + 1), `${end}:`];
  }

  private arm(depth: number): string[] {
    return this.random.chance(0.7) ? this.skip(depth, [], "execz") : this.block(depth + 1);
  }

  private conditional(depth: number): string[] {
    const { random, bits, exec } = this;
    const saved = this.pair(24 + 4 * depth);
    const enter = random.chance(0.8)
      ? [...this.test(), `s_and_saveexec_${bits} ${saved}, ${this.vcc}`]
      : [`s_and_saveexec_${bits} ${saved}, ${this.flag()}`];
    const restore = `s_or_${bits} ${exec}, ${exec}, ${saved}`;
    return random.choose([
      [1, () => [...enter, ...this.arm(depth), restore]],
      [
        1,
        () => [
          ...enter,
          ...this.arm(depth),
          `s_andn2_${bits} ${exec}, ${saved}, ${exec}`,
          ...this.arm(depth),
          `s_mov_${bits} ${exec}, ${saved}`,
        ],
      ],
      [
        1,
        () => [
          ...enter,
          `s_xor_${bits} ${saved}, ${exec}, ${saved}`,
          ...this.arm(depth),
          `s_andn2_saveexec_${bits} ${saved}, ${saved}`,
          ...this.arm(depth),
          restore,
        ],
      ],
    ]);
  }

  /** A loop that a lane leaves after up to three turns, counted in a register of its depth. */
  private loop(depth: number, start: string[], body: (top: string, count: string[]) => string[]): string[] {
    const counter = `v${10 + depth}`;
    const [top, end] = [this.label(), this.label()];
    const count = [`v_add_nc_u32 ${counter}, -1, ${counter}`, `v_cmp_gt_i32 ${this.vcc}, 1, ${counter}`];
    return [
      `s_cbranch_execz ${end}`,
      `v_bfe_u32 ${counter}, ${this.vector()}, 9, 2`,
      ...start,
      `${top}:`,
      ...body(top, count),
      `${end}:`,
    ];
  }

  private llvmLoop(depth: number): string[] {
    const { bits, exec } = this;
    const left = this.pair(24 + 4 * depth);
    return this.loop(depth, [`s_mov_${bits} ${left}, 0`], (top, count) => [
      ...this.block(depth + 1),
      ...count,
      `s_or_${bits} ${left}, ${this.vcc}, ${left}`,
      `s_andn2_${bits} ${exec}, ${exec}, ${left}`,
      `s_cbranch_execnz ${top}`,
      `s_or_${bits} ${exec}, ${exec}, ${left}`,
    ]);
  }

  private acoLoop(depth: number): string[] {
    const { bits, exec } = this;
    const [entered, staying] = [this.pair(24 + 4 * depth), this.pair(26 + 4 * depth)];
    const out = this.label();
    const leaveIf = (test: string[]): string[] => [
      ...test,
      `s_and_saveexec_${bits} ${staying}, ${this.vcc}`,
      ...this.block(MAX_DEPTH, 1),
      `s_andn2_${bits} ${staying}, ${staying}, ${exec}`,
      `s_cbranch_scc0 ${out}`,
      `s_mov_${bits} ${exec}, ${staying}`,
    ];
    return this.loop(depth, [`s_mov_${bits} ${entered}, ${exec}`], (top, count) => [
      ...leaveIf(count),
      ...this.block(depth + 1),
      ...(this.random.chance(0.5) ? leaveIf(this.test()) : []),
      `s_branch ${top}`,
      `${out}:`,
      `s_mov_${bits} ${exec}, ${entered}`,
    ]);
  }
}

export function maskProgram(seed: number, waveSize: number): string {
  return new Writer(seed, waveSize).program();
}
