/** Cuts the wave's blocks into pieces, each under one mask, and finds the booleans that are live into each. */
import type { Loops } from "../../../analysis/loops.js";
import type { Func } from "../../../ir/func.js";
import { type Block, type Inst, InstFlag } from "../../../ir/inst.js";
import { Effect } from "../../../ir/op.js";
import { op } from "../../../ir/ops/index.js";
import { BOOL } from "../../../ir/types.js";
import { extended, list } from "../../../support/lists.js";
import { byteTable, intTable } from "../../../support/tables.js";

/** Most of a piece's lists stay empty. `extended` never changes this one. */
const NONE = list<Inst>();

export class Piece {
  /** The lanes that do its vector work. Null for the instructions before a block's first marker. */
  mask: Inst | null = null;
  /** The block's phis, where this is its first piece. */
  phis: readonly Inst[] = NONE;
  readonly insts = list<Inst>();
  /** Those of `insts` that are booleans. */
  booleans: Inst[] = NONE;
  /** The conditions under which it changes a vector register, and those under which it changes memory. */
  registerGuards: Inst[] = NONE;
  memoryGuards: Inst[] = NONE;
  /** It has an effect that no mask stops, such as a barrier. */
  unguarded: Inst | null = null;
  /** The booleans from elsewhere, and its own phis, that it or what follows it reads. */
  liveBooleans: Inst[] = NONE;
  /** Its values that are read elsewhere. */
  escaping: Inst[] = NONE;
  /** The lanes that leave a loop meet here. */
  followsLoop = false;
  /** The next piece of the same block. */
  next: Piece | null = null;
  previous: Piece | null = null;

  constructor(
    readonly id: number,
    readonly block: Block,
  ) {}
}

/** A vector register's value. While a lane is masked off it stays the same, whichever way the wave goes. */
export function isPerLane(value: Inst): boolean {
  return value.op === op.masked || (value.flags & InstFlag.PerLane) !== 0;
}

function needsMask(inst: Inst): boolean {
  return (
    inst.op === op.masked || inst.type === BOOL || (inst.op.effects & (Effect.Predicated | Effect.Convergent)) !== 0
  );
}

function passesOn(piece: Piece): boolean {
  return piece.followsLoop && piece.registerGuards.length + piece.memoryGuards.length === 0;
}

export class Pieces {
  readonly all: Piece[] = [];
  private readonly firsts: Piece[] = [];
  private readonly lasts: Piece[] = [];
  private readonly pieceIds: Int32Array;
  private readonly escapes: Uint8Array;
  private readonly observed = new Set<Inst>();

  /** The blocks must be in reverse postorder. */
  constructor(fn: Func) {
    this.pieceIds = intTable(fn.idBound).fill(-1);
    this.escapes = byteTable(fn.idBound);
    for (const block of fn.blocks) this.cut(block);
    const uses = new Map<Inst, Piece[]>();
    for (const piece of this.all) this.findUses(piece, uses);
    for (const [value, pieces] of uses) this.markLive(value, pieces);
    for (const value of this.observed) {
      if (value.op === op.phi) for (const arg of value.args) this.observed.add(arg);
    }
  }

  /** A boolean phi that only markers read decides nothing but which copy of a piece runs. */
  isOnlyMarker(value: Inst): boolean {
    return value.op === op.phi && !this.observed.has(value);
  }

  /** Marks the pieces from each way out of a loop up to the first that does or decides something. */
  markLoopExits(loops: Loops): void {
    for (const piece of this.all) {
      const { block, previous } = piece;
      const isExit = (from: Block): boolean => loops.of(from) !== null && !loops.contains(loops.of(from)!, block);
      if (previous !== null) piece.followsLoop = passesOn(previous);
      else
        piece.followsLoop = block.predecessors.some(
          (from) => isExit(from) || (from.successors.length === 1 && passesOn(this.last(from))),
        );
    }
  }

