/**
 * Turns masks into booleans. A lane's bit of a ballot is its condition, through and, or, not, selects and phis, and a
 * mask is not zero where some lane's bit is set.
 *
 *   m = ballot(a) & ~ballot(b);  laneBit(m);  m != 0   →   bit = a && !b;  bit;  anyLane(bit)
 *
 * The result means exactly the same. Masks that are also used as numbers stay beside their booleans.
 */
import { flagForward, Spread, spreadRule } from "../../../analysis/forward.js";
import type { Func } from "../../../ir/func.js";
import { hasBits, isAllOnes } from "../../../ir/identities/rule.js";
import { type Block, type Inst, resolve } from "../../../ir/inst.js";
import type { Op } from "../../../ir/op.js";
import { op } from "../../../ir/ops/index.js";
import { rewrite } from "../../../ir/rewrite.js";
import { BOOL, intType, U32, U64 } from "../../../ir/types.js";
import { intTable } from "../../../support/tables.js";
import { ExecData } from "./exec-data.js";
import { valuesThatDifferByLane } from "./scalars.js";

const CONNECTIVES = new Map<Op, Op>([
  [op.bitAnd, op.and],
  [op.bitOr, op.or],
  [op.bitXor, op.xor],
  [op.bitNot, op.not],
]);

const CARRIERS = new Set<unknown>([...CONNECTIVES.keys(), op.phi, op.select, op.pack64, op.low32, op.high32]);

const FROM_BALLOT = spreadRule((opcode) => {
  if (opcode === op.ballot) return Spread.Always;
  return CARRIERS.has(opcode) ? Spread.FromOperands : Spread.Never;
});

export function masksToBooleans(fn: Func, waveSize: number): void {
  const bits = new LaneBits(fn);
  const maskType = intType(waveSize);
  const tests: Inst[] = [];
  const reads: Inst[] = [];
  for (const block of fn.blocks) {
    for (const inst of block.insts) {
      if (inst.op === op.laneBit) reads.push(inst);
      else if ((inst.op === op.ine || inst.op === op.ieq) && inst.args[0]!.type === maskType) tests.push(inst);
    }
  }
  const bitOfRead = new Map(reads.map((read) => [read, bits.of(read.args[0]!)]));
  const fromBallot = flagForward(fn, FROM_BALLOT);
  // A vector instruction may combine a mask with a lane's own value, and what it gets is no mask.
  const perLane = valuesThatDifferByLane(fn);
  const isMask = (value: Inst): boolean => fromBallot[value.id] === 1 && perLane[value.id] === 0;
  const compared = new Map<Inst, Inst[]>();
  for (const test of tests) {
    const [a, b] = test.args as [Inst, Inst];
    if (!isMask(a) || !(hasBits(b, 0) || isAllOnes(b) || isMask(b))) continue;
    compared.set(test, [bits.of(a), bits.of(b)]);
  }
  bits.finish();
  bits.place();
  const exec = new ExecData(fn, waveSize);
  const markers = new Set(fn.withOp(op.mask).map(({ args }) => args[0]!));
  rewrite(fn, (inst, b) => {
    if (inst.op === op.laneBit) {
      const bit = bitOfRead.get(inst);
      if (markers.has(inst)) exec.note(inst.args[0]!, bit!, b.block);
      return bit && resolve(bit);
    }
    const operands = inst.type === BOOL ? compared.get(inst)?.map(resolve) : undefined;
    if (operands === undefined) {
      exec.replaceOperands(inst, b);
      return undefined;
    }
    const differ = b.op(op.anyLane, b.op(op.xor, operands[0]!, operands[1]!));
    return inst.op === op.ine ? differ : b.not(differ);
  });
}

/** A mask as the registers hold it: whole, or as two words. */
interface Mask {
  low: Inst;
  high: Inst | null;
}

/** Makes each mask's boolean when it is first asked for, and fills in its operands later, so that nothing recurses. */
class LaneBits {
  private readonly known = new Map<number, Inst>();
  private readonly unfinished: [Mask, Inst][] = [];
  /** New instructions, by the value that they follow. Those of a leaf open the function. */
  private readonly following = new Map<Inst | Block, Inst[]>();
  private readonly grown = new Set<Block>();
  private readonly position: Int32Array;
  private readonly idBound: number;

