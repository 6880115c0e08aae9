/**
 * RDNA2's spelling of arithmetic, memory and the flow that compilers write.
 *
 * After the user data, s16 to s18 hold scalars, three pairs from s20 masks, s26 to s37 temporaries, s38 the first EXEC,
 * two pairs for each depth from s40 saved masks, and one for each depth from s60 a counter.
 */
import { ADDRESS, COUNTER, LOADED, TABLE } from "../listing.js";
import type { Operation } from "../machine.js";
import { type Lines, type Source, type Space, Writer } from "../writer.js";
import { VECTOR_NAMES } from "./model.js";

const BASES: Record<Space, string> = {
  results: "s[0:3]",
  exchange: "s[4:7]",
  other: "s[8:11]",
  pointer: "s[12:13]",
  shared: "",
};
const WIDTHS: Record<number, string> = { 1: "byte", 2: "short", 4: "dword", 8: "dwordx2", 16: "dwordx4" };
const OTHER_NAMES = { shl: "v_lshlrev_b32", shr: "v_lshrrev_b32", mul: "v_mul_lo_u32", mulHigh: "v_mul_hi_u32" };

const range = (first: number, bytes: number): string =>
  bytes > 4 ? `v[${first}:${first + bytes / 4 - 1}]` : `v${first}`;

export abstract class BasicWriter extends Writer {
  readonly uniforms = ["s14", "s15"] as const;
  protected readonly bits = `b${this.lanes}`;
  protected readonly exec = this.lanes === 64 ? "exec" : "exec_lo";
  protected readonly vcc = this.lanes === 64 ? "vcc" : "vcc_lo";
  /** Loads of the buffers go past the first cache, or none does. */
  private readonly policy = this.random.pick(["", " glc dlc"]);

  register = (index: number): string => `v${index}`;
  protected readonly pair = (first: number): string => (this.lanes === 64 ? `s[${first}:${first + 1}]` : `s${first}`);
  protected readonly saved = (depth: number, second = 0): string => this.pair(40 + 4 * depth + 2 * second);
  protected readonly vector = (): string => `v${this.data()}`;
  protected readonly scalar = (): string => `s${this.random.between(16, 18)}`;
  protected readonly flag = (): string => this.pair(this.random.pick([20, 22, 24]));

  compute(name: Operation | keyof typeof OTHER_NAMES, to: number, a: Source, b: Source): Lines {
    if (name === "or" && b === 0) return a === `v${to}` ? [] : [`v_mov_b32 v${to}, ${a}`];
    return [`${{ ...VECTOR_NAMES, ...OTHER_NAMES }[name]} v${to}, ${b}, ${a}`];
  }

  /** An offset has 11 bits in some encodings. */
  private placed(space: Space, offset: number, instruction: (place: string, rest: string) => string): Lines {
    const isFar = space !== "shared" && offset >= 2048;
    const rest = offset > 0 && !isFar ? ` offset:${offset}` : "";
    const lines = isFar ? [`v_add_nc_u32 v15, ${offset}, v${ADDRESS}`] : [];
    const base = { shared: "", pointer: `, ${BASES[space]}` }[space as string] ?? `, ${BASES[space]}, 0 offen`;
    return [...lines, instruction(isFar ? "v15" : `v${ADDRESS}`, base + rest)];
  }

  load(space: Space, offset: number, bytes: number): Lines {
    const sign = bytes < 4 ? "u" : "";
    const family = space === "pointer" ? "global" : "buffer";
    const [name, policy] =
      space === "shared"
        ? [`ds_read_${sign || "b"}${8 * bytes}`, ""]
        : [`${family}_load_${sign}${WIDTHS[bytes]}`, this.policy];
    return this.placed(space, offset, (at, rest) => `${name} ${range(LOADED, bytes)}, ${at}${rest}${policy}`);
  }

