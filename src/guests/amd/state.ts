/** AMD's machine state, and its fields in a state file. */
import * as z from "zod/mini";
import { address, integer, numericTypes, oneOf, optional, word } from "../../formats/fields.js";
import type { CommonState, KernelArgument, NumericType } from "../state.js";

/** Registers keep the hardware's layout. */
export interface AmdState extends CommonState {
  /** Three opcodes are `mac/mad_legacy` on gfx1013 (the PS5) and `fmac/fma_legacy` on gfx1030. */
  target?: "gfx1013" | "gfx1030";
  waveSize?: 32 | 64;
  /** PGM_RSRC1: float mode. */
  rsrc1?: number;
  /** PGM_RSRC2: the number of user SGPRs, the system registers that follow them, the LDS size. */
  rsrc2?: number;
  /** PGM_RSRC3: the number of shared VGPRs. */
  rsrc3?: number;
  /** Private memory of one lane. */
  scratchBytes?: number;
  /** The addresses that a jump or call can reach where its target is not known until the shader runs. */
  indirectTargets?: readonly number[];
  /** Whether a vertex shader runs as a primitive shader. */
  ngg?: boolean;
  /** SPI_PS_INPUT_ENA. */
  psInputEna?: number;
  /** SPI_PS_INPUT_ADDR. */
  psInputAddr?: number;
  /** SPI_PS_INPUT_CNTL_n, one for each attribute: which parameter feeds it, flat shading, its default. */
  psInputCntl?: readonly number[];
  /** SPI_PS_IN_CONTROL. */
  psInControl?: number;
  /** SPI_BARYC_CNTL: where in the pixel the position lies, and whether the front face is an integer or a float. */
  barycCntl?: number;
  /** SPI_SHADER_Z_FORMAT. */
  depthExportFormat?: number;
  /** SPI_SHADER_COL_FORMAT, four bits for each render target. */
  colorExportFormat?: number;
  /** CB_SHADER_MASK. Colour export n goes to the nth render target that it enables. */
  cbShaderMask?: number;
  /** DB_SHADER_CONTROL. */
  dbShaderControl?: number;
  /** PA_CL_VS_OUT_CNTL. */
  vsOutCntl?: number;
  /** VGT_PRIMITIVE_TYPE. */
  primitiveType?: number;
  /** The location of each parameter that a vertex shader exports. By default, its number. */
  paramLocations?: readonly number[];
  /** GCN: the code of the fetch shader that a vertex shader calls. It takes the place of the one in guest memory. */
  fetchShader?: readonly number[];
  /** GCN: what a fetch shader would load. Where there is none, these become the host's vertex inputs. */
  vertexInputs?: readonly VertexInput[];
  attributeTypes?: readonly NumericType[];
  /** GCN: VGT_INSTANCE_STEP_RATE_0 and 1. */
  instanceStepRates?: readonly number[];
  /** GCN: what the user SGPRs hold, as a PS4 shader lists it. */
  usageSlots?: readonly number[];
  /** GCN: the offset and the size of the constant buffer that lies in the file. */
  embeddedConstants?: readonly [offset: number, bytes: number];
  /** Present for the kernels of a code object. Their descriptors also give the fields above. */
  kernel?: KernelSetup;
}

export interface VertexInput {
  location: number;
  /** The first of the VGPRs that take its components. */
  register: number;
  components: number;
}

