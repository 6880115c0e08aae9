/** Asks for names where they make the text shorter. */
import { Uses } from "../../../analysis/uses.js";
import type { Block, Inst } from "../../../ir/inst.js";
import { op } from "../../../ir/ops/index.js";
import { storageOf } from "../../../ir/pointers.js";
import { partCount, scalarOf, vectorType } from "../../../ir/types.js";
import { StorageClass } from "../../../spirv-binary/enums.js";
import { times } from "../../../support/lists.js";
import { isPlace } from "../folding-style.js";
import { glslOp } from "../ops.js";
import type { GlslStage } from "../stage.js";
import { Graph, selectionOf } from "./graph.js";

/** From this many uses on, a declaration is shorter than the swizzles. */
const WORTH_A_NAME = 3;

/** `vec2 uv = in0.xy`, for an input of which no more is read. */
export function nameNarrowInputs(stage: GlslStage): void {
  const { fn } = stage.c;
  const [uses, graph] = [new Uses(fn), new Graph(stage)];
  for (const input of fn.withOp(op.load).filter((load) => storageOf(load.args[0]!) === StorageClass.Input)) {
    const parts = uses.of(input);
    const count = 1 + Math.max(...parts.flatMap((part) => selectionOf(part)?.[1] ?? 4));
    const mentions = parts.reduce((sum, part) => sum + (partCount(part.type) === count ? uses.count(part) : 0), 0);
    if (count >= partCount(input.type) || mentions < WORTH_A_NAME) continue;
    const type = vectorType(scalarOf(input.type), count);
    const whole = fn.create(
      glslOp.pick,
      type,
      [input],
      times(count, (index) => index),
    );
    whole.block = input.block;
    input.block!.insts.push(whole);
    const copy = graph.make(input.block!, op.copy, type, [whole]);
    for (const part of parts) graph.replace(part, graph.select(copy, selectionOf(part)![1]));
  }
  graph.finish();
}

/**
 * A variable gets its value before an `if`, in place of an `else` that does nothing more.
 *
 *   if (c) { x = f(); } else { x = 0; }      →      x = 0;  if (c) x = f();
 */
export function assignBeforeIfs({ c: { fn } }: GlslStage): void {
  const uses = new Uses(fn);
  for (const header of fn.blocks) {
    const { merge, successors } = header;
    if (!merge || header.continueTarget || header.terminator!.op !== op.branch) continue;
    const isEmpty = (arm: Block): boolean =>
      arm === merge ||
      (arm.insts.length + arm.phis.length === 0 &&
        arm.successors.length === 1 &&
        arm.successors[0] === merge &&
        !arm.merge);
    const arm = successors.findLast(isEmpty);
    const edge = merge.predecessors.indexOf(arm === merge ? header : arm!);
    for (const phi of edge < 0 ? [] : merge.phis) {
      const value = phi.args[edge]!;
      const isNamed =
        value.op === op.phi ||
        (value.block !== null && !isPlace(value) && (uses.count(value) > 1 || value.block !== header));
      if (isNamed || value.op === op.undef) continue;
      const copy: Inst = fn.create(op.copy, phi.type, [value]);
      Object.assign(copy, { block: header, flags: phi.flags });
      header.insts.push(copy);
      phi.args[edge] = copy;
    }
  }
}
