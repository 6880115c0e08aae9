/** The library as browsers get it. */
import { expect, test } from "vitest";
import examples from "../../playground/examples/compiled.json" with { type: "json" };
import * as source from "../../src/index.js";
import { bundleForBrowser } from "../../tools/build/browser.js";
import { RANDOM_DEPTH, randomPipeline } from "../../tools/ray-tracing/random-pipeline.js";
import { bundleFolder } from "../support/scratch.js";
import { bytesOf, compileGlsl, compileOpenCl } from "../support/toolchain.js";

const folder = bundleFolder();
const [path] = bundleForBrowser("src/index.ts", folder, "browser");
const bundled = await import(path);

function expectSame(use) {
  const text = (library) => JSON.stringify(use(library), (key, value) => (key.endsWith("Ms") ? undefined : value));
  expect(text(bundled)).toBe(text(source));
}

test("it exports what the source does", () => {
  expect(Object.keys(bundled).sort()).toEqual(Object.keys(source).sort());
});

test("it compiles every kind of input as the source does", () => {
  const inputs = [
    ...examples.map(({ code }) => Buffer.from(code, "base64")),
    compileOpenCl("kernel void k(global long *a, local int *s) { s[a[0]] = 1; barrier(3); a[get_global_id(0)] /= *s; }")
      .bytes,
    bytesOf(
      compileGlsl(
        `#version 460
        layout(binding = 0) uniform sampler2DShadow t; layout(location = 0) out vec4 o;
        void main() { o = textureGatherOffset(t, gl_FragCoord.xy, 0.5, ivec2(1)); }`,
        "frag",
      ),
    ),
  ];
  for (const bytes of inputs) {
    for (const structurizer of ["auto", "goto", "dispatch"]) {
      expectSame(({ compile }) => compile(bytes, { structurizer, verifyEach: true }));
    }
    expectSame(({ compileToWgsl, decompile }) => [compileToWgsl(bytes), decompile(bytes)]);
  }
  expectSame(({ lowerCalls }) => lowerCalls(randomPipeline(0), { launchSize: [5, 3, 1], maxDepth: RANDOM_DEPTH }));
  expect(() => bundled.compile(Uint8Array.of(3, 2, 0x23, 7))).toThrow(bundled.WaveliftError);
});
