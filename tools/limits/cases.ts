/** Inputs past each stated limit, and the command that meets them. Tests check the verdict; a benchmark times it. */
import { mkdirSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { LIMITS } from "../../src/support/limits.js";
import { compileGlsl } from "../corpus/glslang.js";
import { assemble } from "../corpus/llvm-mc.js";
import { assembleMaxwell } from "../corpus/maxwell-assembler.js";
import { attempt, type Outcome } from "../corpus/programs.js";
import { assembleSpirv } from "../corpus/spirv-tools.js";

/** A number stands for a file of that many zeros, and a plain object for its JSON. */
type Contents = string | ArrayBufferView | number | object;

export interface LimitCase {
  args: string;
  files(): Record<string, Contents>;
  message: RegExp;
}

const MIB = 1 << 20;

const lines = (count: number, line: (index: number) => string): string =>
  Array.from({ length: count }, (_, index) => line(index)).join("\n");

/** `unit` over and over up to the largest file, between `start` and `end`. */
function filled(start: Uint8Array, unit: Uint8Array, end: Uint8Array): Uint8Array {
  const count = Math.floor((LIMITS.fileBytes - start.length - end.length) / unit.length);
  return Buffer.concat([start, Buffer.alloc(count * unit.length, unit), end]);
}

const longRdna2 = (unit: string): Uint8Array => filled(new Uint8Array(), assemble(unit), assemble("s_endpgm"));
const longMaxwell = (unit: string): Uint8Array =>
  filled(new Uint8Array(), assembleMaxwell(unit), assembleMaxwell("EXIT; NOP; NOP"));

function spirvModule(types: string, functions: string): Uint32Array {
  return assembleSpirv(`OpCapability Shader\nOpMemoryModel Logical GLSL450\nOpEntryPoint GLCompute %f0 "main"
    OpExecutionMode %f0 LocalSize 1 1 1\n%void = OpTypeVoid\n%fn = OpTypeFunction %void\n%bool = OpTypeBool
    %flag = OpSpecConstantFalse %bool\n${types}\n${functions}`);
}

const spirvFunction = (index: number, body: string): string =>
  `%f${index} = OpFunction %void None %fn\n%start${index} = OpLabel\n${body}\nOpReturn\nOpFunctionEnd`;

function longSpirv(): Uint8Array {
  const bytes = Buffer.from(spirvModule("", spirvFunction(0, "")).buffer);
  const nop = Uint8Array.of(0, 0, 1, 0);
  return filled(bytes.subarray(0, -8), nop, bytes.subarray(-8));
}

function spirvLoops(depth: number): Uint32Array {
  const heads = lines(depth, (n) => `OpBranch %head${n}\n%head${n} = OpLabel`);
  const latches = lines(depth, (n) => `OpBranchConditional %flag %head${depth - 1 - n} %on${n}\n%on${n} = OpLabel`);
  return spirvModule("", spirvFunction(0, `${heads}\n${latches}`));
}

function spirvDoublings(): Uint32Array {
  const call = (from: number, name: string): string => `%${name}${from} = OpFunctionCall %void %f${from + 1}`;
  const callers = lines(40, (n) => spirvFunction(n, `${call(n, "a")}\n${call(n, "b")}`));
  return spirvModule("", `${callers}\n${spirvFunction(40, "")}`);
}

function rdna2Loops(depth: number): Uint8Array {
  const heads = lines(depth, (n) => `head${n}: s_add_u32 s1, s1, s0`);
  return assemble(`${heads}\n${lines(depth, (n) => `s_cmp_eq_u32 s1, ${n & 63}\ns_cbranch_scc0 head${depth - 1 - n}`)}
    v_mov_b32 v1, s1\nds_write_b32 v0, v1\ns_endpgm`);
}

function maxwellLoops(depth: number): Uint8Array {
  const latch = (n: number): string => `ISETP.NE.AND P0, PT, R1, ${n}, PT; @P0 BRA head${depth - 1 - n}`;
  const heads = lines(depth, (n) => `head${n}: IADD R1, R1, R0`);
  return assembleMaxwell(`S2R R0, SR_TID.X; ${heads}\n${lines(depth, latch)}; STS [R0], R1; EXIT`);
}

function rdna2Doublings(): Uint8Array {
  const pair = (level: number): string => `s[${10 + 2 * level}:${11 + 2 * level}]`;
  const call = (level: number): string => `s_call_b64 ${pair(level)}, f${level}`;
  const callers = lines(30, (n) => `f${n}: ${call(n + 1)}\n${call(n + 1)}\ns_setpc_b64 ${pair(n)}`);
  return assemble(`${call(0)}\ns_endpgm\n${callers}\nf30: s_setpc_b64 ${pair(30)}`);
}

const RDNA2_TABLE = `s_min_u32 s2, s2, 0xffffff\ns_getpc_b64 s[4:5]\ns_lshl_b32 s2, s2, 2
  s_add_u32 s4, s4, s2\ns_addc_u32 s5, s5, 0\ns_setpc_b64 s[4:5]\n.rept 5000\ns_endpgm\n.endr`;
const MAXWELL_TABLE = "IMNMX.U32 R1, R0, 0x3000, PT; SHL R1, R1, 0x2; LDC R1, c[0x1][R1+0x4]; BRX [R1]; EXIT";

function command(args: string, message: RegExp, input: () => Contents): LimitCase {
  return { args: args.trim(), files: () => ({ in: input() }), message };
}

const compiling: typeof command = (flags, ...rest) => command(`compile in -o out.spv ${flags}`, ...rest);

function running(message: RegExp, job: () => object, files = (): Record<string, Contents> => ({})): LimitCase {
  const whole = (): object => ({ shader: "in", state: { isa: "rdna2", stage: "compute" }, groups: [1], ...job() });
  return {
    args: "run job --on interpreter",
    files: () => ({ in: assemble("s_endpgm"), job: whole(), ...files() }),
    message,
  };
}

const regions = (count: number, step: number, content: object): object[] =>
  Array.from({ length: count }, (_, index) => ({ address: `0x${(index * step).toString(16)}`, ...content }));

const RDNA2 = "--isa rdna2 --stage compute";
const MAXWELL = "--isa maxwell --stage compute";
const INSTRUCTIONS = /more than \d+ instructions/;
const BLOCKS = /more than \d+ blocks/;
const CALLS = /more than \d+ calls/;
const NESTING = /nested more than 1023 deep/;
const JOB_MEMORY = /the job asks for \d+ MiB/;
const IMAGE = { size: [8192, 8192] };

const CROSSING = `v_readlane_b32 s4, v0, 5\n.rept 20000\nv_mad_u32_u24 v0, v0, v0, s4\nv_xad_u32 v0, v0, 37, v0\n.endr
  ds_write_b32 v0, v0\ns_endpgm`;

export const LIMIT_CASES: Record<string, LimitCase> = {
  "a long wave on a host without subgroups": command(
    `compile in -o out.wgsl ${RDNA2}`,
    /more than \d+ operations/,
    () => assemble(CROSSING),
  ),
  "indexed scalar registers": compiling(RDNA2, /more than \d+ operations/, () =>
    assemble(
      ".rept 20000\ns_mov_b32 m0, s1\ns_movreld_b32 s0, s2\n.endr\nv_mov_b32 v1, s1\nds_write_b32 v0, v1\ns_endpgm",
    ),
  ),
  "40,000 SPIR-V functions": compiling("", /more than \d+ functions/, () =>
    spirvModule(
      "",
      lines(40_000, (n) => spirvFunction(n, "")),
    ),
  ),
  "140,000 SPIR-V blocks": compiling("", BLOCKS, () =>
    spirvModule(
      "",
      spirvFunction(
        0,
        lines(140_000, (n) => `OpBranch %b${n}\n%b${n} = OpLabel`),
      ),
    ),
  ),
  "a file of 8 GiB": compiling("", /exceeds the 64 MiB/, () => 8192 * MIB),
  "an endless file": { args: "compile /dev/zero -o out.spv", files: () => ({}), message: /exceeds the 64 MiB/ },
  "60 MiB of hex": compiling("", /text exceeds/, () => "bf800000\n".repeat((60 * MIB) / 9)),
  "a state of 60 MiB": compiling("--state in", /text exceeds/, () => " ".repeat(60 * MIB)),
  "64 MiB of straight RDNA2": compiling("", INSTRUCTIONS, () => longRdna2("v_add_f32 v0, v0, v0")),
  "64 MiB of RDNA2 branches": compiling(RDNA2, INSTRUCTIONS, () => longRdna2("s_cbranch_scc0 1")),
  "64 MiB of straight Maxwell": compiling("", INSTRUCTIONS, () => longMaxwell(lines(3, () => "FADD R0, R0, R0"))),
  "64 MiB of Maxwell branches": compiling(MAXWELL, BLOCKS, () => longMaxwell("@P0 BRA a; @P1 BRA a; a: @P2 EXIT")),
  "64 MiB of SPIR-V": compiling("", INSTRUCTIONS, longSpirv),
  "listing 64 MiB of RDNA2": command("disasm in", INSTRUCTIONS, () => longRdna2("v_nop")),
  "listing 64 MiB of Maxwell": command(`disasm in ${MAXWELL}`, INSTRUCTIONS, () => longMaxwell("NOP; NOP; NOP")),
  "RDNA2 calls that double 30 times": compiling(RDNA2, CALLS, rdna2Doublings),
  "Maxwell calls that double 30 times": compiling(MAXWELL, CALLS, () =>
    assembleMaxwell(`CAL f0; EXIT; ${lines(30, (n) => `f${n}: CAL f${n + 1}; CAL f${n + 1}; RET`)}; f30: RET`),
  ),
  "SPIR-V calls that double 40 times": compiling("--inline", INSTRUCTIONS, spirvDoublings),
  "a long RDNA2 function, called 1,000 times": compiling(RDNA2, BLOCKS, () =>
    assemble(
      ".rept 1000\ns_call_b64 s[10:11], f\n.endr\ns_endpgm\nf: .rept 1000\ns_cbranch_scc0 0\n.endr\ns_setpc_b64 s[10:11]",
    ),
  ),
  "a long Maxwell function, called 1,000 times": compiling(MAXWELL, BLOCKS, () =>
    assembleMaxwell(`${lines(1000, () => "CAL f")}; EXIT; f: ${lines(1000, () => "@P0 RET")}; RET`),
  ),
  "RDNA2 calls 2,000 deep": compiling(RDNA2, /calls nest/, () =>
    assemble(".rept 2000\ns_call_b64 s[10:11], 1\ns_endpgm\n.endr\ns_endpgm"),
  ),
  "Maxwell calls 2,000 deep": compiling(MAXWELL, /calls nest/, () =>
    assembleMaxwell(`CAL f0; EXIT; ${lines(2000, (n) => `f${n}: CAL f${n + 1}; RET`)}; f2000: RET`),
  ),
  "RDNA2 loops 5,000 deep": compiling(RDNA2, NESTING, () => rdna2Loops(5000)),
  "Maxwell loops 5,000 deep": compiling(MAXWELL, NESTING, () => maxwellLoops(5000)),
  "SPIR-V loops 5,000 deep": compiling("", NESTING, () => spirvLoops(5000)),
  "loops 200 deep, as WGSL": command("compile in -o out.wgsl", /WGSL's limit/, () => rdna2Loops(200)),
  "SPIR-V types 20,000 deep": compiling("", /types are nested/, () =>
    spirvModule(
      `%t0 = OpTypeInt 32 0\n${lines(20_000, (n) => `%t${n + 1} = OpTypeStruct %t${n}`)}`,
      spirvFunction(0, ""),
    ),
  ),
  "JSON a million deep": compiling("--state in", /JSON nests/, () => "[".repeat(MIB)),
  "an RDNA2 jump table": compiling(RDNA2, /jump table has/, () => assemble(RDNA2_TABLE)),
  "a Maxwell jump table": compiling(MAXWELL, /jump table has/, () => assembleMaxwell(MAXWELL_TABLE)),
  "a state with 1 TB of zeros": compiling("--state in", JOB_MEMORY, () => ({ memory: regions(1, 0, { zeros: 1e12 }) })),
  "a job with 1,000 regions of 100 MiB": running(JOB_MEMORY, () => ({
    memory: regions(1000, 2 ** 30, { zeros: 100 * MIB }),
  })),
  "a job that names a file of 100 MiB 1,000 times": running(
    /MiB/,
    () => ({ memory: regions(1000, 2 ** 30, { file: "data" }) }),
    () => ({ data: 100 * MIB }),
  ),
  "a job with 60,000 scattered bytes": running(/too large|asks for/, () => ({
    memory: regions(60_000, 2 ** 32, { zeros: 1 }),
  })),
  "a job with an image of 16 GiB": running(JOB_MEMORY, () => ({ images: [{ slot: 0, size: [65536, 65536] }] })),
  "a job with 100 images of 256 MiB": running(JOB_MEMORY, () => ({
    images: Array.from({ length: 100 }, (_, slot) => ({ slot, ...IMAGE })),
  })),
  "a job with 1 GiB of scratch": running(
    /MiB/,
    () => ({ state: { isa: "maxwell", stage: "compute", workgroupSize: [1024], localBytes: MIB } }),
    () => ({
      in: assembleMaxwell("S2R R0, SR_TID.X; SHL R0, R0, 0x2; STL [R0], R0; LDL R1, [R0+0x4]; STS [R0], R1; EXIT"),
    }),
  ),
  "a job with 4 GiB of variables": running(
    /MiB/,
    () => ({ state: undefined }),
    () => ({
      in: compileGlsl("#version 450\nuint words[0x3fffffff];\nvoid main() { words[gl_LocalInvocationIndex] = 1u; }"),
    }),
  ),
  "a job within the limit, but not within the memory": running(/memory/, () => ({
    memory: regions(1, 0, { zeros: 500 * MIB }),
  })),
};

export function writeCase({ files }: LimitCase, folder: string): void {
  mkdirSync(folder, { recursive: true });
  for (const [name, contents] of Object.entries(files())) {
    const path = join(folder, name);
    if (ArrayBuffer.isView(contents)) writeFileSync(path, contents as Uint8Array);
    else writeFileSync(path, typeof contents === "string" ? contents : JSON.stringify(contents));
    if (typeof contents === "number") truncateSync(path, contents);
  }
}

/**
 * Runs Node with 1 GB of memory. The cap is on writable memory (`ulimit -d`), since V8 reserves most of a gigabyte of
 * addresses that it never uses. `time` adds a last line to standard error: wall, user and system seconds, and peak KiB.
 */
export function runCapped(command: string, { args }: LimitCase, cwd: string): Outcome {
  const capped = ["prlimit", `--data=${1e9}`, "--cpu=60", process.execPath, command, ...args.split(" ")];
  return attempt("time", ["--quiet", "--format=%e %U %S %M", ...capped], { cwd });
}
