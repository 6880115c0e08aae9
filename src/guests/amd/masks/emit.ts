/**
 * Builds the per-thread code that a plan describes, in new blocks of the same function. The wave's own instructions are
 * left as they are, so that the pass can fall back on them.
 */
import { Builder } from "../../../ir/builder.js";
import { fold } from "../../../ir/fold.js";
import type { Func } from "../../../ir/func.js";
import { type Block, type Inst, InstFlag, type Variable } from "../../../ir/inst.js";
import { Effect } from "../../../ir/op.js";
import { op } from "../../../ir/ops/index.js";
import { BOOL, type Type } from "../../../ir/types.js";
import { picksLane } from "../../../simt/waterfalls.js";
import { ACROSS_LANES } from "../../../simt/waves/survey.js";
import { getOrMake } from "../../../support/maps.js";
import { intTable } from "../../../support/tables.js";
import { amdOp } from "../ops.js";
import { type Copy, forEachStep, isWithin, type Route, type Step, speaksForAll } from "./plan.js";
import { agreesUnder } from "./scalars.js";
import type { MaskScope, MaskScopes } from "./scopes.js";
import { isDecided, Truths } from "./truth.js";

const TOUCHES = Effect.Reads | Effect.Writes;

interface Emitted {
  /** For each instruction that has several copies, the one that it is a copy of. */
  readonly originals: Map<Inst, Inst>;
  /** The same for each access to memory that a lane makes. */
  readonly accesses: Map<Inst, Inst>;
  /** For each poison, the wave's instruction or branch that it stands for. */
  readonly causes: Map<Inst, Inst>;
  /** The selects that masked writes in the wave's regions have become. */
  readonly merges: Set<Inst>;
  /** By offset, the wave's votes and broadcasts that threads now make by themselves. Each must turn out to do nothing. */
  readonly threadReads: Map<number, Set<Inst>>;
}

/** Replaces `fn.blocks`. */
export function emitPerThread(fn: Func, scopes: MaskScopes, copies: readonly Copy[], differs: Uint8Array): Emitted {
  fn.blocks = [];
  const emitter = new Emitter(fn, scopes, copies, differs);
  for (const copy of copies) emitter.emitCopy(copy);
  return emitter;
}

class Emitter implements Emitted {
  readonly originals = new Map<Inst, Inst>();
  readonly accesses = new Map<Inst, Inst>();
  readonly merges = new Set<Inst>();
  readonly causes = new Map<Inst, Inst>();
  readonly threadReads = new Map<number, Set<Inst>>();
  private readonly b: Builder;
  private readonly truths: Truths;
  private readonly copyCount: Int32Array;
  /** By the wave's value: its variable, where it has several definitions. */
  private readonly variables: (Variable | undefined)[];
  /** By the wave's value: what it is in the copy numbered `madeIn`. */
  private readonly values: (Inst | undefined)[];
  private readonly madeIn: Int32Array;
  private readonly needed: Int32Array;
  private serial = 0;

  constructor(
    private readonly fn: Func,
    scopes: MaskScopes,
    copies: readonly Copy[],
    private readonly differsByLane: Uint8Array,
  ) {
    this.truths = new Truths(fn.idBound, true);
    this.variables = new Array(fn.idBound);
    this.values = new Array(fn.idBound);
    this.madeIn = intTable(fn.idBound);
    this.needed = intTable(fn.idBound);
    this.copyCount = intTable(scopes.all.length);
    for (const copy of copies) {
      if (++this.copyCount[copy.scope.id]! === 1) for (const phi of copy.scope.phis) this.addVariable(phi);
      if (this.copyCount[copy.scope.id] === 2) for (const value of copy.scope.escaping) this.addVariable(value);
      forEachStep(copy.route, (step) => {
        step.target.waysIn++;
        for (const { value } of step.poisoned) this.addVariable(value);
      });
    }
    this.b = new Builder(fn);
    copies[0]!.block = this.b.block;
  }

