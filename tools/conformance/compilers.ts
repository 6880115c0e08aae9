/** The guest compilers. Each can do some of the things below, and a corpus says which it needs. */

import type { Job, JobData, JobShader } from "../../src/jobs/job.js";
import { bindCompute, type ComputeInputs, type GuestDispatch } from "../corpus/aco/bind.js";
import { type AcoOptions, acoCompute, acoGraphics, pipelineLayout } from "../corpus/aco/compile.js";
import { acoDrawJob } from "../corpus/aco/draw.js";
import { bytesOf } from "../corpus/bytes.js";
import { compileOpenCl, type OpenClOptions } from "../corpus/clang.js";
import { nakDispatch, nakDrawJob, nakStages } from "../corpus/nak/bind.js";
import { nakCompile } from "../corpus/nak/compile.js";
import { outline } from "../corpus/nak/outline.js";
import { nouveauDispatch } from "../corpus/nouveau/dispatch.js";
import { asOpenCl, OPENCL_FLAGS } from "../corpus/random-glsl/opencl.js";
import { INPUT_BINDING, type RandomProgram, RESULT_BINDING } from "../corpus/random-glsl/program.js";
import type { Program, Scene } from "../corpus/scenes/scene.js";
import { spirvDispatchJob, spirvDrawJob } from "./run/original.js";
import { dispatchJob, regionsOf } from "./run/recompiled.js";

export interface Compiler {
  /** The subgroup size at which the interpreter runs its code. By default 32. */
  waveSize?: 32 | 64;
}

export interface Dispatched {
  job: Job;
  /** Where the job leaves them. */
  results: JobData;
}

export interface ProgramCompiler extends Compiler {
  dispatch(program: RandomProgram, spirv: Uint32Array): Dispatched;
}

export interface SpirvCompiler extends ProgramCompiler {
  /** A compute shader, or a vertex and a fragment shader, with no resources bound. */
  stages(source: Uint32Array | Program): JobShader[];
  draw(scene: Scene): Job;
}

export interface GuestCompiler extends SpirvCompiler {
  bind(spirv: Uint32Array, inputs: ComputeInputs): GuestDispatch;
}

export interface OpenClCompiler extends Compiler {
  dispatch(program: RandomProgram): Dispatched;
  options: OpenClOptions;
}

export function dispatched(guest: GuestDispatch): Dispatched {
  return { job: dispatchJob(guest), results: regionsOf(guest)[RESULT_BINDING]! };
}

/** No guest: the SPIR-V goes to wavelift as it is. */
export const GLSLANG: SpirvCompiler = {
  stages: (source) =>
    ("vertex" in source ? [source.vertex, source.fragment] : [source]).map((spirv) => ({ code: bytesOf(spirv) })),
  draw: spirvDrawJob,
  dispatch(program, spirv) {
    const { job, buffers } = spirvDispatchJob(spirv, program);
    return { job, results: buffers[RESULT_BINDING]! };
  },
};

/** Mesa's Vulkan driver for AMD, with ACO unless the options ask for LLVM. */
export function radv(options: AcoOptions = {}): GuestCompiler {
  const bind: GuestCompiler["bind"] = (spirv, inputs) => bindCompute(acoCompute(spirv, options), inputs);
  return {
    waveSize: options.waveSize ?? 64,
    stages: (source) =>
      "vertex" in source
        ? Object.values(acoGraphics(source.vertex, source.fragment, options))
        : [acoCompute(source, options)],
    draw: (scene) => acoDrawJob(scene, options),
    dispatch: (program, spirv) => dispatched(bind(spirv, program)),
    bind,
  };
}

export const RADV_BUILDS: Record<string, GuestCompiler> = {
  "navi21, wave64, NGG": radv({ family: "navi21", waveSize: 64, ngg: true }),
  "navi21, wave64, NGG with culling": radv({ family: "navi21", waveSize: 64, ngg: true, culling: true }),
  "navi21, wave32, legacy": radv({ family: "navi21", waveSize: 32 }),
  "navi10, wave64, legacy": radv({ family: "navi10", waveSize: 64 }),
  "navi10, wave32, NGG": radv({ family: "navi10", waveSize: 32, ngg: true }),
  "LLVM, wave64, legacy": radv({ llvm: true, waveSize: 64 }),
  "LLVM, wave32, NGG": radv({ llvm: true, waveSize: 32, ngg: true }),
};

export const GCN_BUILDS: Record<string, GuestCompiler> = {
  ACO: radv({ family: "bonaire" }),
  LLVM: radv({ family: "bonaire", llvm: true }),
};

export const NAK: GuestCompiler = {
  stages: (source) =>
    "vertex" in source ? nakStages(source) : [nakCompile(source, "compute", pipelineLayout([source]))],
  draw: nakDrawJob,
  dispatch: (program, spirv) => dispatched(nakDispatch(spirv, program)),
  bind: nakDispatch,
};

/** Neither of Mesa's Maxwell compilers keeps a function, so seeded parts of NAK's code are moved into subroutines. */
export function outlinedNak(seed: number): ProgramCompiler {
  return {
    dispatch(program, spirv) {
      const guest = nakDispatch(spirv, program);
      return dispatched({ ...guest, code: outline(guest.code, seed) });
    },
  };
}

export const NOUVEAU: ProgramCompiler = { dispatch: (program) => dispatched(nouveauDispatch(program.source, program)) };

export function clang(options: OpenClOptions): OpenClCompiler {
  return {
    waveSize: options.waveSize ?? 64,
    options,
    dispatch(program) {
      const { groups, workgroupSize, buffers } = program;
      const code = compileOpenCl(asOpenCl(program), {
        ...options,
        flags: [...OPENCL_FLAGS, ...(options.flags ?? [])],
      }).bytes;
      const args = [INPUT_BINDING, RESULT_BINDING].map((at) => ({
        kind: "buffer" as const,
        bytes: bytesOf(buffers[at]!),
      }));
      return { job: { shaders: [{ code }], groups, workgroupSize, args }, results: args[1]! };
    },
  };
}

export const GCN_CLANG: Record<string, OpenClCompiler> = {
  clang: clang({ cpu: "gfx700" }),
  // Pointers go through buffer instructions.
  "clang, addr64": clang({ cpu: "gfx700", flags: ["-Xclang", "-target-feature", "-Xclang", "-flat-for-global"] }),
};
