/**
 * Follows the strips that a geometry shader emits, so that a step can work on whole primitives.
 *
 *   emit(c)   →   if (length >= 2) take(a, b, c);  a = b;  b = c;  length++
 */
import type { Builder } from "../ir/builder.js";
import type { Inst, Variable } from "../ir/inst.js";
import { OpSet } from "../ir/op.js";
import { op } from "../ir/ops/index.js";
import { rewriteOps } from "../ir/rewrite.js";
import { U32 } from "../ir/types.js";
import { constructLiveSsa } from "../opt/ssa.js";
import { getOrMake } from "../support/maps.js";
import { atStart } from "../targets/legalize/values.js";
import { onWords, sum } from "./arithmetic.js";
import type { HostStage } from "./stage.js";
import { streamOf, type Values, valuesOf } from "./values.js";

export const STRIP_ENDS = new OpSet([op.endPrimitive, op.endStreamPrimitive]);
const STRIP_OPS = new OpSet([op.outputs, ...STRIP_ENDS.members]);

/** Words that a geometry shader keeps from one emit to the next, by name. Each starts as 0. */
export class Kept {
  readonly variables = new Map<string, Variable>();

  get(b: Builder, name: string): Inst {
    return b.getVar(this.variable(b, name));
  }

  set(b: Builder, name: string, value: Inst): void {
    b.setVar(this.variable(b, name), value);
  }

  /** Adds 1, and gives what it was. */
  count(b: Builder, name: string): Inst {
    const before = this.get(b, name);
    this.set(b, name, sum(b, before, 1));
    return before;
  }

  private variable(b: Builder, name: string): Variable {
    return getOrMake(this.variables, name, () => b.fn.addVariable(U32, name));
  }
}

export interface Assembler {
  /** Calls `add` with the words that stand for a vertex, unless it is dropped. */
  vertex(b: Builder, values: Values, stream: number, add: (words: Inst[]) => void): void;
  /** The corners keep the strip's winding, and the provoking one is first or last, as the guest has it. */
  primitive(b: Builder, corners: Inst[][], stream: number): void;
}

/** Leaves no emit of the guest's. */
export function assemblePrimitives(
  { fn }: HostStage,
  primitiveVertices: number,
  provokingLast: boolean,
  kept: Kept,
  assembler: Assembler,
): void {
  rewriteOps(fn, STRIP_OPS, (inst, b) => {
    const stream = streamOf(inst);
    const length = `length${stream}`;
    if (inst.op !== op.outputs) {
      kept.set(b, length, b.u32(0));
      return null;
    }
    assembler.vertex(b, valuesOf(inst), stream, (newest) => {
      const [older, newer] = ["older", "newer"].map((age) => newest.map((_, at) => `${age}${stream}_${at}`));
      const [first, second] = [older!, newer!].map((names) => names.map((name) => kept.get(b, name))) as [
        Inst[],
        Inst[],
      ];
      const earlier = kept.count(b, length);
      b.ifThen(primitiveVertices === 1 ? b.bool(true) : onWords(b, op.uge, earlier, primitiveVertices - 1), () => {
        const isOdd = onWords(b, op.ine, onWords(b, op.bitAnd, earlier, 1), 0);
        const turned = provokingLast ? [second, first, newest] : [first, newest, second];
        const corners = [first, second, newest].slice(-primitiveVertices);
        const wound = (words: Inst[], corner: number): Inst[] =>
          words.map((word, at) => b.select(isOdd, turned[corner]![at]!, word));
        assembler.primitive(b, primitiveVertices === 3 ? corners.map(wound) : corners, stream);
      });
      for (const [at, word] of newest.entries()) {
        kept.set(b, older![at]!, second[at]!);
        kept.set(b, newer![at]!, word);
      }
    });
    return null;
  });
}

/** To be called once nothing more uses what is kept. */
export function settle({ fn }: HostStage, { variables }: Kept): void {
  atStart(fn, (b) => {
    for (const variable of variables.values()) b.setVar(variable, b.u32(0));
  });
  constructLiveSsa(fn);
}
