/** The IR operations that only GLSL has. */
import type { Inst } from "../../ir/inst.js";
import type { Global } from "../../ir/module.js";
import { Effect, family, type Literals, row } from "../../ir/op.js";
import { unsupported, type WaveliftError } from "../../support/errors.js";

/** Words at a fixed place in a block that never changes. */
export interface Field {
  /** The variable that they were read from, which stands for its binding. */
  block: Global;
  offset: number;
}

export const glslOp = family({
  /** A scalar in every component. */
  splat: row({ type: "any -> given" }),
  /** Its data is the components. */
  pick: row<Literals>({ type: "any -> given" }),
  /** The size of one float, with the sign of another. */
  copySign: row({ type: "float float -> same" }),
  /** Writes some components of a vector. */
  storePicked: row<Literals>({ type: "pointer any -> void", effects: Effect.Writes }),
  /** It becomes a load once the uses have shown what members the block has. */
  field: row<Field>({ type: "-> given" }),
});

export function notInGlsl(what: string, at?: Inst): WaveliftError {
  const offset = at && at.offset >= 0 ? at.offset : undefined;
  return unsupported(`GLSL output has no ${what}`, { offset, advice: "Compile it to SPIR-V, or list it with disasm." });
}
