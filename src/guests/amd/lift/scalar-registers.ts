import type { Builder } from "../../../ir/builder.js";
import type { Block, Inst, Variable } from "../../../ir/inst.js";
import { BOOL, U32, U64 } from "../../../ir/types.js";
import { times } from "../../../support/lists.js";
import { byteTable } from "../../../support/tables.js";
import { OPERAND_NAMES, Operand } from "../isa/operands.js";

/** The MODE register has no operand number, so it takes the first one after the scalar registers. */
export const MODE = Operand.execHi + 1;

const COUNT = MODE + 1;

const SPECIAL_NAMES = new Map([...OPERAND_NAMES, [MODE, "mode"]]);
const NAMES = times(COUNT + 1, (register) => SPECIAL_NAMES.get(register) ?? `s${register}`);

/** Most instructions set SCC and few read it, so it is built only on demand. */
type Scc = Inst | (() => Inst);

/** What a block knew at its end of a register that it wrote, and of the other half of its pair. */
interface Written {
  register: number;
  word: Inst | undefined;
  other: Inst | undefined;
  pair: Inst | undefined;
  /** The block also wrote the even register before it. */
  isSecondHalf: boolean;
}

interface FinishedBlock {
  end: Block;
  written: Written[];
  /** Undefined where it left SCC alone. */
  scc: Scc | undefined;
}

/**
 * The SGPRs, VCC, M0, EXEC, MODE and SCC.
 *
 * An even pair also has a 64-bit variable, kept equal to its halves, so that a wave64 mask crosses blocks as one
 * value. Variables are written only after every block is lifted, and only those that some block reads.
 */
export class ScalarRegisters {
  private readonly wordVariables = new Array<Variable | undefined>(COUNT + 1);
  private readonly pairVariables = new Array<Variable | undefined>(COUNT + 1);
  private sccVariable: Variable | undefined;
  /** What the present block knows. `pairs` is by the number of the even register. */
  private readonly words = new Array<Inst | undefined>(COUNT + 1);
  private readonly pairs = new Array<Inst | undefined>(COUNT + 1);
  private readonly isWritten = byteTable(COUNT + 1);
  private readonly written: number[] = [];
  private readonly loaded: number[] = [];
  private scc: Scc | undefined;
  private wroteScc = false;
  private readonly finished: FinishedBlock[] = [];

  constructor(private readonly b: Builder) {}

  read(register: number): Inst {
    const { b } = this;
    let value = this.words[register];
    if (value !== undefined) return value;
    const pair = this.pairs[register & ~1];
    if (pair !== undefined) {
      value = register & 1 ? b.high32(pair) : b.low32(pair);
    } else {
      this.wordVariables[register] ??= b.fn.addVariable(U32, NAMES[register]!);
      value = b.getVar(this.wordVariables[register]);
    }
    this.words[register] = value;
    this.loaded.push(register);
    return value;
  }

  write(register: number, value: Inst): void {
    if (this.pairs[register & ~1] !== undefined) {
      this.read(register ^ 1);
      this.pairs[register & ~1] = undefined;
    }
    this.setWord(register, value);
  }

  /** Two registers as a number or an address. */
  read64(first: number): Inst {
    return this.pairs[first] ?? this.b.pack64(this.read(first), this.read(first + 1));
  }

  /** Two registers that may hold a lane mask. */
  readPair(first: number): Inst {
    const { b } = this;
    let pair = this.pairs[first];
    if (pair !== undefined) return pair;
    if (first & 1 || this.isWritten[first] || this.isWritten[first + 1]) return this.read64(first);
    this.pairVariables[first] ??= b.fn.addVariable(
      U64,
      SPECIAL_NAMES.get(first)?.slice(0, -3) ?? `s${first}_${first + 1}`,
    );
    pair = b.getVar(this.pairVariables[first]);
    this.pairs[first] = pair;
    this.loaded.push(first);
    return pair;
  }

  write64(first: number, value: Inst): void {
    if (first & 1) {
      this.write(first, this.b.low32(value));
      this.write(first + 1, this.b.high32(value));
      return;
    }
    this.pairs[first] = value;
    this.setWord(first, undefined);
    this.setWord(first + 1, undefined);
  }

  /** Whether a register was given this very value in the current block, and still has it. */
  holds(register: number, value: Inst): boolean {
    return this.words[register] === value;
  }

  readScc(): Inst {
    const { b } = this;
    if (typeof this.scc === "function") this.scc = this.scc();
    if (this.scc === undefined) {
      this.sccVariable ??= b.fn.addVariable(BOOL, "scc");
      this.scc = b.getVar(this.sccVariable);
    }
    return this.scc;
  }

  writeScc(value: Scc): void {
    this.scc = value;
    this.wroteScc = true;
  }

  endBlock(): void {
    const { words, pairs, isWritten } = this;
    const written = this.written.map((register) => ({
      register,
      word: words[register],
      other: words[register ^ 1],
      pair: pairs[register & ~1],
      isSecondHalf: (register & 1) === 1 && isWritten[register - 1] === 1,
    }));
    this.finished.push({ end: this.b.block, written, scc: this.wroteScc ? this.scc : undefined });
    this.forget(this.written);
    this.forget(this.loaded);
    this.scc = undefined;
    this.wroteScc = false;
  }

  /** Pairs go first, since making one whole may read a half that nothing else reads. */
  writeVariables(): void {
    const { b } = this;
    for (const { end, written } of this.finished) {
      for (const each of written) {
        const variable = this.pairVariables[each.register & ~1];
        if (variable === undefined || each.isSecondHalf) continue;
        this.recall(end, each);
        b.setVar(variable, this.read64(each.register & ~1));
      }
    }
    for (const { end, written, scc } of this.finished) {
      for (const each of written) {
        const variable = this.wordVariables[each.register];
        if (variable === undefined) continue;
        this.recall(end, each);
        b.setVar(variable, this.read(each.register));
      }
      if (scc === undefined || this.sccVariable === undefined) continue;
      this.goTo(end);
      b.setVar(this.sccVariable, typeof scc === "function" ? scc() : scc);
    }
  }

  private setWord(register: number, value: Inst | undefined): void {
    this.words[register] = value;
    if (!this.isWritten[register]) this.written.push(register);
    this.isWritten[register] = 1;
  }

  private forget(registers: number[]): void {
    for (let register = registers.pop(); register !== undefined; register = registers.pop()) {
      this.words[register] = undefined;
      this.pairs[register] = undefined;
      this.isWritten[register] = 0;
    }
  }

  private recall(end: Block, { register, word, other, pair }: Written): void {
    this.goTo(end);
    this.words[register] = word;
    this.words[register ^ 1] = other;
    this.pairs[register & ~1] = pair;
  }

  private goTo(end: Block): void {
    this.b.block = end;
    this.b.offset = end.terminator!.offset;
  }
}