  store(space: Space, offset: number, bytes: number, from: number): Lines {
    const data = range(from, bytes);
    return this.placed(space, offset, (at, rest) => {
      if (space === "shared") return `ds_write_b${8 * bytes} ${at}, ${data}${rest}`;
      if (space === "pointer") return `global_store_${WIDTHS[bytes]} ${at}, ${data}${rest}`;
      return `buffer_store_${WIDTHS[bytes]} ${data}, ${at}${rest}`;
    });
  }

  atomic(space: Space, offset: number, name: Operation, from: number, returns: boolean): Lines {
    const [result, glc] = returns ? [`v${LOADED}, `, " glc"] : ["", ""];
    const type = name === "add" || name[0] === "u" ? "u32" : name[0] === "s" ? "i32" : "b32";
    const shared = `ds_${name.replace(/^[su]/, "")}${returns ? "_rtn" : ""}_${type}`;
    if (space === "shared")
      return this.placed(space, offset, (at, rest) => `${shared} ${result}${at}, v${from}${rest}`);
    if (space === "pointer")
      return this.placed(space, offset, (at, rest) => `global_atomic_${name} ${result}${at}, v${from}${rest}${glc}`);
    return [
      `v_mov_b32 v${LOADED}, v${from}`,
      ...this.placed(space, offset, (at, rest) => `buffer_atomic_${name} v${LOADED}, ${at}${rest}${glc}`),
    ];
  }

  barrier = (): Lines => ["s_barrier"];
  fence = (): Lines => ["s_waitcnt_vscnt null, 0"];

  start(): Lines {
    return [
      ...[16, 17, 18].map((index) => `s_add_u32 s${index}, s${this.random.pick([14, 15])}, ${index}`),
      ...[22, 24].map((index) => `s_mov_${this.bits} ${this.pair(index)}, 0`),
      ...this.test(),
      `s_mov_${this.bits} ${this.pair(20)}, ${this.vcc}`,
      `s_mov_${this.bits} ${this.pair(38)}, ${this.exec}`,
    ];
  }

  finish(stores: Lines): Lines {
    const restore = this.random.chance(0.5) ? [`s_mov_${this.bits} ${this.exec}, ${this.pair(38)}`] : [];
    return [...restore, ...stores, "labelEnd:", "s_endpgm"];
  }

  /** Sets VCC. Rare conditions matter most: they leave some waves with no lane at all. */
  protected test(): Lines {
    const { random, vcc } = this;
    const limit = random.pick([2, 6, 128, 128, 250]);
    return random.choose([
      [6, () => [`v_bfe_u32 v6, ${this.vector()}, ${random.between(3, 24)}, 8`, `v_cmp_gt_u32 ${vcc}, ${limit}, v6`]],
      [
        2,
        () => [
          `v_cmp_${random.pick(["gt", "gt", "le", "eq"])}_u32 ${vcc}, ${random.pick([0, 1, 5, 16, 32, 33, 64])}, v0`,
        ],
      ],
      [1, () => [`v_and_b32 v6, ${random.pick([1, 3, 32])}, v0`, `v_cmp_eq_u32 ${vcc}, 0, v6`]],
      [0.5, () => [`v_cmp_lt_u32 ${vcc}, s14, v0`]],
      [0.5, () => [`v_cmp_lt_u32 ${vcc}, s14, 2`]],
    ]);
  }

  arithmetic(): Lines {
    const { bits, exec, vcc, vector, scalar, flag } = this;
    const [merged, own] = [flag(), vector()];
    return this.random.choose([
      [3, () => [`v_mad_u32_u24 ${own}, ${vector()}, ${scalar()}, ${own}`]],
      [2, () => [`v_mul_lo_u32 ${own}, ${this.random.word() | 1}, ${own}`]],
      [1.5, () => [`v_cndmask_b32 ${own}, ${own}, ${vector()}, ${flag()}`]],
      [
        1.5,
        () => [
          ...this.test(),
          `s_andn2_${bits} ${merged}, ${merged}, ${exec}`,
          `s_or_${bits} ${merged}, ${merged}, ${vcc}`,
        ],
      ],
    ]);
  }

  protected skip(when: string, body: Lines): Lines {
    const end = this.label();
    return [`s_cbranch_${when} ${end}`, ...body, `${end}:`];
  }