  first(block: Block): Piece {
    return this.firsts[block.id]!;
  }

  last(block: Block): Piece {
    return this.lasts[block.id]!;
  }

  /** The piece that defines a value; undefined for a leaf. */
  of(value: Inst): Piece | undefined {
    return value.block === null ? undefined : this.all[this.pieceIds[value.id]!];
  }

  private add(block: Block, previous: Piece | null): Piece {
    const piece = new Piece(this.all.length, block);
    this.all.push(piece);
    piece.previous = previous;
    if (previous !== null) previous.next = piece;
    return piece;
  }

  private cut(block: Block): void {
    let piece = this.add(block, null);
    this.firsts.push(piece);
    piece.phis = block.phis;
    for (const phi of block.phis) this.pieceIds[phi.id] = piece.id;
    for (const inst of block.insts) {
      if (inst.op !== op.mask) {
        this.addInst(piece, inst);
      } else if (inst.args[0] !== piece.mask) {
        const mask = inst.args[0]!;
        const madeHere = mask.op !== op.phi && this.pieceIds[mask.id] === piece.id;
        if (madeHere || piece.insts.some(needsMask)) piece = this.add(block, piece);
        piece.mask = mask;
      }
    }
    this.lasts.push(piece);
  }

  private addInst(piece: Piece, inst: Inst): void {
    this.pieceIds[inst.id] = piece.id;
    piece.insts.push(inst);
    if (inst.type === BOOL) piece.booleans = extended(piece.booleans, inst);
    const { effects } = inst.op;
    if (inst.op === op.masked || (effects & Effect.Writes && effects & Effect.Predicated)) {
      const guards = inst.op === op.masked ? "registerGuards" : "memoryGuards";
      if (!piece[guards].includes(inst.args[0]!)) piece[guards] = extended(piece[guards], inst.args[0]!);
    } else if (effects & Effect.Writes && (piece.unguarded === null || inst.op !== op.waveBarrier)) {
      piece.unguarded = inst;
    }
  }

  private findUses(piece: Piece, booleanUses: Map<Inst, Piece[]>): void {
    const use = (value: Inst): void => {
      if (value.block === null) return;
      const isOwn = this.pieceIds[value.id] === piece.id;
      if (!isOwn && !this.escapes[value.id]) {
        this.escapes[value.id] = 1;
        const home = this.of(value)!;
        home.escaping = extended(home.escaping, value);
      }
      if (value.type !== BOOL || (isOwn && value.op !== op.phi)) return;
      const pieces = booleanUses.get(value);
      if (pieces === undefined) booleanUses.set(value, [piece]);
      else if (pieces[pieces.length - 1] !== piece) pieces.push(piece);
    };
    if (piece.mask !== null) use(piece.mask);
    const observe = (value: Inst): void => {
      if (value.op === op.phi && value.type === BOOL) this.observed.add(value);
      use(value);
    };
    for (const { args } of piece.insts) {
      for (let i = 0; i < args.length; i++) observe(args[i]!);
    }
    if (piece.next !== null) return;
    piece.block.terminator!.args.forEach(observe);
    for (const successor of piece.block.successors) {
      const edge = successor.phis.length > 0 ? successor.predecessors.indexOf(piece.block) : -1;
      for (const phi of successor.phis) use(phi.args[edge]!);
    }
  }

  /** Walks back from the uses of a boolean to its definition. */
  private markLive(value: Inst, pending: Piece[]): void {
    const home = this.of(value);
    for (let piece = pending.pop(); piece; piece = pending.pop()) {
      if (piece.liveBooleans.at(-1) === value) continue;
      if (piece === home && value.op !== op.phi) continue;
      piece.liveBooleans = extended(piece.liveBooleans, value);
      if (piece === home) continue;
      if (piece.previous !== null) pending.push(piece.previous);
      else for (const from of piece.block.predecessors) pending.push(this.last(from));
    }
  }
}