const AMD_FIELDS = {
  waveSize: optional(z.literal([32, 64]), "Lanes of a wave."),
  rsrc1: optional(word, "PGM_RSRC1, with the float mode."),
  rsrc2: optional(word, "PGM_RSRC2, with the user SGPR count, the system registers and the LDS size."),
  scratchBytes: optional(integer(0, 1 << 20), "Private memory of one lane."),
  userData: optional(z.array(word).check(z.maxLength(32)), "The user SGPRs."),
  indirectTargets: optional(z.array(address), "The addresses that jumps and calls with unknown targets can reach."),
  borderColors: optional(address, "Where the table of samplers' border colours lies: TA_BC_BASE_ADDR times 256."),
  gdsAddress: optional(address, "Where the 64 KiB of the global data share lie in guest memory."),
  psInputEna: optional(word, "SPI_PS_INPUT_ENA."),
  psInputAddr: optional(word, "SPI_PS_INPUT_ADDR."),
  psInputCntl: optional(z.array(word).check(z.maxLength(32)), "SPI_PS_INPUT_CNTL of each attribute."),
  barycCntl: optional(word, "SPI_BARYC_CNTL."),
  psInControl: optional(word, "SPI_PS_IN_CONTROL."),
  depthExportFormat: optional(word, "SPI_SHADER_Z_FORMAT."),
  colorExportFormat: optional(word, "SPI_SHADER_COL_FORMAT."),
  cbShaderMask: optional(word, "CB_SHADER_MASK."),
  dbShaderControl: optional(word, "DB_SHADER_CONTROL."),
  vsOutCntl: optional(word, "PA_CL_VS_OUT_CNTL."),
  primitiveType: optional(word, "VGT_PRIMITIVE_TYPE, on the first stage."),
  paramLocations: optional(z.array(integer(0, 31)).check(z.maxLength(32)), "The location of each exported parameter."),
};

export const RDNA2_FIELDS = {
  ...AMD_FIELDS,
  target: optional(oneOf(["gfx1013", "gfx1030"]), "The PS5's opcodes (gfx1013) or the desktop's."),
  rsrc3: optional(word, "PGM_RSRC3, with the shared VGPR count."),
  ngg: optional(z.boolean(), "The vertex shader runs as a primitive shader."),
};

const vertexInput = z.strictObject({ location: integer(0, 255), register: integer(0, 252), components: integer(1, 4) });

export const GCN_FIELDS = {
  ...AMD_FIELDS,
  fetchShader: optional(z.array(word).check(z.maxLength(4096)), "The words of the fetch shader's code."),
  vertexInputs: optional(
    z.array(vertexInput).check(z.maxLength(32)),
    "Without a fetch shader, the VGPRs of each attribute.",
  ),
  attributeTypes: optional(numericTypes(32), "What each vertex attribute's format gives, by location."),
  instanceStepRates: optional(z.array(word).check(z.maxLength(2)), "VGT_INSTANCE_STEP_RATE_0 and 1."),
  usageSlots: optional(z.array(word).check(z.maxLength(255)), "What the user SGPRs hold, as a PS4 shader lists it."),
  embeddedConstants: optional(z.tuple([word, word]), "The offset and size of the constant buffer in the file."),
};

/** What a kernel descriptor can ask the packet processor to put in user SGPRs, in the hardware's order. */
export type KernelRegisterKind =
  | "privateSegmentBuffer"
  | "dispatchPointer"
  | "queuePointer"
  | "kernargPointer"
  | "dispatchId"
  | "flatScratchInit"
  | "privateSegmentSize";

/** A run of user SGPRs that the packet processor fills. */
export interface KernelRegisters {
  kind: KernelRegisterKind;
  first: number;
  count: number;
}

/** How an AMDHSA kernel is launched, beyond its PGM_RSRC registers. */
export interface KernelSetup {
  /** The user SGPRs, from s0. The system SGPRs that `rsrc2` enables follow them. */
  registers: readonly KernelRegisters[];
  kernargBytes: number;
  /** The kernel's own arguments, then the hidden ones. */
  arguments: readonly KernelArgument[];
  /** The LDS that the kernel itself declares. Arguments' local memory follows it. */
  fixedSharedBytes: number;
  /** Start and end of each part of the loaded image that holds variables. The rest is constant. */
  mutableRanges: readonly (readonly [start: number, end: number])[];
  /** The largest workgroup that the kernel was compiled for. */
  maxWorkgroupSize: number;
  /** The kernel needs more private memory than `scratchBytes` says: it recurses or calls through pointers. */
  usesDynamicStack: boolean;
}
