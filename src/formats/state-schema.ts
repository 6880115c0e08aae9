/** A state file's fields. `schemas/state.schema.json` is generated from this. */
import * as z from "zod/mini";
import { INPUT_PRIMITIVES, ISAS, NUMERIC_TYPES, OUTPUT_PRIMITIVES, STAGES } from "../guests/state.js";
import {
  address,
  CONTENT_KEYS,
  constantBuffers,
  contentFields,
  described,
  exactlyOne,
  fileFields,
  integer,
  optional,
  size3,
  word,
} from "./fields.js";

export const regionFields = { address: described(address, "Where it lies in guest memory."), ...contentFields };

const numericTypes = (most: number) => z.array(z.enum(NUMERIC_TYPES)).check(z.maxLength(most));

const tessellation = z.strictObject({
  domain: z.enum(["triangles", "quads", "isolines"]),
  spacing: z.enum(["equal", "fractional-odd", "fractional-even"]),
  output: z.enum(["points", "clockwise", "counter-clockwise"]),
});

export const stateSchema = z.strictObject({
  ...fileFields,
  isa: optional(z.enum(ISAS), "The guest: rdna2 or maxwell."),
  stage: optional(z.enum(STAGES), `One of ${STAGES.join(", ")}.`),
  workgroupSize: optional(size3(1024), "Invocations of one workgroup, in x, y and z."),
  sharedBytes: optional(integer(0, 96 << 10), "Shared memory (LDS) of one workgroup."),
  codeAddress: optional(address, "Guest address of the code's first byte."),
  memory: optional(
    z.array(z.strictObject(regionFields).check(exactlyOne(CONTENT_KEYS))),
    "Guest memory that the compiler must read: descriptors, tables and called code.",
  ),

  target: optional(z.enum(["gfx1013", "gfx1030"]), "RDNA2: the PS5's opcodes (gfx1013) or the desktop's."),
  waveSize: optional(z.literal([32, 64]), "RDNA2: lanes of a wave."),
  rsrc1: optional(word, "RDNA2: PGM_RSRC1, with the float mode."),
  rsrc2: optional(word, "RDNA2: PGM_RSRC2, with the user SGPR count, the system registers and the LDS size."),
  rsrc3: optional(word, "RDNA2: PGM_RSRC3, with the shared VGPR count."),
  scratchBytes: optional(integer(0, 1 << 20), "RDNA2: private memory of one lane."),
  userData: optional(z.array(word).check(z.maxLength(32)), "RDNA2: the user SGPRs."),
  indirectTargets: optional(
    z.array(address),
    "RDNA2: the addresses that jumps and calls with unknown targets can reach.",
  ),
  gdsAddress: optional(address, "RDNA2: where the 64 KiB of the global data share lie in guest memory."),
  ngg: optional(z.boolean(), "RDNA2: the vertex shader runs as a primitive shader."),
  psInputEna: optional(word, "RDNA2: SPI_PS_INPUT_ENA."),
  psInputAddr: optional(word, "RDNA2: SPI_PS_INPUT_ADDR."),
  psInputCntl: optional(z.array(word).check(z.maxLength(32)), "RDNA2: SPI_PS_INPUT_CNTL of each attribute."),
  barycCntl: optional(word, "RDNA2: SPI_BARYC_CNTL."),
  psInControl: optional(word, "RDNA2: SPI_PS_IN_CONTROL."),
  depthExportFormat: optional(word, "RDNA2: SPI_SHADER_Z_FORMAT."),
  colorExportFormat: optional(word, "RDNA2: SPI_SHADER_COL_FORMAT."),
  dbShaderControl: optional(word, "RDNA2: DB_SHADER_CONTROL."),
  vsOutCntl: optional(word, "RDNA2: PA_CL_VS_OUT_CNTL."),

  header: optional(z.boolean(), "Maxwell: whether the code starts with the 0x50-byte program header."),
  localBytes: optional(integer(0, 1 << 20), "Maxwell: local memory of one thread."),
  constantBuffers: optional(constantBuffers, "Maxwell: constant banks that the compiler must read, by number."),
  textureBank: optional(integer(0, 17), "Maxwell: the constant bank that holds the handles of bound textures."),
  texturePool: optional(address, "Maxwell: guest address of the table of texture headers."),
  samplerPool: optional(address, "Maxwell: guest address of the table of sampler headers."),
  attributeTypes: optional(numericTypes(32), "Maxwell: what each vertex attribute's format gives, by location."),
  targetTypes: optional(numericTypes(8), "What each render target's format takes."),
  inputPrimitive: optional(z.enum(INPUT_PRIMITIVES), "Maxwell: what a geometry shader is given."),
  tessellation: optional(tessellation, "Maxwell: how patches are divided."),
  clipDistances: optional(integer(0, 255), "Maxwell: which of the eight distances clip, as bits."),
  cullDistances: optional(integer(0, 255), "Maxwell: which of the eight distances cull, as bits."),
  earlyFragmentTests: optional(z.boolean(), "Maxwell: depth and stencil are tested before the shader runs."),
  pointSize: optional(z.number().check(z.positive()), "Maxwell: the size of every point, whatever the shader writes."),
  clampColors: optional(z.boolean(), "Maxwell: the fixed colour outputs are clamped to [0, 1]."),
  twoSidedColors: optional(z.boolean(), "Maxwell: the fixed colour inputs of a back face are the back colours."),
  flatShading: optional(z.boolean(), "Maxwell: the shade model is flat, so the inputs of IPA.SC are."),
  negateY: optional(z.boolean(), "Maxwell: SR_Y_DIRECTION is -1."),
  fixedVaryingLocation: optional(integer(0, 31), "Maxwell: the location of OpenGL's first fixed varying."),
  outputVertices: optional(integer(1, 1024), "Maxwell: without a header, a patch's vertices, or the most emitted."),
  outputPrimitive: optional(z.enum(OUTPUT_PRIMITIVES), "Maxwell: without a header, what a geometry shader emits."),
  instances: optional(integer(1, 32), "Maxwell: without a header, a geometry shader's runs for each primitive."),
});

export type StateFile = z.output<typeof stateSchema>;
