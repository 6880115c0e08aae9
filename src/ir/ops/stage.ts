/** A stage's inputs and outputs, word by word, while a pipeline is linked. `link/words.ts` numbers the words. */
import { Effect, family, type Literals, row } from "../op.js";

export const stageOps = family({
  /** The bits of an input. Where there is one for each vertex, its operand is the vertex. */
  input: row<number>({ type: "... -> given", effects: Effect.Varies }),
  /** A fragment's input at the centroid, or at its operand: a sample or an offset. */
  inputAt: row<number>({ type: "... -> given", effects: Effect.Varies }),
  /** Finishes a vertex or a fragment: a constant stream, and then the bits of each of the words in its data. */
  outputs: row<Literals>({ type: "int ... -> void", effects: Effect.Writes }),
  /** The outputs of a control shader are memory that its invocations share. The vertex, if any, comes last. */
  loadOutput: row<number>({ type: "... -> given", effects: Effect.Reads | Effect.Varies }),
  storeOutput: row<number>({ type: "bool int ... -> void", effects: Effect.Predicated | Effect.Writes }),
});
