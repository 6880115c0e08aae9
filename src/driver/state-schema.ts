/** A state file's fields. `schemas/state.schema.json` is generated from this. */
import * as z from "zod/mini";
import type { Content } from "../formats/fields.js";
import {
  address,
  CONTENT_KEYS,
  contentFields,
  described,
  exactlyOne,
  fileFields,
  integer,
  numericTypes,
  oneOf,
  optional,
  size3,
} from "../formats/fields.js";
import type { StateFields } from "../guests/guest.js";
import type { MachineState } from "../guests/index.js";
import { GUESTS, machineGuests } from "../guests/index.js";
import { STAGES, stageNamed } from "../guests/state.js";
import { pipelineStateSchema } from "../link/state.js";

export const regionFields = { address: described(address, "Where it lies in guest memory."), ...contentFields };

const componentMasks = z.array(integer(0, 15)).check(z.maxLength(32));

const commonFields = {
  stage: optional(oneOf(STAGES, stageNamed), `One of ${STAGES.join(", ")}.`),
  workgroupSize: optional(size3(1024), "Invocations of one workgroup, in x, y and z."),
  sharedBytes: optional(integer(0, 96 << 10), "Shared memory (LDS) of one workgroup."),
  targetTypes: optional(numericTypes(8), "What each render target's format takes."),
  pipeline: optional(pipelineStateSchema, "The pipeline's own state, for a stage that is compiled alone."),
  previousOutputs: optional(componentMasks, "By location, the components that the stage before writes, as bits."),
  nextInputs: optional(componentMasks, "By location, the components that the next stage reads, as bits."),
  codeAddress: optional(address, "Guest address of the code's first byte."),
  memory: optional(
    z.array(z.strictObject(regionFields).check(exactlyOne(CONTENT_KEYS))),
    "Guest memory that the compiler must read: descriptors, tables and called code.",
  ),
};

/** A state as JSON holds it: with bytes where the compiler has callbacks. */
export type StateFile = Omit<MachineState, "readMemory" | "readConstantBank" | "allocationAt" | "literals"> &
  z.output<z.ZodMiniObject<typeof fileFields & typeof commonFields>> & { constantBuffers?: Record<string, Content> };

/** With the fields of every guest that is registered. */
export function stateSchema(): z.ZodMiniType<StateFile> & { shape: StateFields } {
  const isas = machineGuests().map(({ name }) => name);
  const isa = optional(oneOf(isas), `The guest: ${isas.join(" or ")}.`);
  return z.strictObject(
    Object.assign({ ...fileFields, isa, ...commonFields }, ...GUESTS.map(({ stateFields }) => stateFields)),
  );
}
