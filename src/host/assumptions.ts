/** The table of all that wavelift may assume, which also writes docs/assumptions.md. Each guest adds its own rows. */
import { BUDGETS } from "../support/budgets.js";

/**
 * `state`: the state lacks the field, and giving it settles the matter. `host`: the host lacks something, or has not
 * said. `behaviour`: the shader is taken not to do something, which no state can confirm.
 */
export type AssumptionKind = "state" | "host" | "behaviour";

export interface AssumptionRow {
  /** Says which assumption this is, in every release. */
  id: string;
  kind: AssumptionKind;
  /** The field of the state, or the option, that overrides it, such as `waveSize`. */
  field: string;
}

/** Something that wavelift inferred because nobody told it. */
export interface Assumption extends AssumptionRow {
  /** What was taken, as it would be written in a state file. */
  value: unknown;
  /** The evidence, as a clause: "the code writes exec_hi". */
  reason: string;
}

/** An assumption in a file, where `id` and `kind` are optional. */
export interface StoredAssumption extends Omit<Assumption, "id" | "kind"> {
  id?: string;
  kind?: AssumptionKind;
}

export const ASSUMPTIONS: (AssumptionRow & { meaning: string })[] = [];

/** Adds rows to the table. Each is named by its key. */
export function assumptionRows<Id extends string>(
  rows: Record<Id, [kind: AssumptionKind, field: string, meaning: string]>,
): Record<Id, AssumptionRow> {
  const named = Object.keys(rows).map((id) => {
    const [kind, field, meaning] = rows[id as Id];
    ASSUMPTIONS.push({ id, kind, field, meaning });
    return [id, { id, kind, field }];
  });
  return Object.fromEntries(named);
}

export const ASSUMED = assumptionRows({
  isa: ["state", "isa", "The guest of bare code, from the instruction that ends it or from the file's name."],
  fileName: ["state", "stage", "What an emulator's name for its dump says, of this field or another."],
  stage: ["state", "stage", "The stage, from what the code reads and exports."],
  workgroupSize: ["state", "workgroupSize", "A usual size for the axes of the thread's id that the code reads."],
  sharedBytes: ["state", "sharedBytes", "The size of shared memory."],
  privateBytes: ["state", "scratchBytes", "The size of a lane's private memory, under the guest's name for it."],
  fixedFunction: ["state", "pipeline", "A field of the pipeline's state that a fixed function needs."],
  alignedAddresses: ["state", "memory", "The pointers and offsets that the code loads are multiples of 4."],
  pointerReach: ["state", "constantBuffers", "An unchecked offset from a bank's pointer crosses no unmapped gap."],
  texelSize: ["state", "texturePool", "An access to an image's bytes has the size of its texels."],
  chosenFormats: ["state", "texturePool", "A handle that the code chooses with no bound needs no converted format."],
  texelType: ["state", "memory", "An image's type of texel, from what the code does with it."],
  offsetLevel: ["state", "samplerPool", "A lookup whose offset varies reads only the level nearest its detail."],
  bindlessCount: ["host", "host.bindlessCount", "The length of a table of descriptors whose index has no bound."],
  hostSharedBytes: ["host", "host.profile.sharedBytes", "The host has more shared memory than the default."],
  hostFeature: ["host", "host.profile.features", "The host has a feature that the default lacks."],
  keptDenormals: [
    "host",
    "host.profile.features.shaderDenormPreserveFloat32",
    "The shader can do without the denormals that it keeps, of this width or another.",
  ],
  hostLimit: ["host", "host.profile.limits", "The host goes beyond another limit of the default."],
  onePixelPoints: ["host", "pointSize", "WebGPU draws every point as one pixel."],
  approximateWaves: ["host", "waveSize", "A graphics shader runs on the lanes that the host has, as was asked."],
  anyWave: ["behaviour", "waveSize", "A graphics shader does not care which threads share a wave."],
});

export function assumption<Value>(row: AssumptionRow, value: Value, reason: string): Assumption & { value: Value } {
  return { id: row.id, kind: row.kind, field: row.field, value, reason };
}

/** Records an assumption unless it is there, and gives its value back. */
export function assume<Value>(assumptions: Assumption[], row: AssumptionRow, value: Value, reason: string): Value {
  for (let at = Math.max(assumptions.length - BUDGETS.recentAssumptions, 0); at < assumptions.length; at++) {
    if (assumptions[at]!.field === row.field && assumptions[at]!.reason === reason) return value;
  }
  assumptions.push(assumption(row, value, reason));
  return value;
}
