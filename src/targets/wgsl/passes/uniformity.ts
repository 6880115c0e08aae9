/**
 * Whether WGSL's uniformity analysis will accept a function's barriers. That analysis is coarser than the IR's own: it
 * trusts no value from memory that can be written, and after a jump that only some invocations take, it never lets them
 * meet again within the construct that the jump leaves. Where this one differs from it, it errs towards "no".
 */
import type { Func } from "../../../ir/func.js";
import type { Inst } from "../../../ir/inst.js";
import { Effect } from "../../../ir/op.js";
import { op } from "../../../ir/ops/index.js";
import { pathOf, storageOf } from "../../../ir/pointers.js";
import { StorageClass } from "../../../spirv-binary/enums.js";
import { childrenOf, type LoopStatement, type Statement, statementsOf } from "../../text/statements.js";
import { type WgslModule, wgslOps } from "../module.js";

const UNIFORM_INPUTS: readonly (string | null)[] = ["workgroup_id", "num_workgroups"];

/** The jumps that leave a statement, as bits. `Parted` says that only some invocations may take one. */
const Jumps = { Break: 1, Continue: 2, Return: 4, Parted: 8 } as const;

export function barriersAreUniform(fn: Func, wgsl: WgslModule): boolean {
  if (fn.withOp(wgslOps.wgslBarrier).length === 0) return true;
  return new Analysis(wgsl).accepts(statementsOf(fn));
}

class Analysis {
  /** Values that may differ within the workgroup, and loops that invocations may leave apart. */
  private readonly varying = new Set<Inst | LoopStatement>();
  private isRefused = false;

  constructor(private readonly wgsl: WgslModule) {}

  accepts(body: readonly Statement[]): boolean {
    for (let known = -1; known < this.varying.size && !this.isRefused; ) {
      known = this.varying.size;
      this.sequence(body, false);
    }
    return !this.isRefused;
  }

  private sequence(statements: readonly Statement[], isParted: boolean): number {
    let jumps = 0;
    for (const statement of statements) jumps |= this.statement(statement, isParted || (jumps & Jumps.Parted) !== 0);
    return jumps;
  }

  private statement(statement: Statement, isParted: boolean): number {
    const parted = isParted ? Jumps.Parted : 0;
    switch (statement.kind) {
      case "code":
        for (const inst of statement.block.insts) this.instruction(inst, isParted);
        return 0;
      case "moves":
        for (const { phi, value } of statement.moves) if (isParted || this.varying.has(value)) this.varying.add(phi);
        return 0;
      case "break":
        return Jumps.Break | parted;
      case "continue":
        return Jumps.Continue | parted;
      case "exit":
        return Jumps.Return | parted;
      case "loop":
        return this.loop(statement, isParted);
      default: {
        const [choice] = (statement.kind === "if" ? statement.test.branch : statement.terminator).args;
        const parts = isParted || this.varying.has(choice!);
        const jumps = childrenOf(statement).reduce((all, child) => all | this.sequence(child, parts), 0);
        return escaping(jumps, statement.kind === "switch" ? Jumps.Break : 0);
      }
    }
  }

  private loop(statement: LoopStatement, isParted: boolean): number {
    const { body, continuing, leaveIf } = statement;
    const isApart = isParted || this.varying.has(statement);
    const jumps = this.sequence(body, isApart);
    this.sequence(continuing, isApart);
    const hasVaryingTest = leaveIf !== undefined && this.varying.has(leaveIf.branch.args[0]!);
    if ((jumps & Jumps.Parted) !== 0 || hasVaryingTest) this.varying.add(statement);
    return escaping(jumps, Jumps.Break | Jumps.Continue);
  }

  private instruction(inst: Inst, isParted: boolean): void {
    if (inst.op === wgslOps.wgslBarrier) this.isRefused ||= isParted;
    else if (isParted || this.variesAlone(inst) || inst.args.some((arg) => this.varying.has(arg)))
      this.varying.add(inst);
  }

  private variesAlone(inst: Inst): boolean {
    if (inst.op !== op.load) return (inst.op.effects & Effect.Varies) !== 0;
    const { global } = pathOf(inst.args[0]!);
    if (global === undefined) return true;
    if (storageOf(global) === StorageClass.Input) return !UNIFORM_INPUTS.includes(global.name);
    const kind = this.wgsl.resources.get(global)?.kind;
    return storageOf(global) !== StorageClass.Private && kind !== "uniform" && kind !== "read-only-storage";
  }
}

/** Invocations meet again after a statement that no jump leaves. */
function escaping(jumps: number, caught: number): number {
  const left = jumps & ~caught;
  return left === Jumps.Parted ? 0 : left;
}