  emitCopy(copy: Copy): void {
    const { b } = this;
    const { scope } = copy;
    this.serial++;
    this.truths.run(scope, copy.facts);
    b.block = copy.block!;
    if (!copy.awake) this.markNeeded(scope);
    for (const inst of scope.insts) {
      if (!copy.awake && this.needed[inst.id] !== this.serial) continue;
      b.offset = inst.offset;
      const value = this.emitInst(inst, copy);
      this.values[inst.id] = value;
      this.madeIn[inst.id] = this.serial;
      const variable = this.variables[inst.id];
      if (variable !== undefined) b.setVar(variable, value);
    }
    const terminator = scope.block.terminator!;
    if (scope.next === null) b.offset = terminator.offset;
    if (copy.route !== null) this.emitRoute(copy.route, scope);
    else b.terminate(terminator.op, this.operands(terminator), [], terminator.data);
  }

  private addVariable(value: Inst): void {
    this.variables[value.id] ??= this.fn.addVariable(value.type, "lane");
  }

  /** A sleeping lane needs only scalar work, and little of that. Booleans are few, and all are kept. */
  private markNeeded(scope: MaskScope): void {
    const { needed, serial } = this;
    const need = (value: Inst): void => {
      needed[value.id] = serial;
    };
    scope.escaping.forEach(need);
    if (scope.next === null) {
      scope.block.terminator!.args.forEach(need);
      for (const { phis, predecessors } of scope.block.successors) {
        const edge = phis.length > 0 ? predecessors.indexOf(scope.block) : -1;
        for (const phi of phis) need(phi.args[edge]!);
      }
    }
    for (let i = scope.insts.length - 1; i >= 0; i--) {
      const inst = scope.insts[i]!;
      if (inst.op.effects & (Effect.Writes | Effect.Pinned)) need(inst);
      if (needed[inst.id] !== serial || this.isSwitchedOff(inst) || this.isKnown(inst)) {
        if (inst.op === op.masked && needed[inst.id] === serial) need(inst.args[2]!);
      } else {
        inst.args.forEach(need);
      }
    }
  }

  private isKnown(value: Inst): boolean {
    return value.type === BOOL && isDecided(this.truths.of(value));
  }

  private isSwitchedOff(inst: Inst): boolean {
    const guarded = inst.op === op.masked || (inst.op.effects & Effect.Predicated) !== 0;
    return guarded && this.truths.of(inst.args[0]!) === 0;
  }

  private emitInst(inst: Inst, copy: Copy): Inst {
    const { b, fn } = this;
    if (this.isKnown(inst)) return this.valueOf(inst);
    if (this.isSwitchedOff(inst)) return inst.op === op.masked ? this.valueOf(inst.args[2]!) : fn.undef(inst.type);
    if (inst.op === op.masked && this.isKnown(inst.args[0]!)) return this.valueOf(inst.args[1]!);
    if (inst.op === amdOp.poison) return this.poison(inst.type, inst);
    if (ACROSS_LANES.has(inst.op) && !copy.scope.together) {
      if (this.givesOwnValue(inst, copy)) return this.valueOf(inst.args[0]!);
      if (!readsOnlyAwake(inst, copy)) return this.poison(inst.type, inst);
      getOrMake(this.threadReads, inst.offset, () => new Set()).add(inst);
    }
    const opcode = inst.op === op.masked ? op.select : inst.op;
    const args = this.operands(inst);
    const folded = fold(b, opcode, inst.type, args, inst.data);
    if (folded !== null) return folded;
    const made = b.append(fn.createWith(opcode, inst.type, args, inst.data, inst.offset));
    made.flags = inst.flags;
    if (this.copyCount[copy.scope.id]! > 1) this.originals.set(made, inst);
    if (opcode.effects & (Effect.Predicated | Effect.Unique) && opcode.effects & TOUCHES) this.accesses.set(made, inst);
    if (inst.op === op.masked && copy.scope.together) this.merges.add(made);
    return made;
  }

