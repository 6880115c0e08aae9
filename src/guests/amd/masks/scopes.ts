/** Cuts the wave's blocks into scopes, each a run of instructions under one mask, and finds the booleans that are live into each. */
import type { Loops } from "../../../analysis/loops.js";
import { shapeOf } from "../../../analysis/shape.js";
import type { Func } from "../../../ir/func.js";
import { type Block, type Inst, InstFlag } from "../../../ir/inst.js";
import { Effect } from "../../../ir/op.js";
import { op } from "../../../ir/ops/index.js";
import { BOOL } from "../../../ir/types.js";
import { extended } from "../../../support/lists.js";
import { byteTable, intTable } from "../../../support/tables.js";
import type { Regions } from "./regions.js";

/** Most of a scope's lists stay empty. `extended` never changes this one. */
const NONE: Inst[] = [];

export class MaskScope {
  /** The lanes that do its vector work. Null for the instructions before a block's first marker. */
  mask: Inst | null = null;
  /** The block's phis, where this is its first scope. */
  phis: readonly Inst[] = NONE;
  readonly insts: Inst[] = [];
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
  /** The whole wave runs it in one copy, with its masks as values. */
  together = false;
  /** That is for an instruction of its own, and not only for the flow. */
  looksAcross = false;
  /** The lanes that leave a loop meet here. */
  followsLoop = false;
  /** The next scope of the same block. */
  next: MaskScope | null = null;
  previous: MaskScope | null = null;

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

function passesOn(scope: MaskScope): boolean {
  return scope.followsLoop && scope.registerGuards.length + scope.memoryGuards.length === 0;
}

export class MaskScopes {
  readonly all: MaskScope[] = [];
  private readonly firsts: MaskScope[] = [];
  private readonly lasts: MaskScope[] = [];
  private readonly scopeIds: Int32Array;
  private readonly escapes: Uint8Array;
  private readonly observed = new Set<Inst>();

  /** Without `regions`, every lane goes its own way. */
  constructor(
    fn: Func,
    private readonly regions: Regions | null,
  ) {
    this.scopeIds = intTable(fn.idBound).fill(-1);
    this.escapes = byteTable(fn.idBound);
    for (const block of fn.blocks) this.cut(block);
    const uses = new Map<Inst, MaskScope[]>();
    for (const scope of this.all) this.findUses(scope, uses);
    for (const [value, scopes] of uses) this.markLive(value, scopes);
    for (const value of this.observed) {
      if (value.op === op.phi) for (const arg of value.args) this.observed.add(arg);
    }
    this.markLoopExits(shapeOf(fn).loops);
  }

  /** A boolean phi that only markers read decides nothing but which copy of a scope runs. */
  isOnlyMarker(value: Inst): boolean {
    return value.op === op.phi && !this.observed.has(value);
  }

  /** Marks the scopes from each way out of a loop up to the first that does or decides something. */
  private markLoopExits(loops: Loops): void {
    for (const scope of this.all) {
      const { block, previous } = scope;
      const isExit = (from: Block): boolean => loops.of(from) !== null && !loops.contains(loops.of(from)!, block);
      if (previous !== null) scope.followsLoop = passesOn(previous);
      else
        scope.followsLoop = block.predecessors.some(
          (from) => isExit(from) || (from.successors.length === 1 && passesOn(this.last(from))),
        );
    }
  }

  first(block: Block): MaskScope {
    return this.firsts[block.id]!;
  }

  last(block: Block): MaskScope {
    return this.lasts[block.id]!;
  }

  /** The scope that defines a value; undefined for a leaf. */
  of(value: Inst): MaskScope | undefined {
    return value.block === null ? undefined : this.all[this.scopeIds[value.id]!];
  }

  private add(block: Block, previous: MaskScope | null): MaskScope {
    const scope = new MaskScope(this.all.length, block);
    this.all.push(scope);
    scope.previous = previous;
    if (previous !== null) previous.next = scope;
    return scope;
  }