  protected guarded(body: Lines): Lines {
    return this.random.chance(0.7) ? this.skip("execz", body) : body;
  }

  below(register: number, limit: Source, depth: number, body: () => Lines): Lines {
    const { bits, exec } = this;
    return [
      `s_mov_${bits} ${this.saved(depth)}, ${exec}`,
      `v_cmpx_gt_u32 ${limit}, v${register}`,
      ...this.guarded(body()),
      `s_mov_${bits} ${exec}, ${this.saved(depth)}`,
    ];
  }

  repeat(limit: Source, depth: number, body: () => Lines): Lines {
    const { bits, exec } = this;
    const top = this.label();
    return [
      `s_mov_${bits} ${this.saved(depth, 1)}, ${exec}`,
      `${top}:`,
      ...this.inLoop(depth, body),
      `v_cmpx_gt_u32 ${limit}, v6`,
      `s_cbranch_execnz ${top}`,
      `s_mov_${bits} ${exec}, ${this.saved(depth, 1)}`,
    ];
  }

  flow(depth: number): Lines {
    return this.random.choose([
      [5, () => this.conditional(depth, this.test(), this.vcc)],
      [1, () => this.conditional(depth, [], this.flag())],
      [1, () => this.byTurns(depth)],
      [1, () => this.llvmLoop(depth)],
      [1, () => this.acoLoop(depth)],
      [1, () => this.scalarLoop(depth)],
      [1, () => this.scalarBranch(depth)],
    ]);
  }

  protected conditional(depth: number, test: Lines, mask: string): Lines {
    const { bits, exec } = this;
    const saved = this.saved(depth);
    const arm = (): Lines => this.guarded(this.block(depth + 1));
    const enter = [...test, `s_and_saveexec_${bits} ${saved}, ${mask}`];
    const [join, restore] = [`s_or_${bits} ${exec}, ${exec}, ${saved}`, `s_mov_${bits} ${exec}, ${saved}`];
    const rest = `s_xor_${bits} ${saved}, ${exec}, ${saved}`;
    const flow = [`s_or_saveexec_${bits} ${saved}, ${saved}`, `s_xor_${bits} ${exec}, ${exec}, ${saved}`];
    return this.random.choose([
      [3, () => [...enter, ...arm(), this.random.pick([join, restore])]],
      [2, () => [...enter, ...arm(), `s_andn2_${bits} ${exec}, ${saved}, ${exec}`, ...arm(), restore]],
      [1, () => [...enter, rest, ...arm(), `s_andn2_saveexec_${bits} ${saved}, ${saved}`, ...arm(), join]],
      [1, () => [...enter, rest, ...arm(), flow[0]!, ...this.arithmetic(), flow[1]!, ...arm(), join]],
    ]);
  }

  /** Branches on one mask and on its opposite, which a thread can go through without a test. */
  private byTurns(depth: number): Lines {
    const { bits, exec } = this;
    return ["and", "andn1", "and"].flatMap((logic) => [
      `s_${logic}_saveexec_${bits} ${this.saved(depth)}, ${this.pair(20)}`,
      ...this.guarded(this.block(depth + 1, 1)),
      `s_mov_${bits} ${exec}, ${this.saved(depth)}`,
    ]);
  }

  private scalarBranch(depth: number): Lines {
    const end = this.label();
    const then = this.block(depth + 1);
    return [
      `s_bitcmp1_b32 ${this.scalar()}, ${this.random.between(0, 2)}`,
      ...this.skip("scc1", [...then, `s_branch ${end}`]),
      ...(this.random.chance(0.5) ? this.block(depth + 1, 2) : []),
      `${end}:`,
    ];
  }

  private scalarLoop(depth: number): Lines {
    const [top, counter] = [this.label(), `s${60 + depth}`];
    return [
      this.random.pick([`s_mov_b32 ${counter}, 2`, `s_and_b32 ${counter}, s15, 3`]),
      `${top}:`,
      `v_mov_b32 v${COUNTER + depth}, ${counter}`,
      ...this.inLoop(depth, () => this.block(depth + 1)),
      `s_sub_u32 ${counter}, ${counter}, 1`,
      `s_cmp_lt_u32 ${counter}, 4`,
      `s_cbranch_scc1 ${top}`,
    ];
  }

