/**
 * Computes a value again after a call where that is cheaper than keeping it, or the only way.
 *
 *   i = launchId.x * 4;  call;  use i   →   call;  use launchId.x * 4
 *
 * Cheap values are short sums on constants, launch ids and read-only memory. Pointers and descriptors cannot be stored
 * at all, so they are always made again, and the indexes in them are kept instead.
 */

import type { Builder } from "../ir/builder.js";
import type { Func } from "../ir/func.js";
import type { Inst } from "../ir/inst.js";
import type { Global } from "../ir/module.js";
import { Effect, type Op } from "../ir/op.js";
import { op } from "../ir/ops/index.js";
import { isReadOnly, pathOf } from "../ir/pointers.js";
import { removeDeadCode } from "../opt/simplify/dead-code.js";
import { isHandle, isRepeatable } from "../structure/ir/handles.js";
import { unsupported } from "../support/errors.js";
import { CallLiveness, replaceDistantUses } from "./liveness.js";
import { registerOf } from "./registers.js";
import type { Shader } from "./shader.js";

/** About the cost of a store and a load, in simple instructions. */
const MAX_COST = 12;
const SLOW_COST = 5;
const NEVER = Number.POSITIVE_INFINITY;

const SLOW_OPS: ReadonlySet<Op> = new Set([op.udiv, op.sdiv, op.umod, op.smod, op.srem, op.fdiv, op.fmod, op.frem]);
/** These only move values about. They cost a little so that no chain of them is endless. */
const MOVES: ReadonlySet<Op> = new Set([op.bitcast, op.extract, op.construct, op.swizzle, op.accessChain, op.copy]);
const MOVE_COST = 0.25;

/** `tables` is the buffer that holds the shader records, if there is one. */
export function rematerialize(shader: Shader, tables: Global | undefined): void {
  const { fn } = shader;
  const costs = costsOf(fn, tables);
  const isRemade = (value: Inst): boolean =>
    value.block !== null &&
    value.op !== op.local &&
    !isRecord(value) &&
    (isHandle(value.type) || costs[value.id]! <= MAX_COST);
  const remake = (b: Builder, value: Inst, made: Map<Inst, Inst>): Inst => {
    if (!isRemade(value)) return value;
    if (isHandle(value.type) && !isRepeatable(value)) {
      throw unsupported("a pointer or descriptor that cannot be computed again is live across a call", {
        offset: value.offset,
      });
    }
    if (!made.has(value)) {
      const args = value.args.map((arg) => remake(b, arg, made));
      const copy = b.append(fn.create(value.op, value.type, args, value.data, value.offset));
      copy.flags = value.flags;
      copy.decorated = value.decorated;
      made.set(value, copy);
    }
    return made.get(value)!;
  };
  const across = new CallLiveness(shader).valuesAcrossCalls();
  replaceDistantUses(fn, (value) => across.has(value) && isRemade(value), remake);
  removeDeadCode(fn);
}

/** The place of the shader's record is kept once, and then serves every load from the record. */
function isRecord(inst: Inst): boolean {
  return inst.op === op.readRegister && registerOf(inst).register === "record";
}

/** By value id, what computing it from scratch costs. */
function costsOf(fn: Func, tables: Global | undefined): Float64Array {
  const costs = new Float64Array(fn.idBound);
  fn.forEachInst((inst) => {
    costs[inst.id] = inst.args.reduce((sum, arg) => sum + costs[arg.id]!, ownCost(inst, tables));
  });
  return costs;
}

function ownCost(inst: Inst, tables: Global | undefined): number {
  if (inst.op === op.readRegister) {
    return ["launchId", "launchSize", "record"].includes(registerOf(inst).register) ? MOVE_COST : NEVER;
  }
  if (inst.op === op.load) {
    const { root } = pathOf(inst.args[0]!);
    return isReadOnly(root) || root.data === tables ? 1 : NEVER;
  }
  if (inst.op === op.phi || inst.op.effects !== Effect.None) return NEVER;
  if (MOVES.has(inst.op)) return MOVE_COST;
  const isSimple = inst.op.scalar !== undefined && inst.op.glsl < 0 && !SLOW_OPS.has(inst.op);
  return isSimple ? 1 : SLOW_COST;
}
