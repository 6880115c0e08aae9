/** Maxwell programs: flow by tokens and by predicates, votes, shuffles, and atomics that a warp has gathered. */

import { ADDRESS, COUNTER, DATA, LOADED, TEMPORARY } from "../listing.js";
import type { Operation } from "../machine.js";
import { OPERATION_NAMES } from "../machine.js";
import { nearMiss, type Swaps } from "../near-miss.js";
import { type Lines, MAX_DEPTH, type Source, type Space, Writer } from "../writer.js";

const POINTERS: Record<Space, number> = { results: 0, exchange: 16, pointer: 16, other: 32, shared: 0 };
const WIDTHS: Record<number, string> = { 1: ".U8", 2: ".U16", 4: "", 8: ".64", 16: ".128" };

const SWAPS: Swaps = [
  [/^SHFL\.\w+/, "SHFL.UP", "SHFL.DOWN", "SHFL.BFLY"],
  [/(?<=^SHFL.*, )\w+(?=, \w+$)/, "0x1", "0x3", "0x10"],
  [/(?<=^SHFL.*, )\w+$/, "0x101f", "0x1000", "0xf"],
  [/^ISETP\.\w+/, "ISETP.GT", "ISETP.NE", "ISETP.LE"],
  [/^@P/, "@!P"],
  [/^IADD (\w+),/, "LOP.XOR $1, PT,"],
  [/^VOTE.ANY R8, PT, PT/, "VOTE.ANY R8, PT, P4"],
];

const hex = (value: number): string => `0x${(value >>> 0).toString(16)}`;
const spelled = (source: Source): string => (typeof source === "number" ? hex(source) : source);

export class MaxwellWriter extends Writer {
  readonly uniforms = ["c[0x0][0x30]", "c[0x0][0x34]"] as const;
  /** Lanes may leave the innermost loop by these. */
  private exits: string[] = [];

  register = (index: number): string => `R${index}`;
  /** P0 and P1 are temporaries, and P2 and P3 guard work at the outer depths. */
  private readonly flag = (): string => this.random.pick(["P4", "P5", "!P4"]);
  private readonly value = (): string => `R${this.data()}`;

  compute(name: Operation | "shl" | "shr" | "mul" | "mulHigh", to: number, a: Source, b: Source): Lines {
    if (name === "or" && b === 0) {
      if (a === `R${to}`) return [];
      return [typeof a === "number" ? `MOV32I R${to}, ${hex(a)}, 0xf` : `MOV R${to}, ${a}, 0xf`];
    }
    const [long, second] = typeof b === "number" ? ["32I", hex(b)] : ["", b];
    const extreme = `R${to}, ${a}, ${second}, ${name.endsWith("min") ? "" : "!"}PT`;
    const logic = `LOP${long}.${name.toUpperCase()} R${to},${long ? "" : " PT,"}`;
    const head = {
      add: `IADD${long} R${to},`,
      mul: `IMUL${long}.U32.U32 R${to},`,
      mulHigh: `IMUL${long}.U32.U32.HI R${to},`,
      shl: `SHL R${to},`,
      shr: `SHR.U32 R${to},`,
    };
    if (/m(in|ax)/.test(name)) return [`IMNMX${name[0] === "u" ? ".U32" : ""} ${extreme}`];
    return [`${head[name as keyof typeof head] ?? logic} ${a}, ${second}`];
  }

  private placed(space: Space, offset: number, instruction: (place: string, isShared: boolean) => string): Lines {
    if (space === "shared") return [instruction(`[R${ADDRESS}+${hex(offset)}]`, true)];
    const word = (at: number): string => `c[0x0][${hex(POINTERS[space] + at)}]`;
    return [
      `IADD.CC R20, R${ADDRESS}, ${word(0)}`,
      `IADD.X R21, RZ, ${word(4)}`,
      instruction(`[R20+${hex(offset)}]`, false),
    ];
  }

  load(space: Space, offset: number, bytes: number): Lines {
    return this.placed(
      space,
      offset,
      (at, isShared) => `${isShared ? "LDS" : "LDG.E"}${WIDTHS[bytes]} R${LOADED}, ${at}`,
    );
  }

