/**
 * Gives the phis and selects that carry floats a float type. Registers are words, so each would otherwise have a bit
 * cast on every way in and out.
 *
 *   x = phi(bitcast(a), bitcast(b));  bitcast(x) * 2.0   →   x = phi(a, b);  x * 2.0
 *
 * A host may flush a denormal wherever it handles a float, so a web of such values changes only where all that goes in
 * was a float, or all that comes out becomes one.
 */
import { f32FromBits } from "../ir/bits.js";
import { Builder } from "../ir/builder.js";
import type { Func } from "../ir/func.js";
import { constructedPart } from "../ir/identities/convert.js";
import type { Block, Inst } from "../ir/inst.js";
import { op } from "../ir/ops/index.js";
import { F32, U32 } from "../ir/types.js";
import { byteTable, intTable } from "../support/tables.js";

const WORD_IN = 1;
const WORD_OUT = 2;

const isCarrier = (inst: Inst): boolean => inst.type === U32 && (inst.op === op.phi || inst.op === op.select);
const isFromFloat = (inst: Inst): boolean => inst.op === op.bitcast && inst.args[0]!.type === F32;
const isToFloat = (inst: Inst): boolean => inst.op === op.bitcast && inst.type === F32;

/** Lowered loads and lookups give their words as a vector, which no `simplify` has yet taken apart. */
function unpacked(value: Inst): Inst {
  return value.op === op.extract ? (constructedPart(value.args[0]!, op.extract.of(value)) ?? value) : value;
}

/** Leaves the casts that it made needless for `simplify`. */
export function typeFloatPhis(fn: Func): void {
  if (!fn.mayHave(op.bitcast)) return;
  if (!fn.mayHave(op.phi) && !fn.mayHave(op.select)) return;
  const webs = new Webs(fn);
  const changed = webs.carriers.filter((inst) => webs.isFloat(inst));
  if (changed.length === 0) return;

  // Each old value becomes the cast of its new twin, which keeps its other uses right.
  const twins: (Inst | undefined)[] = new Array(fn.idBound);
  for (const old of changed) twins[old.id] = fn.create(old.op, F32, old.args, null, old.offset);
  const b = new Builder(fn);
  const asFloat = (value: Inst): Inst => twins[value.id] ?? b.bitcast(F32, value);
  const replace = (old: Inst): void => {
    fn.changeOp(old, op.bitcast);
    old.args = [twins[old.id]!];
    b.append(old);
  };
  let last: Block | null = null;
  for (const { block } of changed) {
    if (block === last || block === null) continue;
    last = block;
    const { phis, insts } = block;
    b.block = block;
    block.insts = [];
    block.phis = phis.map((phi) => twins[phi.id] ?? phi);
    for (const phi of block.phis) phi.block = block;
    for (const phi of phis) if (twins[phi.id]) replace(phi);
    for (const inst of insts) {
      const twin = twins[inst.id];
      if (twin === undefined) {
        b.append(inst);
        continue;
      }
      twin.args = [inst.args[0]!, asFloat(inst.args[1]!), asFloat(inst.args[2]!)];
      b.append(twin);
      replace(inst);
    }
  }
  for (const old of changed) {
    const twin = twins[old.id]!;
    if (twin.op !== op.phi) continue;
    twin.args = twin.args.map((arg, edge) => {
      b.block = twin.block!.predecessors[edge]!;
      return asFloat(arg);
    });
  }
}

/** The sets of phis and selects that feed one another, by union-find. */
class Webs {
  private readonly parent: Int32Array;
  private readonly wordEnds: Uint8Array;
  /** The casts that a change would remove, less those that it would add. */
  private readonly gain: Int32Array;

  /** In the order of the blocks. */
  readonly carriers: Inst[] = [];

  constructor({ blocks, idBound }: Func) {
    this.parent = intTable(idBound).fill(-1);
    this.wordEnds = byteTable(idBound);
    this.gain = intTable(idBound);
    for (const { phis, insts, terminator } of blocks) {
      for (let i = 0; i < phis.length; i++) this.add(phis[i]!);
      for (let i = 0; i < insts.length; i++) this.add(insts[i]!);
      this.add(terminator!);
    }
  }

  private add(inst: Inst): void {
    const carries = isCarrier(inst);
    if (carries) this.carriers.push(inst);
    for (let i = 0; i < inst.args.length; i++) {
      const arg = inst.args[i]!;
      if (carries && isCarrier(arg)) this.unite(this.root(inst.id), this.root(arg.id));
      else if (carries && arg.type === U32) this.noteInput(this.root(inst.id), arg);
      else if (isCarrier(arg)) this.noteEnd(this.root(arg.id), isToFloat(inst), WORD_OUT);
    }
  }

  isFloat(inst: Inst): boolean {
    const root = this.root(inst.id);
    return this.gain[root]! > 0 && this.wordEnds[root] !== (WORD_IN | WORD_OUT);
  }

  private noteInput(root: number, value: Inst): void {
    if (value.op === op.undef || (value.op === op.constant && isPlainFloat(value.data as number))) return;
    this.noteEnd(root, isFromFloat(unpacked(value)), WORD_IN);
  }

  private noteEnd(root: number, isCast: boolean, wordEnd: number): void {
    this.gain[root]! += isCast ? 1 : -1;
    if (!isCast) this.wordEnds[root]! |= wordEnd;
  }

  private root(id: number): number {
    let root = id;
    while (this.parent[root]! >= 0) root = this.parent[root]!;
    for (let at = id; at !== root; ) {
      const next = this.parent[at]!;
      this.parent[at] = root;
      at = next;
    }
    return root;
  }

  private unite(a: number, b: number): void {
    if (a === b) return;
    this.parent[a] = b;
    this.gain[b]! += this.gain[a]!;
    this.wordEnds[b]! |= this.wordEnds[a]!;
  }
}

/** Neither a denormal, an infinity nor a NaN. */
function isPlainFloat(bits: number): boolean {
  const magnitude = Math.abs(f32FromBits(bits));
  return magnitude === 0 || (magnitude >= 2 ** -126 && Number.isFinite(magnitude));
}
