/** How the GLSL reads. `execution.test.ts` shows that it is right. */
import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { RDNA2 } from "../../src/guests/amd/index.js";
import { compile, decompile } from "../../src/index.js";
import { NAK } from "../../tools/conformance/compilers.js";
import { spirvOfGlsl } from "../../tools/conformance/run/glsl.js";
import { bfsha } from "../../tools/corpus/switch-files.js";
import { fragmentShader, shadingModel } from "../../tools/corpus/switch-samples.js";
import { acoCompute, bytesOf, compileGlsl, linkGlsl } from "../support/toolchain.js";

const lit = (name) => readFileSync(`bench/decompile/lit/${name}`, "utf8");

test("loops and choices are as a person writes them, with the offsets on request", () => {
  const { code, state } = acoCompute(
    compileGlsl(`#version 450
      layout(local_size_x = 32) in;
      layout(binding = 0) readonly buffer Numbers { int count; int numbers[]; };
      layout(binding = 1) buffer Sums { int sums[]; };
      void main() {
        int sum = 0, n = count;
        for (int i = 0; i < n; i++) {
          if (i == 3) sum += numbers[gl_LocalInvocationIndex];
          else if (i == 5) sum ^= numbers[gl_LocalInvocationIndex + 32];
          else sum *= 3;
        }
        sums[gl_LocalInvocationIndex] = sum;
      }`),
    { waveSize: 32 },
  );
  const text = decompile(code, { state });
  expect(text).toMatch(/for \(int i = 0; i < \w+; i\+\+\) \{/);
  expect(text).toMatch(/\} else if \(i == 5\) \{/);
  const store = RDNA2.disassemble(code, { offset: 0, state }).find((line) => line.text.startsWith("buffer_store"));
  const line = decompile(code, { state, offsets: true }).split("\n").at(-3);
  expect(line).toMatch(new RegExp(`^ +buffer\\d\\[.* // .*${store.offset.toString(16).padStart(4, "0")}`));
});

test("the pair in the manual is what comes out, with the bindings that the SPIR-V has", () => {
  const { vert, frag } = linkGlsl({ vert: lit("phong.vert"), frag: lit("phong.frag") });
  const [{ code, state }] = NAK.stages({ vertex: vert, fragment: frag });
  const text = decompile(code, { state });
  const manual = readFileSync("docs/decompile.md", "utf8");
  for (const shown of [text, lit("phong.vert")]) expect(manual).toContain(shown.slice(shown.indexOf("layout(binding")));
  const slots = (list) => list.map(({ set, binding }) => [set, binding]);
  expect(slots(compile(bytesOf(spirvOfGlsl(text))).reflection.declared)).toEqual(
    slots(compile(code, { state }).reflection.ssbos),
  );
});

const model = shadingModel();
model.programs[0].shaders[1] = fragmentShader(
  0.25,
  "TEX.2D R2, R0, RZ, 0x1, PT, 0x8; FADD R1, R1, c[4][0x14]; FADD R3, R3, c[3][0x4]",
);
const water = (names) => decompile(bfsha([model]), { entry: "water/fragment-0", names });

test("names come from the container, and a literal is a number", () => {
  const text = water();
  for (const part of ["uniform texture2D albedo;", "albedoSampler", "uniform Material {", "fogColor.y", "* 0.25"])
    expect(text).toContain(part);
});

test("the user's names go by place or by identifier, and none can break the GLSL", () => {
  const text = water({ "c[4][0x10]": "mist", time: "phase", input0: "tint" });
  for (const part of ["mist.y", "phase.y", "in vec4 tint;"]) expect(text).toContain(part);
  const things = ["c[3]", "c[4][0x10]", "c[2][0x20]", "input0", "output0", "time"];
  const hostile = [
    "texture",
    "gl_FragCoord",
    "x; }\n#error",
    "main",
    "__proto__",
    "é 9",
    "vec4",
    "sampler2D",
    "a__b",
    "same",
  ];
  for (const shift of [0, 5]) {
    const names = Object.fromEntries(things.map((thing, index) => [thing, hostile[Math.min(index + shift, 9)]]));
    expect(compile(bytesOf(spirvOfGlsl(water(names)))).reflection.declared).toHaveLength(4);
  }
});