  /** Four registers must start at a multiple of four. */
  store(space: Space, offset: number, bytes: number, from: number): Lines {
    const copies =
      bytes === 16 ? [0, 1, 2, 3].flatMap((at) => this.compute("or", LOADED + at, `R${from + at}`, 0)) : [];
    const data = `R${bytes === 16 ? LOADED : from}`;
    return [
      ...copies,
      ...this.placed(space, offset, (at, isShared) => `${isShared ? "STS" : "STG.E"}${WIDTHS[bytes]} ${at}, ${data}`),
    ];
  }

  atomic(space: Space, offset: number, name: Operation, from: number, returns: boolean): Lines {
    const kind = name.replace(/^[su]/, "").toUpperCase() + (name[0] === "s" ? ".S32" : "");
    return this.placed(space, offset, (at, isShared) => {
      if (!isShared && !returns) return `RED.E.${kind} ${at}, R${from}`;
      return `${isShared ? "ATOMS" : "ATOM.E"}.${kind} ${returns ? `R${LOADED}` : "RZ"}, ${at}, R${from}`;
    });
  }

  barrier = (): Lines => ["BAR.SYNC 0x0, 0x0, PT"];
  fence = (): Lines => ["MEMBAR.CTA"];
  finish = (stores: Lines): Lines => [...stores, "EXIT"];

  start(): Lines {
    return [4, 5].map((index) => `ISETP.LT.AND P${index}, PT, R${DATA + index - 4}, RZ, PT`);
  }

  override program(): Lines {
    return ["S2R R0, SR_TID.X", "S2R R1, SR_TID.Y", ...super.program()];
  }

  /** Rare conditions matter most: they leave some warps with no lane at all. */
  private test(to = "P0"): Lines {
    const { random } = this;
    const below = (a: string, b: string): string =>
      `ISETP.${random.pick(["LT", "LT", "GE"])}.U32.AND ${to}, PT, ${a}, ${b}, PT`;
    return random.choose([
      [
        6,
        () => [
          `BFE.U32 R6, ${this.value()}, ${hex(0x800 + random.between(3, 24))}`,
          below("R6", hex(random.pick([2, 6, 128, 128]))),
        ],
      ],
      [2, () => [below("R0", hex(random.pick([1, 5, 16, 32, 33, 64])))]],
      [1, () => [...this.compute("and", TEMPORARY, "R0", random.pick([1, 3])), below("R6", "0x1")]],
      [1, () => [`MOV R6, ${this.uniforms[0]}, 0xf`, below("R6", "0x2")]],
    ]);
  }

  arithmetic(): Lines {
    const [to, { random }] = [this.data(), this];
    return random.choose([
      [3, () => this.mix(random.pick([this.value(), ...this.uniforms, 77]), to)],
      [2, () => this.compute("mul", to, `R${to}`, random.word() | 1)],
      [1.5, () => [`SEL R${to}, R${to}, ${this.value()}, ${this.flag()}`]],
      [1.5, () => this.test(random.pick(["P4", "P5"]))],
    ]);
  }

  /** Lanes that `body` parts meet again after it. */
  private joined(body: Lines): Lines {
    const end = this.label();
    return [`SSY ${end}`, ...body, "SYNC", `${end}:`];
  }

  /** By predicates where that can be done, and if so in the order of the text. */
  private either(test: Lines, then: Lines, otherwise: Lines): Lines {
    const free = ["P2", "P3"].find((name) => ![...then, ...otherwise].some((line) => line.includes(name)));
    const isStraight = ![...then, ...otherwise].some((line) => /^(@|BAR|SSY|PBK|label)/.test(line));
    if (free && isStraight && this.random.chance(0.5))
      return [
        ...test.map((line) => line.replace("P0", free)),
        ...then.map((line) => `@${free} ${line}`),
        ...otherwise.map((line) => `@!${free} ${line}`),
      ];
    if (otherwise.length === 0) return [...test, ...this.joined(["@!P0 SYNC", ...then])];
    const other = this.label();
    return [...test, ...this.joined([`@!P0 BRA ${other}`, ...then, "SYNC", `${other}:`, ...otherwise])];
  }

