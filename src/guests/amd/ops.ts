/** The IR operations that only AMD's code has. Its own passes lower them. */
import { Effect, family, row } from "../../ir/op.js";

/** The results of `v_cubeid`, `v_cubesc`, `v_cubetc` and `v_cubema`. */
export const CubePart = { Face: 0, S: 1, T: 2, TwiceMajor: 3 } as const;

/** Where a pair of barycentrics lies, in the order of SPI_PS_INPUT_ENA's bits. */
export const Barycentrics = {
  PerspectiveSample: 0,
  PerspectiveCenter: 1,
  PerspectiveCentroid: 2,
  PullModel: 3,
  LinearSample: 4,
  LinearCenter: 5,
  LinearCentroid: 6,
} as const;

/** An attribute's value at each vertex, and the differences from the first, which is the provoking one. */
export const AttributeParameter = { P10: 0, P20: 1, P0: 2, P1: 3, P2: 4 } as const;

/** What an image instruction's addresses hold beside its coordinates. */
export interface AddressForm {
  readonly gradients: boolean;
  readonly layer: boolean;
  readonly last?: "lod" | "minLod";
}

export const amdOp = family({
  /** Within the lanes pass, a value that must not be read, since it depends on what the wave's other lanes did. */
  poison: row({ type: "-> given", effects: Effect.Varies | Effect.Unique }),

  /** `frexp` and `ldexp` of an f32, for any operand. They are lowered once a pass has looked for divisions. */
  mantissa: row({ type: "float -> same" }),
  exponent: row({ type: "float -> given" }),
  scale: row({ type: "float int -> same" }),
  /** On GCN, all the registers that may be an access's addresses. They stand for its coordinates until its shape is known. */
  imageAddresses: row<AddressForm>({ type: "... -> given" }),
  /** Projects a direction onto a cube. Its data is a `CubePart`. */
  cubeProject: row<number>({ type: "float float float -> same" }),
  /** Its data is twice a `Barycentrics`, plus 1 for the second of the pair. */
  barycentric: row<number>({ type: "-> given", effects: Effect.Varies }),
  // The data of the next three is four times the attribute, plus the channel.
  /** P0 + i * P10. */
  interpolateFirst: row<number>({ type: "float -> same", effects: Effect.Varies }),
  /** The first step's result + j * P20. */
  interpolateSecond: row<number>({ type: "float float -> same", effects: Effect.Varies }),
  /** Its operand is a constant `AttributeParameter`. */
  attributeParameter: row<number>({ type: "int -> given", effects: Effect.Varies }),
});
