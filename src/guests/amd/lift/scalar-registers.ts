import type { Builder } from "../../../ir/builder.js";
import type { Block, Inst, Variable } from "../../../ir/inst.js";
import { BOOL, U32, U64 } from "../../../ir/types.js";
import { OPERAND_NAMES, Operand } from "../isa/operands.js";

/** The MODE register has no operand number, so it takes the first one after the scalar registers. */
export const MODE = Operand.execHi + 1;

const COUNT = MODE + 1;

const NAMES = new Map([...OPERAND_NAMES, [MODE, "mode"]]);

/** What a block knows of the registers, and which of them it wrote. */
class BlockValues {
  readonly words = new Map<number, Inst>();
  /** By the number of the even register. */
  readonly pairs = new Map<number, Inst>();
  readonly written = new Set<number>();
  /** Most instructions set SCC and few read it, so it is built only on demand. */
  scc: Inst | (() => Inst) | undefined;
  wroteScc = false;
  end: Block | undefined;
}

/**
 * The SGPRs, VCC, M0, EXEC, MODE and SCC.
 *
 * An even pair also has a 64-bit variable, kept equal to its halves, so that a wave64 mask crosses blocks as one
 * value. Variables are written only after every block is lifted, and only those that some block reads.
 */
export class ScalarRegisters {
  private readonly wordVariables = new Array<Variable | undefined>(COUNT).fill(undefined);
  private readonly pairVariables = new Array<Variable | undefined>(COUNT).fill(undefined);
  private sccVariable: Variable | undefined;
  private current = new BlockValues();
  private readonly finished: BlockValues[] = [];

  constructor(private readonly b: Builder) {}

  read(register: number): Inst {
    const { b, current } = this;
    let value = current.words.get(register);
    if (value !== undefined) return value;
    const pair = current.pairs.get(register & ~1);
    if (pair !== undefined) {
      value = register & 1 ? b.high32(pair) : b.low32(pair);
    } else {
      this.wordVariables[register] ??= b.fn.addVariable(U32, NAMES.get(register) ?? `s${register}`);
      value = b.getVar(this.wordVariables[register]);
    }
    current.words.set(register, value);
    return value;
  }

  write(register: number, value: Inst): void {
    const { current } = this;
    if (current.pairs.has(register & ~1)) {
      this.read(register ^ 1);
      current.pairs.delete(register & ~1);
    }
    current.words.set(register, value);
    current.written.add(register);
  }

  /** Two registers as a number or an address. */
  read64(first: number): Inst {
    return this.current.pairs.get(first) ?? this.b.pack64(this.read(first), this.read(first + 1));
  }

  /** Two registers that may hold a lane mask. */
  readPair(first: number): Inst {
    const { b, current } = this;
    let pair = current.pairs.get(first);
    if (pair !== undefined) return pair;
    if (first & 1 || current.written.has(first) || current.written.has(first + 1)) return this.read64(first);
    this.pairVariables[first] ??= b.fn.addVariable(U64, NAMES.get(first)?.slice(0, -3) ?? `s${first}_${first + 1}`);
    pair = b.getVar(this.pairVariables[first]);
    current.pairs.set(first, pair);
    return pair;
  }

  write64(first: number, value: Inst): void {
    if (first & 1) {
      this.write(first, this.b.low32(value));
      this.write(first + 1, this.b.high32(value));
      return;
    }
    const { current } = this;
    current.pairs.set(first, value);
    current.words.delete(first);
    current.words.delete(first + 1);
    current.written.add(first).add(first + 1);
  }

  /** Whether a register was given this very value in the current block, and still has it. */
  holds(register: number, value: Inst): boolean {
    return this.current.words.get(register) === value;
  }

  readScc(): Inst {
    const { b, current } = this;
    if (typeof current.scc === "function") current.scc = current.scc();
    if (current.scc === undefined) {
      this.sccVariable ??= b.fn.addVariable(BOOL, "scc");
      current.scc = b.getVar(this.sccVariable);
    }
    return current.scc;
  }

  writeScc(value: Inst | (() => Inst)): void {
    this.current.scc = value;
    this.current.wroteScc = true;
  }

  endBlock(): void {
    this.current.end = this.b.block;
    this.finished.push(this.current);
    this.current = new BlockValues();
  }

  /** Pairs go first, since making one whole may read a half that nothing else reads. */
  writeVariables(): void {
    const { b } = this;
    this.forEachBlock(({ written }) => {
      for (const register of written) {
        const variable = this.pairVariables[register & ~1];
        const isSecondHalf = register & 1 && written.has(register - 1);
        if (variable !== undefined && !isSecondHalf) b.setVar(variable, this.read64(register & ~1));
      }
    });
    this.forEachBlock(({ written, wroteScc }) => {
      for (const register of written) {
        const variable = this.wordVariables[register];
        if (variable !== undefined) b.setVar(variable, this.read(register));
      }
      if (wroteScc && this.sccVariable !== undefined) b.setVar(this.sccVariable, this.readScc());
    });
  }

  private forEachBlock(visit: (values: BlockValues) => void): void {
    for (const values of this.finished) {
      this.current = values;
      this.b.block = values.end!;
      this.b.offset = values.end!.terminator!.offset;
      visit(values);
    }
  }
}