  below(register: number, limit: Source, _: number, body: () => Lines): Lines {
    return this.either([`ISETP.LT.U32.AND P0, PT, R${register}, ${spelled(limit)}, PT`], body(), []);
  }

  repeat(limit: Source, depth: number, body: () => Lines): Lines {
    const top = this.label();
    const again = [`ISETP.LT.U32.AND P0, PT, R6, ${spelled(limit)}, PT`, `@P0 BRA ${top}`];
    return this.joined([`${top}:`, ...this.inLoop(depth, body), ...again]);
  }

  flow(depth: number): Lines {
    const inner = (): Lines => this.block(depth + 1);
    return this.random.choose([
      [3, () => this.either(this.test(), inner(), [])],
      [3, () => this.either(this.test(), inner(), inner())],
      [3, () => this.loop(depth)],
    ]);
  }

  private loop(depth: number): Lines {
    const { random } = this;
    const [top, next, end, counter] = [this.label(), this.label(), this.label(), `R${COUNTER + depth}`];
    const [outer, continues] = [this.exits, random.chance(0.4)];
    this.exits = continues ? ["BRK", "CONT"] : ["BRK"];
    const body = this.inLoop(depth, () => this.block(depth + 1));
    this.exits = outer;
    return [
      ...random.pick([
        [`BFE.U32 ${counter}, ${this.value()}, 0x209`],
        [`MOV32I ${counter}, 0x2, 0xf`],
        [`MOV ${counter}, ${this.uniforms[1]}, 0xf`, `LOP32I.AND ${counter}, ${counter}, 0x3`],
      ]),
      `PBK ${end}`,
      `${top}:`,
      ...(continues ? [`PCNT ${next}`, ...body, "CONT", `${next}:`] : body),
      `IADD32I ${counter}, ${counter}, 0xffffffff`,
      `ISETP.LT.AND P0, PT, ${counter}, RZ, PT`,
      ...random.pick([
        ["@P0 BRK", `BRA ${top}`],
        [`@!P0 BRA ${top}`, "BRK"],
      ]),
      `${end}:`,
    ];
  }

  oddMasks(depth: number): Lines {
    const { random } = this;
    const vote = `VOTE.${random.pick(["ANY", "ALL", "EQ"])} RZ, P0, P0`;
    return random.choose([
      [3 * this.exits.length, () => [...this.test(), `@P0 ${random.pick(this.exits)}`]],
      [1, () => [...this.test(), "@P0 EXIT"]],
      [1, () => [...this.test(), `@${this.flag()} ${vote}`, ...this.mix(5).map((line) => `@P0 ${line}`)]],
      [2, () => ["VOTE.ANY R6, PT, PT", ...this.mix("R6")]],
      [
        depth < MAX_DEPTH ? 2 : 0,
        () => [...this.test(), vote, ...this.joined(["@!P0 SYNC", ...this.block(depth + 1)])],
      ],
    ]);
  }

  /** A reduction or a scan of R6 over the warp, in R7. */
  private ladder(name: Operation): Lines {
    const steps = [1, 2, 4, 8, 16];
    const combined = (to: number): Lines => this.compute(name, to, "R7", "R8");
    const rung = this.random.pick([
      (by: number) => [`SHFL.BFLY R8, PT, R7, ${hex(by)}, 0x1f`, ...combined(7)],
      (by: number) => [`SHFL.UP R8, P1, R7, ${hex(by)}, RZ`, `@P1 ${combined(7)}`],
      (by: number) => [
        `SHFL.UP R8, PT, R7, ${hex(by)}, RZ`,
        `ISETP.GE.AND P1, PT, R9, ${hex(by)}, PT`,
        ...combined(8),
        "SEL R7, R8, R7, P1",
      ],
    ]);
    const lines = ["S2R R9, SR_LANEID", "MOV R7, R6, 0xf", ...steps.flatMap(rung)];
    return [...this.operand(TEMPORARY), ...(this.random.chance(0.4) ? nearMiss(this.random, lines, SWAPS) : lines)];
  }

  /** As NAK has it: only where the whole warp is there. */
  private ifWhole(body: Lines): Lines {
    return ["VOTE.ANY R8, PT, PT", "ISETP.EQ.AND P0, PT, R8, -0x1, PT", ...this.joined(["@!P0 SYNC", ...body])];
  }