  private cut(block: Block): void {
    let scope = this.add(block, null);
    this.firsts.push(scope);
    scope.phis = block.phis;
    for (const phi of block.phis) this.scopeIds[phi.id] = scope.id;
    if (this.regions?.meetAt(block)) {
      scope.together = true;
      if (block.id > 0) scope = this.add(block, scope);
    }
    for (const inst of block.insts) {
      if (inst.op !== op.mask) {
        this.addInst(scope, inst);
        if (this.regions?.waveWide.has(inst)) scope.together = scope.looksAcross = true;
      } else if (inst.args[0] !== scope.mask) {
        const mask = inst.args[0]!;
        const madeHere = mask.op !== op.phi && this.scopeIds[mask.id] === scope.id;
        if (madeHere || scope.together || scope.insts.some(needsMask)) scope = this.add(block, scope);
        scope.mask = mask;
      }
    }
    const leaveTogether = this.regions?.leaveTogether(block) ?? false;
    if (leaveTogether ? !scope.together : scope.together && block.successors.length > 1) {
      scope = this.add(block, scope);
      scope.mask = leaveTogether ? null : scope.previous!.mask;
      scope.together = leaveTogether;
    }
    this.lasts.push(scope);
  }

  private addInst(scope: MaskScope, inst: Inst): void {
    this.scopeIds[inst.id] = scope.id;
    scope.insts.push(inst);
    if (inst.type === BOOL) scope.booleans = extended(scope.booleans, inst);
    const { effects } = inst.op;
    if (inst.op === op.masked || (effects & Effect.Writes && effects & Effect.Predicated)) {
      const guards = inst.op === op.masked ? "registerGuards" : "memoryGuards";
      if (!scope[guards].includes(inst.args[0]!)) scope[guards] = extended(scope[guards], inst.args[0]!);
    } else if (effects & Effect.Writes && (scope.unguarded === null || inst.op !== op.waveBarrier)) {
      scope.unguarded = inst;
    }
  }

  private findUses(scope: MaskScope, booleanUses: Map<Inst, MaskScope[]>): void {
    const use = (value: Inst): void => {
      if (value.block === null) return;
      const isOwn = this.scopeIds[value.id] === scope.id;
      if (!isOwn && !this.escapes[value.id]) {
        this.escapes[value.id] = 1;
        const home = this.of(value)!;
        home.escaping = extended(home.escaping, value);
      }
      if (value.type !== BOOL || (isOwn && value.op !== op.phi)) return;
      const scopes = booleanUses.get(value);
      if (scopes === undefined) booleanUses.set(value, [scope]);
      else if (scopes[scopes.length - 1] !== scope) scopes.push(scope);
    };
    if (scope.mask !== null) use(scope.mask);
    const observe = (value: Inst): void => {
      if (value.op === op.phi && value.type === BOOL) this.observed.add(value);
      use(value);
    };
    for (const { args } of scope.insts) {
      for (let i = 0; i < args.length; i++) observe(args[i]!);
    }
    if (scope.next !== null) return;
    for (const test of scope.block.terminator!.args) {
      if (test.op === op.anyLane) observe(test.args[0]!);
      if (test.op !== op.anyLane || !scope.together) observe(test);
    }
    for (const successor of scope.block.successors) {
      const edge = successor.phis.length > 0 ? successor.predecessors.indexOf(scope.block) : -1;
      for (const phi of successor.phis) use(phi.args[edge]!);
    }
  }

  /** Walks back from the uses of a boolean to its definition. */
  private markLive(value: Inst, pending: MaskScope[]): void {
    const home = this.of(value);
    for (let scope = pending.pop(); scope; scope = pending.pop()) {
      if (scope.liveBooleans.at(-1) === value) continue;
      if (scope === home && value.op !== op.phi) continue;
      scope.liveBooleans = extended(scope.liveBooleans, value);
      if (scope === home) continue;
      if (scope.previous !== null) pending.push(scope.previous);
      else for (const from of scope.block.predecessors) pending.push(this.last(from));
    }
  }
}
