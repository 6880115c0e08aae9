/** The hardware can tessellate without a control shader, and Vulkan cannot. This one stands in for it. */
import { readHeader } from "../../../src/guests/maxwell/header.js";
import type { JobShader } from "../../../src/jobs/job.js";
import { bytesOf } from "../bytes.js";
import { compileGlsl } from "../glslang.js";
import { Graphics, type Registers } from "./methods.js";

/** It hands on what the vertex shader writes, with the levels that the draw gives. */
export function passthroughControl(registers: Registers, vertexShader: Uint8Array): JobShader {
  const { outputs } = readHeader(vertexShader)!;
  const locations = [...Array(32).keys()].filter((at) => outputs.subarray(32 + 4 * at, 36 + 4 * at).some(Boolean));
  const level = (index: number): string =>
    `uintBitsToFloat(${registers.word(Graphics.TessellationLevels + 4 * index)}u)`;
  const source = `#version 450
    layout(vertices = ${registers.word(Graphics.PatchVertices)}) out;
    ${locations.map((at) => `layout(location = ${at}) in vec4 in${at}[]; layout(location = ${at}) out vec4 out${at}[];`).join("\n")}
    void main() {
      gl_out[gl_InvocationID].gl_Position = gl_in[gl_InvocationID].gl_Position;
      ${locations.map((at) => `out${at}[gl_InvocationID] = in${at}[gl_InvocationID];`).join("\n")}
      gl_TessLevelOuter = float[4](${[0, 1, 2, 3].map(level)});
      gl_TessLevelInner = float[2](${[4, 5].map(level)});
    }`;
  return { code: bytesOf(compileGlsl(source, "tesc")) };
}
