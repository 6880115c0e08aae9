/** Vulkan GLSL as a target. It is the SPIR-V target's module, made easy to read. See docs/decompile.md. */
import type { Pass } from "../../driver/compilation.js";
import { hashOf } from "../../driver/entries.js";
import type { Reflection } from "../../host/reflection.js";
import { SPIRV_DIALECT } from "../../structure/graph.js";
import { structureModule } from "../../structure/ir/index.js";
import { SPIRV_TARGET } from "../spirv/index.js";
import { applyMemoryModel } from "../spirv/memory-model.js";
import type { FileTarget } from "../target.js";
import type { Line } from "../text/printer.js";
import { keepOneEntryPoint, prepare } from "./prepare.js";
import { printProgram } from "./program.js";
import { READABLE_PASSES } from "./readable/index.js";
import { GlslStage } from "./stage.js";

export interface GlslOutput {
  lines: Line[];
  reflection: Reflection;
}

const GLSL_DIALECT = { ...SPIRV_DIALECT, breakThroughSwitch: false };

/** GLSL says of whole variables that they are coherent. */
const MEMORY_MODEL: Pass<GlslStage> = {
  name: "memory-model",
  when: ({ c }) => c.resources?.isCoherent === true,
  run: ({ c }) => applyMemoryModel(c.module, { ...c.host.profile.features, vulkanMemoryModel: false }),
};

function ofSpirv({ name, when, run }: Pass): Pass<GlslStage> {
  return name === MEMORY_MODEL.name
    ? MEMORY_MODEL
    : { name, when: ({ c }) => when?.(c) ?? true, run: ({ c }) => run(c) };
}

function heading({ c, isExact, reflection }: GlslStage): string[] {
  const promise = isExact
    ? "Exact: it rounds as the original does."
    : "Rounding and NaNs may differ from the original's, as far as GLSL's rules let them. --exact keeps both.";
  const stage = reflection.entryPoints[0]!.mode;
  const isAdapted =
    c.isMachineCode && /vert|tese|geom/.test(stage) && (c.host.flipY || c.host.depthRange !== "zero-to-one");
  const subject = isAdapted ? "In the host's clip space, so no replacement" : `Shader ${hashOf(c.shader, c.entry)}`;
  return [promise, `${subject}: glslangValidator -V --target-env vulkan1.2 -S ${stage}`];
}

export const GLSL_TARGET: FileTarget<GlslOutput, GlslStage> = {
  name: "glsl",
  extension: ".glsl",
  defaultHost: SPIRV_TARGET.defaultHost,
  start: (c) => new GlslStage(c),
  legalize: [
    ...SPIRV_TARGET.legalize.map(ofSpirv),
    { name: "glsl-entry", when: ({ c }) => !c.isMachineCode, run: ({ c }) => keepOneEntryPoint(c.module) },
  ],
  structure: ({ c }, structurizer) => structureModule(c.module, { structurizer, dialect: GLSL_DIALECT }),
  afterStructure: [
    {
      name: "glsl-prepare",
      run(stage) {
        stage.reflection = SPIRV_TARGET.emit(stage.c).reflection;
        prepare(stage.c.module);
      },
    },
    ...READABLE_PASSES,
  ],
  emit: (stage) => ({ lines: printProgram(stage, heading(stage)), reflection: stage.reflection }),
  files: ({ lines, reflection }) => ({
    code: new TextEncoder().encode(lines.map(({ text }) => `${text}\n`).join("")),
    reflection,
  }),
};