  /** Uses the value only if its lane was there to give it. */
  private shuffled(depth: number): Lines {
    const { random } = this;
    const [mode, by] = [
      random.pick(["UP", "DOWN", "BFLY", "IDX"]),
      random.pick([hex(random.between(0, 31)), "0x1", "R6"]),
    ];
    const control = hex((random.pick([0, 0, 16, 24, 28]) << 8) + (mode === "UP" ? 0 : 31));
    const lines = [`BFE.U32 R6, ${this.value()}, 0x507`, `SHFL.${mode} R7, P1, ${this.value()}, ${by}, ${control}`];
    const use = [...this.mix("R7"), `@P1 ${this.mix(3)}`];
    return depth === 0 && this.threads % 32 === 0 ? [...lines, ...use] : this.ifWhole([...lines, ...use]);
  }

  acrossLanes(depth: number): Lines {
    const { random } = this;
    const first = ["VOTE.ANY R8, PT, PT", "FLO.U32 R8, R8", `SHFL.IDX R7, PT, ${this.value()}, R8, 0x1f`];
    const rank = ["S2R R9, SR_LTMASK", "LOP.AND R7, PT, R7, R9", "POPC R7, R7"];
    const ladder = (): Lines => [...this.ladder(random.pick(["add", ...OPERATION_NAMES])), ...this.mix("R7")];
    return random.choose([
      [3, () => this.shuffled(depth)],
      [2, () => [...first, ...this.mix("R7")]],
      [2, () => [...this.test(), "VOTE.ANY R7, PT, P0", ...(random.chance(0.5) ? rank : []), ...this.mix("R7")]],
      [2, () => this.ifWhole(ladder())],
      [depth === 0 ? 2 : 0, ladder],
      [depth < MAX_DEPTH ? 1 : 0, () => this.waterfall(depth)],
    ]);
  }

  private waterfall(depth: number): Lines {
    const [top, end, key] = [this.label(), this.label(), `R${COUNTER + depth}`];
    const outer = this.exits;
    this.exits = [];
    const body = [...this.mix("R22"), ...(this.random.chance(0.5) ? this.block(depth + 1, 2) : [])];
    this.exits = outer;
    return [
      `BFE.U32 ${key}, ${this.value()}, 0x209`,
      `PBK ${end}`,
      `${top}:`,
      "VOTE.ANY R8, PT, PT",
      "FLO.U32 R8, R8",
      `SHFL.IDX R22, PT, ${key}, R8, 0x1f`,
      `ISETP.EQ.AND P0, PT, R22, ${key}, PT`,
      ...this.joined(["@!P0 SYNC", ...body, "BRK"]),
      `BRA ${top}`,
      `${end}:`,
    ];
  }

  aggregated(): Lines {
    const { random } = this;
    const returns = this.theme === "ranks" || random.chance(0.3);
    const ownCounter = [...this.compute("and", ADDRESS, "R0", -32), ...this.scaled(ADDRESS, 4)];
    const lines = [
      "VOTE.ANY R8, PT, PT",
      "POPC R7, R8",
      ...this.compute("mul", 7, "R7", random.pick([0, 1, 1, this.uniforms[0]])),
      ...(random.chance(0.2) ? this.compute("umin", 7, "R7", 16) : []),
      "FLO.U32 R22, R8",
      "S2R R9, SR_LANEID",
      "ISETP.EQ.AND P1, PT, R9, R22, PT",
      ...(returns ? ownCounter : this.compute("or", ADDRESS, 0, 0)),
      ...this.atomic(random.pick(this.spaces), this.counterOf("add"), "add", 7, returns).map((line) => `@P1 ${line}`),
      ...(returns ? [`SHFL.IDX R7, PT, R${LOADED}, R22, 0x1f`, ...this.mix("R7")] : []),
    ];
    const rank = ["S2R R9, SR_LTMASK", "LOP.AND R8, PT, R8, R9", "POPC R8, R8", ...this.mix("R8")];
    return [...(random.chance(0.3) ? nearMiss(random, lines, SWAPS) : lines), ...(this.theme === "ranks" ? rank : [])];
  }
}
