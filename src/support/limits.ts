import { pastLimit, type WaveliftError } from "./errors.js";

/** The stated limits, each far above what games need. Passing one is exit 4, and within them a compile takes under 1 GB. */
export const LIMITS = {
  /** Bytes in one input file. */
  fileBytes: 64 << 20,
  /** Bytes in an emulator's cache or an archive of shaders. */
  archiveBytes: 1 << 30,
  /** How many times its own size a file may unpack to, where that is more than `fileBytes`. */
  unpackedRatio: 256,
  /** Files within files. */
  archiveDepth: 8,
  /** Bytes in a text file: hex, a listing, a state or a job. */
  textBytes: 4 << 20,
  /** Guest instructions in one shader, after calls are inlined. */
  instructions: 131_072,
  /** Instructions in a SPIR-V module. */
  spirvInstructions: 1_000_000,
  /** Blocks and functions in one. */
  spirvBlocks: 131_072,
  spirvFunctions: 32_768,
  /** Instructions in a SPIR-V function, after calls are inlined. */
  inlinedInstructions: 500_000,
  /** Blocks in one guest shader, after calls are inlined. A block takes ten times the memory of an instruction. */
  blocks: 65_536,
  /** Calls in one guest shader, after calls are inlined. */
  calls: 32_768,
  /** Operations that all the passes together make for one function, which bounds their memory. */
  operations: 2_000_000,
  /** Nested calls. */
  callDepth: 256,
  /** Entries in one jump table. */
  jumpTableEntries: 4096,
  /** Nested constructs in the output, which is SPIR-V's own limit. */
  nesting: 1023,
  /** Nested statements and braces in WGSL, which is its own limit. */
  wgslNesting: 127,
  /** Types within types in SPIR-V input. */
  typeNesting: 512,
  /** Bytes of frames for one invocation of a lowered ray-tracing pipeline. */
  stackBytes: 1 << 20,
  /** Bytes of memory that one job asks for. */
  jobBytes: 512 << 20,
  /** Dispatches into which a job is split, where the device takes fewer workgroups than it has. */
  dispatchParts: 1024,
  /** Instructions that one workgroup runs in the interpreter, counted once for each invocation. */
  interpreterSteps: 2_000_000_000,
} as const;

/** The error for a guest shader that is past one of these limits. */
export function tooMany(what: "instructions" | "blocks" | "calls", offset: number): WaveliftError {
  return pastLimit(`the shader has more than ${LIMITS[what]} ${what}, with its calls inlined`, {
    offset,
    advice: "Check that the file holds one shader.",
  });
}
