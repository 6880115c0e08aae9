/**
 * Machine state: what the hardware is told beside the code.
 *
 * Every field is optional. A front end infers a missing one from the code and reports an `Assumption`.
 * Guest addresses are plain numbers: they count modulo 2^48, which a double holds exactly.
 */

export const ISAS = ["rdna2", "maxwell"] as const;
export type Isa = (typeof ISAS)[number];

export const STAGES = ["compute", "vertex", "tess-control", "tess-evaluation", "geometry", "fragment"] as const;
export type Stage = (typeof STAGES)[number];

export type Size3 = readonly [x: number, y: number, z: number];

export const ADDRESS_SPACE = 2 ** 48;

/** Reads exactly `length` bytes of guest memory, or gives `undefined` where any of them is not mapped. */
export type ReadMemory = (address: number, length: number) => Uint8Array | undefined;

/** Reads exactly `length` bytes of a Maxwell constant bank, or gives `undefined` where the host has none. */
export type ReadConstantBank = (bank: number, offset: number, length: number) => Uint8Array | undefined;

/** Something that wavelift inferred because nobody told it. */
export interface Assumption {
  /** The state field that overrides it, such as `waveSize`. */
  field: string;
  /** What was taken, as it would be written in a state file. */
  value: unknown;
  /** The evidence, as a clause: "the code writes exec_hi". */
  reason: string;
}

/** The fields that both guests share. */
export interface CommonState {
  isa?: Isa;
  stage?: Stage;
  workgroupSize?: Size3;
  /** Guest address of the code's first byte, for absolute calls and `s_getpc`. */
  codeAddress?: number;
  readMemory?: ReadMemory;
  /** What each render target's format takes. */
  targetTypes?: readonly NumericType[];
}

/** The fields of RDNA2 alone. Registers keep the hardware's layout. */
export interface AmdState {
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
  /** The user SGPRs from s0. They serve to find resources and are not baked into the output. */
  userData?: readonly number[];
  /** The addresses that a jump or call can reach where its target is not known until the shader runs. */
  indirectTargets?: readonly number[];
  /** The words of every descriptor that the shader may compute in a way that no chain describes. */
  resident?: Partial<Record<"images" | "samplers", readonly (readonly number[])[]>>;
  /** Where the 64 KiB of the global data share lie in guest memory. */
  gdsAddress?: number;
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
  /** SPI_BARYC_CNTL, which says whether the front face is an integer or a float. */
  barycCntl?: number;
  /** SPI_SHADER_Z_FORMAT. */
  depthExportFormat?: number;
  /** SPI_SHADER_COL_FORMAT, four bits for each render target. */
  colorExportFormat?: number;
  /** DB_SHADER_CONTROL. */
  dbShaderControl?: number;
  /** PA_CL_VS_OUT_CNTL. */
  vsOutCntl?: number;
  /** Present for the kernels of a code object. Their descriptors also give the fields above. */
  kernel?: KernelSetup;
}

export const NUMERIC_TYPES = ["float", "uint", "sint"] as const;
export type NumericType = (typeof NUMERIC_TYPES)[number];

export const INPUT_PRIMITIVES = ["points", "lines", "triangles", "lines-adjacency", "triangles-adjacency"] as const;
export type InputPrimitive = (typeof INPUT_PRIMITIVES)[number];

export const OUTPUT_PRIMITIVES = ["points", "line-strip", "triangle-strip"] as const;
export type OutputPrimitive = (typeof OUTPUT_PRIMITIVES)[number];

export interface Tessellation {
  domain: "triangles" | "quads" | "isolines";
  spacing: "equal" | "fractional-odd" | "fractional-even";
  output: "points" | "clockwise" | "counter-clockwise";
}

/** The fields of Maxwell alone. */
export interface MaxwellState {
  /** Whether the code starts with the 0x50-byte program header. Graphics stages do unless told otherwise. */
  header?: boolean;
  /** Local memory of one thread. */
  localBytes?: number;
  readConstantBank?: ReadConstantBank;
  /** The constant bank that holds the handles of bound textures. */
  textureBank?: number;
  /** Guest addresses of the tables of texture and sampler headers, which handles index. */
  texturePool?: number;
  samplerPool?: number;
  /** What each vertex attribute's format gives, by location. */
  attributeTypes?: readonly NumericType[];
  /** What a geometry shader is given. */
  inputPrimitive?: InputPrimitive;
  tessellation?: Tessellation;
  /** Which of the eight distances clip, and which cull, as bits. By default all that are written clip. */
  clipDistances?: number;
  cullDistances?: number;
  earlyFragmentTests?: boolean;
  /** The size of every point, whatever the shader writes. */
  pointSize?: number;
  /** Whether the fixed colour outputs are clamped to [0, 1]. */
  clampColors?: boolean;
  /** Whether the fixed colour inputs of a back face come from the back colours. */
  twoSidedColors?: boolean;
  /** Whether the shade model is flat, which IPA.SC follows. */
  flatShading?: boolean;
  /** Whether SR_Y_DIRECTION is -1. */
  negateY?: boolean;
  /** The location of OpenGL's first fixed varying. The others count down from it. */
  fixedVaryingLocation?: number;
  // The last three stand in for the header where there is none.
  /** A patch's output vertices, or the most that a geometry shader emits. */
  outputVertices?: number;
  outputPrimitive?: OutputPrimitive;
  /** How many times a geometry shader runs for each primitive. */
  instances?: number;
}

export interface MachineState extends CommonState, AmdState, MaxwellState {
  /** Shared memory of one workgroup. On RDNA2 it overrides the LDS size in `rsrc2`. */
  sharedBytes?: number;
}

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

/** One slot of a kernel's argument block, from the code object's metadata. */
export interface KernelArgument {
  /** The metadata's `.value_kind`: `global_buffer`, `by_value`, `dynamic_shared_pointer`, `image`, `hidden_...`. */
  kind: string;
  offset: number;
  size: number;
  name?: string;
  /** The source's type, such as `float4*` or `image2d_t`. */
  typeName?: string;
  addressSpace?: string;
  /** `read_only`, `write_only` or `read_write`, for images. */
  access?: string;
  /** Alignment of the local memory that a `dynamic_shared_pointer` points to. */
  pointeeAlign?: number;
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