  /** A loop that a lane leaves after up to three turns. */
  private loop(depth: number, start: string, body: (top: string, count: Lines) => Lines): Lines {
    const [counter, top] = [`v${COUNTER + depth}`, this.label()];
    const count = [`v_add_nc_u32 ${counter}, -1, ${counter}`, `v_cmp_gt_i32 ${this.vcc}, 1, ${counter}`];
    const turns = this.random.chance(0.8) ? `v_bfe_u32 ${counter}, ${this.vector()}, 9, 2` : `v_mov_b32 ${counter}, 3`;
    return this.guarded([turns, start, `${top}:`, ...this.inLoop(depth, () => body(top, count))]);
  }

  private llvmLoop(depth: number): Lines {
    const { bits, exec } = this;
    const left = this.saved(depth);
    return this.loop(depth, `s_mov_${bits} ${left}, 0`, (top, count) => [
      ...this.block(depth + 1),
      ...count,
      `s_or_${bits} ${left}, ${this.vcc}, ${left}`,
      `s_andn2_${bits} ${exec}, ${exec}, ${left}`,
      `s_cbranch_execnz ${top}`,
      `s_or_${bits} ${exec}, ${exec}, ${left}`,
    ]);
  }

  private acoLoop(depth: number): Lines {
    const { bits, exec } = this;
    const [entered, staying, out] = [this.saved(depth), this.saved(depth, 1), this.label()];
    const leaveIf = (test: Lines): Lines => [
      ...test,
      `s_and_saveexec_${bits} ${staying}, ${this.vcc}`,
      ...(this.random.chance(0.5) ? this.block(depth + 1, 1) : []),
      `s_andn2_${bits} ${staying}, ${staying}, ${exec}`,
      `s_cbranch_scc0 ${out}`,
      `s_mov_${bits} ${exec}, ${staying}`,
    ];
    return this.loop(depth, `s_mov_${bits} ${entered}, ${exec}`, (top, count) => [
      ...leaveIf(count),
      ...this.block(depth + 1),
      ...(this.random.chance(0.5) ? leaveIf(this.test()) : []),
      `s_branch ${top}`,
      `${out}:`,
      `s_mov_${bits} ${exec}, ${entered}`,
    ]);
  }

  /** Takes the lanes in groups that have one value, which is in s26. */
  protected waterfall(depth: number): Lines {
    const { random, bits, exec, vcc } = this;
    const [entered, rest, top, key] = [this.saved(depth), this.saved(depth, 1), this.label(), `v${COUNTER + depth}`];
    const lookUp = ["s_lshl_b32 s27, s26, 2", `s_add_u32 s27, s27, ${TABLE}`, "s_load_dword s26, s[12:13], s27"];
    const body = [...(random.chance(0.7) ? lookUp : []), ...this.mix("s26")];
    return this.guarded([
      `v_bfe_u32 ${key}, ${this.vector()}, ${random.between(3, 24)}, 2`,
      `s_mov_${bits} ${entered}, ${exec}`,
      `${top}:`,
      `v_readfirstlane_b32 s26, ${key}`,
      `v_cmp_${random.pick(["eq", "eq", "eq", "eq", "le"])}_u32 ${vcc}, s26, ${key}`,
      ...(random.chance(0.2) ? this.mix("s26") : []),
      `s_and_saveexec_${bits} ${rest}, ${vcc}`,
      ...body,
      ...(random.chance(0.4) ? this.block(depth + 1, 2) : []),
      random.pick([`s_xor_${bits} ${exec}, ${exec}, ${rest}`, `s_andn2_${bits} ${exec}, ${rest}, ${exec}`]),
      `s_cbranch_execnz ${top}`,
      `s_mov_${bits} ${exec}, ${entered}`,
      ...(random.chance(0.15) ? this.mix("s26") : []),
    ]);
  }
}
