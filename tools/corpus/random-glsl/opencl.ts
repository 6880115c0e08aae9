/** A random program as OpenCL C. Mesa inlines every function; clang can be told not to, and so emits real calls. */
import { PRIVATE_WORDS } from "./expressions.js";
import type { RandomProgram } from "./program.js";
import { ATOMICS } from "./statements.js";

/** GLSL's names, as far as the programs use them. */
const PRELUDE = `#define precise
#define uint(x) ((uint)(x))
#define int(x) ((int)(x))
#define float(x) ((float)(x))
#define abs fabs
#define roundEven rint
#define fract(x) ((x) - floor(x))
#define bitCount popcount
#define bitfieldReverse __builtin_bitreverse32
#define bitfieldExtract(x, at, bits) ((x) >> (at) & (1u << (bits)) - 1u)
#define findMSB(x) (31u - clz(x))
#define findLSB(x) findMSB((x) & -(x))
${ATOMICS.map((name) => `#define ${name}(at, x) atomic_${name.slice("atomic".length).toLowerCase()}(&at, x)`).join("\n")}
#define memoryBarrierShared()
#define barrier() barrier(CLK_LOCAL_MEM_FENCE)
#define gl_LocalInvocationID ((uint2)get_local_id(0))
#define gl_GlobalInvocationID ((uint2)get_global_id(0))
#define gl_WorkGroupID ((uint2)get_group_id(0))
#define gl_WorkGroupSize ((uint2)get_local_size(0))
#define results (counters + ${ATOMICS.length})`;

const BUFFERS = "global const uint *inputs, global uint *counters";
const GLOBALS = `${BUFFERS}, local uint *posted, local uint *kept, private uint *notes`;

export const OPENCL_FLAGS = ["-cl-single-precision-constant"];

/** The program must have memory. The kernel's arguments are its two buffers. */
export function asOpenCl({ source, workgroupSize: [width] }: RandomProgram): string {
  const functions = source
    .slice(source.indexOf("\n\n"))
    .replaceAll("^^", "!=")
    .replace(/\+= (helper\d+)\(/g, "+= $1(inputs, counters, posted, kept, notes, &")
    .replace(
      /^uint (helper\d+)\(inout uint a,(.*)/gm,
      `#define a (*inout)\n__attribute__((noinline)) uint $1(${GLOBALS}, private uint *inout,$2`,
    )
    .replace(
      "void main() {",
      `#undef a\nkernel void program(${BUFFERS}) {\n  local uint posted[${width}], kept[${width}];\n  uint notes[${PRIVATE_WORDS}];`,
    );
  return PRELUDE + functions;
}
