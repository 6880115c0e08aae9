/** A pipeline file's fields. `schemas/pipeline.schema.json` is generated from this. */
import * as z from "zod/mini";
import { constantBuffers, described, fileFields, optional } from "../formats/fields.js";
import { pipelineStateSchema } from "../link/state.js";
import { stateSchema } from "./state-schema.js";

/** Two vertex programs, and four other stages. */
export const MOST_SHADERS = 6;

export const shaderFields = {
  entry: optional(z.string(), "One kernel or entry point of a file that has several."),
  state: optional(z.lazy(stateSchema), "The machine state. Without it, the one beside the shader's file is read."),
  constantBuffers: optional(constantBuffers, "Constant banks, by number."),
};

export const shaderList = z
  .array(z.strictObject({ shader: z.string(), ...shaderFields }))
  .check(z.minLength(1), z.maxLength(MOST_SHADERS));

export const pipelineSchema = z.strictObject({
  ...fileFields,
  stages: described(shaderList, "The shaders, in the hardware's order."),
  state: optional(pipelineStateSchema, "What the pipeline's fixed functions do."),
});
