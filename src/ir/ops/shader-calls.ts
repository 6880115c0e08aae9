/** What the pieces of a ray-tracing pipeline share with their scheduler. Linking or splitting lowers all of these. */
import { Effect, family, row } from "../op.js";

const READS = Effect.Reads | Effect.Varies;

export const shaderCallOps = family({
  /** A word that one piece hands to the next. Its data is the register's name. */
  readRegister: row<string>({ type: "-> given", effects: READS }),
  writeRegister: row<string>({ type: "int -> void", effects: Effect.Writes }),
  /** A word of the running shader's frame, by its index. */
  readFrame: row({ type: "int -> given", effects: READS }),
  writeFrame: row({ type: "int int -> void", effects: Effect.Writes }),
  /** Ends its block. The operands are the callable or miss index and the ray flags, and its data is the call's number. */
  shaderCall: row<number>({ type: "int int -> void", effects: Effect.Reads | Effect.Writes }),
  /** Starts the code that goes on after the call with this number. */
  resumeCall: row<number>({ type: "-> void", effects: Effect.Writes }),
});
