/**
 * Chooses the values that are written out inside their user's expression, and so need no name.
 *
 *   t = a * b;  u = t + c;  store p, u      →      p = a * b + c
 */
import type { Func } from "../../ir/func.js";
import type { Block, Inst } from "../../ir/inst.js";
import { Effect } from "../../ir/op.js";
import { op } from "../../ir/ops/index.js";
import type { PointerType } from "../../ir/types.js";
import { StorageClass } from "../../spirv-binary/enums.js";
import { childrenOf, type Move, type Statement } from "./statements.js";

export interface FoldingStyle {
  /** The most operations in an expression that is folded into another. It keeps lines short. */
  maxOperations: number;
  /** How many operations an instruction counts for. */
  weight(inst: Inst): number;
  /** Whether an instruction's operands may be of any size, as the value of an assignment may. */
  takesAnySize(inst: Inst): boolean;
  /** Whether it only names a part of something, or something that never changes. */
  isPlace(inst: Inst): boolean;
  mayMove(inst: Inst): boolean;
}

export const PLAIN_FOLDING: FoldingStyle = {
  maxOperations: 6,
  weight: () => 1,
  takesAnySize: () => false,
  isPlace: isPlaceName,
  mayMove: (inst) => mayMove(inst) && (inst.op.effects & Effect.Convergent) === 0,
};

export class Folding {
  private readonly useCounts: Uint32Array;
  /** Whether some use lies in another block than the definition. */
  private readonly escapes: Uint8Array;
  /** Values that a variable is assigned, which head a statement however large they are. */
  private readonly assigned = new Set<Inst>();
  private readonly folded: Uint8Array;
  /** The operations in a value's expression. */
  private readonly sizes: Uint32Array;
  /** For an operand, one more than the index in its block of the statement in which its user is evaluated. */
  private readonly neededAt: Uint32Array;

  constructor(
    fn: Func,
    body: readonly Statement[],
    private readonly style: FoldingStyle,
  ) {
    this.useCounts = new Uint32Array(fn.idBound);
    this.escapes = new Uint8Array(fn.idBound);
    this.folded = new Uint8Array(fn.idBound);
    this.sizes = new Uint32Array(fn.idBound);
    this.neededAt = new Uint32Array(fn.idBound);
    this.countUses(body);
    for (const block of fn.blocks) {
      this.chooseCandidates(block);
      this.keepReadsBeforeWrites(block);
    }
  }

  isFolded(value: Inst): boolean {
    return this.folded[value.id] === 1;
  }

  isUsed(value: Inst): boolean {
    return this.useCounts[value.id]! > 0;
  }

  /** Visits the named values that an operand's expression mentions. */
  forEachName(value: Inst, visit: (named: Inst) => void): void {
    if (this.isFolded(value)) for (const arg of value.args) this.forEachName(arg, visit);
    else if (value.block !== null) visit(value);
  }

  private countUses(statements: readonly Statement[]): void {
    const use = (value: Inst, block: Block): void => {
      this.useCounts[value.id]!++;
      if (value.block !== block) this.escapes[value.id] = 1;
    };
    const useArgs = (user: Inst): void => {
      for (const arg of user.args) use(arg, user.block!);
      if (this.style.takesAnySize(user)) this.assigned.add(user.args.at(-1)!);
    };
    const assign = ({ value }: Move, from: Block): void => {
      use(value, lastWithCode(from));
      this.assigned.add(value);
    };
    for (const statement of statements) {
      if (statement.kind === "code") statement.block.insts.forEach(useArgs);
      else if (statement.kind === "moves") for (const move of statement.moves) assign(move, statement.from);
      else if (statement.kind === "if") useArgs(statement.test.branch);
      else if (statement.kind === "loop" && statement.leaveIf) useArgs(statement.leaveIf.branch);
      else if ("terminator" in statement) useArgs(statement.terminator);
      for (const child of childrenOf(statement)) this.countUses(child);
    }
  }

  private hasOneNearUse(value: Inst): boolean {
    return this.useCounts[value.id] === 1 && this.escapes[value.id] === 0;
  }

  private chooseCandidates({ insts }: Block): void {
    const { folded, sizes, style } = this;
    for (const inst of insts) {
      const isPlace = style.isPlace(inst);
      if (isPlace && !this.hasOneNearUse(inst)) this.nameOperands(inst);
      let size = isPlace ? 0 : style.weight(inst);
      for (const arg of inst.args) if (folded[arg.id] === 1) size += sizes[arg.id]!;
      sizes[inst.id] = size;
      const fits = size <= style.maxOperations || this.assigned.has(inst);
      if (isPlace || (this.hasOneNearUse(inst) && fits && style.mayMove(inst))) folded[inst.id] = 1;
    }
  }

  /** A place is spelt out at every use, with the places that it is part of. That must not repeat or delay other work. */
  private nameOperands(place: Inst): void {
    const places = [place];
    for (const { args } of places) {
      for (const arg of args) {
        if (!this.style.isPlace(arg)) this.folded[arg.id] = 0;
        else if (this.hasOneNearUse(arg)) places.push(arg);
      }
    }
  }

  private keepReadsBeforeWrites({ insts }: Block): void {
    const { folded, neededAt } = this;
    const end = insts.length;
    let nextWrite = end;
    for (let index = end - 1; index >= 0; index--) {
      const inst = insts[index]!;
      const needed = neededAt[inst.id] === 0 ? end : neededAt[inst.id]! - 1;
      const seesWrites = (inst.op.effects & (Effect.Reads | Effect.Convergent)) !== 0;
      if (seesWrites && needed > nextWrite && !this.style.isPlace(inst)) folded[inst.id] = 0;
      for (const arg of inst.args) neededAt[arg.id] = 1 + (folded[inst.id] === 1 ? needed : index);
      if ((inst.op.effects & Effect.Writes) !== 0) nextWrite = index;
    }
  }
}

/** Looks back past empty blocks that one jump leads to, such as a loop's continue target. */
function lastWithCode(start: Block): Block {
  let block = start;
  while (block.insts.length + block.phis.length === 0 && block.predecessors.length === 1) {
    if (block.predecessors[0]!.terminator!.op !== op.jump) break;
    block = block.predecessors[0]!;
  }
  return block;
}

function isPlaceName(inst: Inst): boolean {
  if (inst.op === op.accessChain || inst.op === op.inBoundsAccessChain || inst.op === op.extract) return true;
  if (inst.op !== op.load || inst.args[0]!.op !== op.global) return false;
  const { storage } = inst.args[0]!.type as PointerType;
  return storage === StorageClass.UniformConstant || (storage === StorageClass.Input && inst.type.kind !== "bool");
}

/** A copy is how a pass asks for a name. */
export function mayMove(inst: Inst): boolean {
  if (inst.op === op.local || inst.op === op.copy || inst.decorated?.name) return false;
  return (inst.op.effects & (Effect.Writes | Effect.Pinned)) === 0;
}
