/** The IR operations that only Maxwell's code has. Its own passes leave none. */
import { family, row } from "../../ir/op.js";

export const maxwellOp = family({
  /** A special register that has no counterpart, by its number. The shader is refused if the value is used. */
  unknownRegister: row<number>({ type: "-> given" }),
  /** A fragment shader's FMUL.RZ, which may be no more than the end of an interpolation. */
  mulTowardZero: row({ type: "float float -> same" }),
});