  private poison(type: Type, cause: Inst): Inst {
    const poison = this.b.emit(amdOp.poison, type, []);
    this.causes.set(poison, cause);
    return poison;
  }

  /** Whether it is a vote on, or a broadcast of, a value that the wave's own code shows to be the same in its lanes. */
  private givesOwnValue(inst: Inst, copy: Copy): boolean {
    const own = inst.args[0]!;
    if (inst.op === op.anyLane && speaksForAll(own, this.truths, this.differsByLane)) return true;
    return readsOnlyAwake(inst, copy) && agreesUnder(copy.scope.mask, own, this.differsByLane);
  }

  private operands(inst: Inst): Inst[] {
    const { args } = inst;
    // These are allocated inline, where `slice` and `map` are calls.
    if (args.length === 1) return [this.valueOf(args[0]!)];
    if (args.length === 2) return [this.valueOf(args[0]!), this.valueOf(args[1]!)];
    return args.map((arg) => this.valueOf(arg));
  }

  private valueOf(value: Inst): Inst {
    if (value.block === null) return value;
    if (this.isKnown(value)) return this.b.bool(this.truths.of(value) === 1);
    const variable = this.variables[value.id];
    // With one definition, that dominates every use and was built before them.
    if (variable === undefined || this.madeIn[value.id] === this.serial) return this.values[value.id]!;
    return this.b.getVar(variable);
  }

  private emitRoute(route: Route, scope: MaskScope): void {
    const { b } = this;
    if (route.kind === "step") {
      this.emitStep(route);
      return;
    }
    if (route.kind === "absent") {
      b.terminate(op.return);
      return;
    }
    const arms = route.routes.map(() => this.fn.addBlock());
    if (route.kind === "fork") b.branch(this.valueOf(route.condition), arms[0]!, arms[1]!);
    else this.emitCases(scope, arms, route.isLoose);
    for (let index = 0; index < arms.length; index++) {
      const inner = route.routes[index]!;
      b.block = arms[index]!;
      if (route.kind === "cases") this.emitRoute(inner, scope);
      else this.truths.assuming(route.condition, index ^ 1, () => this.emitRoute(inner, scope));
    }
  }

  private emitCases({ block, together }: MaskScope, arms: Block[], isLoose: boolean): void {
    const { b } = this;
    const { op: opcode, args, data } = block.terminator!;
    const test = args[0]!;
    const vote = test.op === op.anyLane && b.emit(op.anyLane, BOOL, this.operands(test), isLoose ? 1 : null);
    if (vote && vote.op === op.anyLane) vote.flags = InstFlag.WholeWave;
    b.terminate(opcode, [vote || this.valueOf(test)], arms, data).flags = together ? InstFlag.WholeWave : 0;
  }

  private emitStep({ target, edge, poisoned }: Step): void {
    const { b } = this;
    const { phis } = target.scope;
    if (phis.length > 0) {
      const values = phis.map((phi) => this.valueOf(phi.args[edge]!));
      for (let index = 0; index < phis.length; index++) b.setVar(this.variables[phis[index]!.id]!, values[index]!);
    }
    for (const { value, branch } of poisoned) b.setVar(this.variables[value.id]!, this.poison(value.type, branch));
    // A copy that has only this way in goes on in the same block.
    target.block ??= target.waysIn === 1 ? b.block : this.fn.addBlock();
    if (target.waysIn > 1) b.jump(target.block);
  }
}

/** Whether an operation across the wave means the same across the threads that reach it in per-thread code. */
function readsOnlyAwake(inst: Inst, { awake, scope }: Copy): boolean {
  const { op: opcode, args } = inst;
  if (opcode === op.anyLane) return awake && isWithin(args[0]!, scope.mask);
  return picksLane(inst) && awake && args[1] === scope.mask;
}
