import { carryLift } from "../alu/carry.js";
import { controlLift } from "../alu/control.js";
import { crossLaneLift } from "../alu/cross-lane.js";
import { divisionLift } from "../alu/division.js";
import { relativeLift } from "../alu/relative.js";
import { scalarLift } from "../alu/scalar.js";
import { vectorLift } from "../alu/vector.js";
import { graphicsLift } from "../graphics/index.js";
import { byOpcode, Trait } from "../isa/opcode.js";
import { bvhLift } from "../memory/bvh.js";
import { fenceLift } from "../memory/fences.js";
import { imageLift } from "../memory/images.js";
import { ldsLift } from "../memory/lds.js";
import { orderedCountLift } from "../memory/ordered-count.js";
import { scalarMemoryLift } from "../memory/scalar.js";
import { vectorMemoryLift } from "../memory/vector.js";
import type { Lift, LiftFamily } from "./lifter.js";

/** The first family that knows an opcode translates it. */
const FAMILIES: readonly LiftFamily[] = [
  controlLift,
  graphicsLift,
  crossLaneLift,
  relativeLift,
  carryLift,
  divisionLift,
  scalarLift,
  vectorLift,
  scalarMemoryLift,
  vectorMemoryLift,
  ldsLift,
  orderedCountLift,
  fenceLift,
  bvhLift,
  imageLift,
];

/** The translation of an opcode, if it has one. */
export const liftOf = byOpcode((opcode) => {
  if (opcode.traits & Trait.pro) return undefined;
  let lift: Lift | undefined;
  for (const family of FAMILIES) lift ??= family(opcode);
  return lift;
});