  constructor(private readonly fn: Func) {
    this.idBound = fn.idBound;
    this.position = intTable(fn.idBound);
    let count = 0;
    for (const { id } of fn.allInsts()) this.position[id] = ++count;
  }

  of(value: Inst): Inst {
    return this.ofMask(maskOf(value, null));
  }

  finish(): void {
    for (let next = this.unfinished.pop(); next; next = this.unfinished.pop()) {
      const [mask, bit] = next;
      const { low, high } = mask;
      if (bit.op === op.phi) {
        const incoming = (word: Inst, index: number): Inst => (isPhiOf(word, bit.block!) ? word.args[index]! : word);
        bit.args = bit.block!.predecessors.map((_, at) =>
          this.ofMask(maskOf(incoming(low, at), high && incoming(high, at))),
        );
      } else {
        const operandBit = (arg: Inst, at: number): Inst => this.ofMask(maskOf(arg, high?.args[at] ?? null));
        bit.args = low.args.map((arg, at) => (arg.type === BOOL ? arg : operandBit(arg, at)));
      }
    }
  }

  /** Puts the new instructions into their blocks. */
  place(): void {
    for (const block of this.grown) {
      const insts = this.following.get(block) ?? [];
      for (const inst of block.insts) {
        insts.push(inst);
        const added = inst.type === U32 || inst.type === U64 ? this.following.get(inst) : undefined;
        if (added !== undefined) for (const each of added) insts.push(each);
      }
      block.insts = insts;
    }
  }

  private keyOf({ low, high }: Mask): number {
    return low.id + (high === null ? 0 : (high.id + 1) * this.idBound);
  }

  private ofMask(mask: Mask): Inst {
    if (mask.low.op === op.ballot && mask.high === null) return mask.low.args[0]!;
    let bit = this.known.get(this.keyOf(mask));
    if (bit === undefined) {
      bit = this.create(mask);
      this.known.set(this.keyOf(mask), bit);
    }
    return bit;
  }

  private create(mask: Mask): Inst {
    const { fn } = this;
    const { low, high } = mask;
    const words = (high === null ? [low] : [low, high]).filter((word) => word.op !== op.undef);
    if (words.length === 0) return fn.undef(BOOL);
    if (words.every((word) => hasBits(word, 0))) return fn.constant(BOOL, 0);
    if (words.every(isAllOnes)) return fn.constant(BOOL, 1);

    const last = high !== null && this.position[high.id]! > this.position[low.id]! ? high : low;
    const other = last === low ? high : low;
    const logical = logicalForm(mask);
    let bit: Inst;
    if (last.op === op.phi && (other?.block !== last.block || other.op === op.phi)) {
      bit = fn.addPhi(last.block!, BOOL);
    } else if (logical !== undefined) {
      bit = this.addAfter(last, fn.create(logical, BOOL, [], null, last.offset));
    } else {
      const whole =
        high === null ? low : this.addAfter(last, fn.create(op.pack64, U64, [low, high], null, last.offset));
      return this.addAfter(last, fn.create(op.laneBit, BOOL, [whole], null, last.offset));
    }
    this.unfinished.push([mask, bit]);
    return bit;
  }

  private addAfter(value: Inst, inst: Inst): Inst {
    inst.block = value.block ?? this.fn.blocks[0]!;
    this.grown.add(inst.block);
    const key = value.block === null || value.op === op.phi ? inst.block : value;
    const list = this.following.get(key);
    if (list === undefined) this.following.set(key, [inst]);
    else list.push(inst);
    return inst;
  }
}

function isPhiOf(value: Inst, block: Block): boolean {
  return value.op === op.phi && value.block === block;
}

/** The plainest form of a mask: the halves of one value are that value, and a packed pair is its words. */
function maskOf(value: Inst, highWord: Inst | null): Mask {
  const packed = highWord === null && value.op === op.pack64;
  const low = packed ? value.args[0]! : value;
  const high = packed ? value.args[1]! : highWord;
  const isSplit = low.op === op.low32 && high?.op === op.high32 && low.args[0] === high.args[0];
  return isSplit ? { low: low.args[0]!, high: null } : { low, high };
}

/** The operation on booleans that does to a lane's bit what made this mask, if there is one. */
function logicalForm({ low, high }: Mask): Op | undefined {
  if (high !== null && high.op !== low.op) return undefined;
  if (low.op !== op.select) return CONNECTIVES.get(low.op);
  return high === null || high.args[0] === low.args[0] ? op.select : undefined;
}
