/** A wave's scalar registers, and the scalar instructions that the programs use, as AMD's manual has them. */
import { COMPARISONS, defined, onesIn } from "../machine.js";

const NAMED: Record<string, number> = { vcc: 106, vcc_lo: 106, vcc_hi: 107, exec: 126, exec_lo: 126, exec_hi: 127 };

type Meaning = (a: bigint, b: bigint, bits: bigint) => bigint;

/** These set SCC to whether the result is not zero. */
const TESTED: Record<string, Meaning> = {
  and: (a, b) => a & b,
  or: (a, b) => a | b,
  xor: (a, b) => a ^ b,
  andn1: (a, b) => ~a & b,
  andn2: (a, b) => a & ~b,
  orn2: (a, b) => a | ~b,
  nor: (a, b) => ~(a | b),
  xnor: (a, b) => ~(a ^ b),
  not: (a) => ~a,
  lshl: (a, b, bits) => a << (b % bits),
  lshr: (a, b, bits) => a >> (b % bits),
  bcnt1: (a) => BigInt(onesIn(a)),
  wqm: (a) => ((a | (a >> 1n) | (a >> 2n) | (a >> 3n)) & 0x1111_1111_1111_1111n) * 15n,
};

const lengthOf = (a: bigint): bigint => BigInt(a.toString(2).length);

/** These leave it alone. */
const QUIET: Record<string, Meaning> = {
  mov: (a) => a,
  mul: (a, b) => a * b,
  bfm: (a, b, bits) => ((1n << (a % bits)) - 1n) << (b % bits),
  ff1: (a) => (a ? lengthOf(a & -a) - 1n : -1n),
  flbit: (a, _, bits) => (a ? bits - lengthOf(a) : -1n),
};

/** These set it to something that no program here may read. */
const ARITHMETIC: Record<string, (a: bigint, b: bigint, signed: (word: bigint) => bigint) => bigint> = {
  add: (a, b) => a + b,
  sub: (a, b) => a - b,
  min: (a, b, signed) => (signed(a) < signed(b) ? a : b),
  max: (a, b, signed) => (signed(a) > signed(b) ? a : b),
};

export function scalarIndex(name: string): number | undefined {
  return NAMED[name] ?? (name[0] === "s" ? Number.parseInt(name.slice(name[1] === "[" ? 2 : 1), 10) : undefined);
}

export class Scalars {
  readonly words = new Float64Array(128).fill(Number.NaN);
  scc = Number.NaN;

  read(name: string, bits = 32): bigint {
    const index = scalarIndex(name);
    if (index === undefined) return BigInt.asUintN(bits, BigInt(name));
    const word = (at: number): bigint => BigInt(defined(this.words[at]!));
    return bits === 64 ? word(index) | (word(index + 1) << 32n) : word(index);
  }

  write(name: string, value: bigint, bits = 32): void {
    const index = scalarIndex(name)!;
    this.words[index] = Number(BigInt.asUintN(32, value));
    if (bits === 64) this.words[index + 1] = Number(BigInt.asUintN(32, value >> 32n));
  }

  run(mnemonic: string, operands: readonly string[]): void {
    const [, name = "", second = ""] = mnemonic.split("_");
    const bits = mnemonic.endsWith("64") ? 64 : 32;
    const isTest = name === "cmp" || name === "bitcmp1";
    const [first, last] = operands.slice(isTest ? 0 : 1);
    const a = this.read(first!, name === "bfm" ? 32 : bits);
    const b = last === undefined ? 0n : this.read(last, /^(lsh|bf|bit)/.test(name) ? 32 : bits);
    const give = (value: bigint): void => this.write(operands[0]!, value, second === "i32" ? 32 : bits);
    const tested = (other: bigint): bigint => {
      const value = BigInt.asUintN(bits, TESTED[name]!(a, other, BigInt(bits)));
      this.scc = Number(value !== 0n);
      return value;
    };
    if (name === "cmp") this.scc = Number(COMPARISONS[second === "lg" ? "ne" : second]!(Number(a - b), 0));
    else if (name === "bitcmp1") this.scc = Number((a >> (b % BigInt(bits))) & 1n);
    else if (name === "cselect") give(defined(this.scc) ? a : b);
    else if (second === "saveexec") {
      const exec = this.read("exec", bits);
      give(exec);
      this.write("exec", tested(exec), bits);
    } else if (name in TESTED) give(tested(b));
    else if (name in QUIET) give(QUIET[name]!(a, b, BigInt(bits)));
    else {
      give(ARITHMETIC[name]!(a, b, (word) => (second === "i32" ? BigInt.asIntN(32, word) : word)));
      this.scc = Number.NaN;
    }
  }
}
