/** Float operations that guests have and SPIR-V lacks. Passes lower them. */
import { f16FromBits, f16ToBits, f32FromBits } from "../bits.js";
import { family, row } from "../op.js";

/** The four rounding modes, which a guest may hold in two bits of a register. */
export const Rounding = { nearest: 0, up: 1, down: 2, towardZero: 3 } as const;

function toHalf(value: number, rounding: number): number {
  const nearest = f16ToBits(value);
  const overshoots = Math.abs(f16FromBits(nearest)) > Math.abs(value);
  return rounding === Rounding.towardZero && overshoots ? nearest - 1 : nearest;
}

export const guestFloatOps = family({
  /** Two f32 values as the halves of a word. Its data is `Rounding.nearest` or `Rounding.towardZero`. */
  packHalves: row<number>({
    type: "float float -> given",
    evaluate: (values, inst) => {
      const [low, high] = values.map((bits) => toHalf(f32FromBits(bits as number), inst.data as number));
      return (low! | (high! << 16)) >>> 0;
    },
  }),
});
