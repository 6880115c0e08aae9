/** The shaders whose GLSL is set beside their source. */
import { readdirSync, readFileSync } from "node:fs";
import type { JobShader } from "../../src/jobs/job.js";
import type { SpirvCompiler } from "../../tools/conformance/compilers.js";
import { compileGlsl, linkGlsl } from "../../tools/corpus/glslang.js";
import { fragmentSource, transitionScene, transitions } from "../../tools/corpus/scenes/transitions.js";

export interface Sample {
  name: string;
  source: string;
  build(compiler: SpirvCompiler): JobShader;
}

function sourcesIn(folder: string): Map<string, string> {
  const url = new URL(folder, import.meta.url);
  return new Map(readdirSync(url).map((name) => [name, readFileSync(new URL(name, url), "utf8")]));
}

export const SETS: Record<string, () => Sample[]> = {
  "gl-transitions": () =>
    transitions().map((transition) => ({
      name: transition.name,
      source: fragmentSource(transition.glsl),
      build: (compiler) => compiler.draw(transitionScene(transition, 8, 8)).shaders.at(-1)!,
    })),
  "game-shaped kernels": () =>
    [...sourcesIn("../kernels/game/")].map(([name, source]) => ({
      name,
      source,
      build: (compiler) => compiler.stages(compileGlsl(source))[0]!,
    })),
  "lit and skinned": () => {
    const sources = sourcesIn("lit/");
    return [...sources].map(([name, source]) => ({
      name,
      source,
      build(compiler) {
        const stage = (ending: string): string => sources.get(name.replace(/\w+$/, ending))!;
        const { vert, frag } = linkGlsl({ vert: stage("vert"), frag: stage("frag") });
        return compiler.stages({ vertex: vert, fragment: frag })[name.endsWith("vert") ? 0 : 1]!;
      },
    }));
  },
};
