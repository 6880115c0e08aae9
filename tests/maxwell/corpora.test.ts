/** A sample of each Maxwell conformance suite, and proof that their judges can fail. */
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { instancedScene } from "../../bench/gpu/instanced-scene.js";
import { compile } from "../../src/api/compile.js";
import { bankReader } from "../../src/formats/memory.js";
import { allLayouts } from "../../src/guests/maxwell/isa/layout.js";
import { isTranslated } from "../../src/guests/maxwell/lift/table.js";
import { requireSamePicture } from "../../tools/conformance/run/compare.js";
import { lavapipe } from "../../tools/conformance/run/devices.js";
import { runOnce } from "../../tools/conformance/run/launch.js";
import { drawOriginal } from "../../tools/conformance/run/original.js";
import { recompiledDraw } from "../../tools/conformance/run/recompiled.js";
import { replayOnNouveau } from "../../tools/conformance/suites/maxwell-piglit.js";
import { compareWithListing } from "../../tools/conformance/targets/nak-listing.js";
import { nakDrawJob, nakStages } from "../../tools/corpus/nak/bind.js";
import { displayShaders } from "../../tools/corpus/nvidia-display.js";
import { piglitPath } from "../../tools/corpus/piglit/files.js";
import { sceneNamed } from "../../tools/corpus/scenes/catalogue.js";
import { expectCasePasses } from "../support/conformance.js";
import { needing } from "../support/failures.js";
import { scratchFolder } from "../support/scratch.js";
import { validateSpirv } from "../support/toolchain.js";

const LOOP = "tests/spec/glsl-1.30/execution/fs-loop-cont-else-bug";

test.each([
  LOOP,
  "tests/spec/arb_gpu_shader5/execution/sampler_array_indexing/fs-simple-texture-size",
  "tests/spec/arb_tessellation_shader/execution/variable-indexing/tcs-tes-array-in-struct",
  "tests/spec/arb_gpu_shader_fp64/uniform_buffers/gs-double-uniform-array-direct-indirect",
  "tests/spec/arb_compute_shader/execution/shared-atomicMax-uint",
  "tests/spec/arb_shader_texture_lod/execution/glsl-fs-shadow2DGradARB-01",
  "tests/spec/arb_texture_query_lod/execution/fs-textureQueryLOD-nearest",
  "tests/spec/arb_gpu_shader_int64/execution/fs-shift-vector-by-scalar",
  "tests/spec/arb_shader_storage_buffer_object/execution/indirect",
  "tests/spec/arb_tessellation_shader/execution/barrier-patch",
  "generated_tests/spec/glsl-1.10/execution/interpolation/interpolation-none-gl_BackColor-flat-vertex",
  "tests/spec/arb_gpu_shader_fp64/execution/vs-decrement-dvec",
  "tests/spec/arb_shader_image_load_store/execution/imageStore-array",
  "tests/spec/glsl-1.30/execution/clipping/vs-clip-distance-all-planes-enabled",
])("piglit passes %s", (name) => {
  let draws = 0;
  const feature = name.includes("fp64") ? "shaderFloat64" : name.includes("imageStore-array") && "WithoutFormat";
  needing(feature, () => {
    replayOnNouveau(piglitPath(`${name}.shader_test`), (_, shaders) => {
      if (draws++ === 0) for (const { spirv } of shaders) validateSpirv(spirv);
    });
    expect(draws).toBeGreaterThan(0);
  });
});

test("piglit fails a test that expects another colour", () => {
  const path = join(scratchFolder(), "wrong.shader_test");
  writeFileSync(path, `${readFileSync(piglitPath(`${LOOP}.shader_test`), "utf8")}\nprobe all rgba 1 0 1 1\n`);
  expect(() => replayOnNouveau(path)).toThrow("piglit says fail");
});

test.each(["0", "3", "99"])("random program %s gives its original's results", async (seed) => {
  await expectCasePasses("maxwell-random", seed);
  await expectCasePasses("maxwell-listing", `programs: ${seed}`);
});

test.each(["gl-transitions/cube", "gl-transitions/Swirl"])("%s draws as its original does", async (name) => {
  await expectCasePasses("maxwell-transitions", name);
  await expectCasePasses("maxwell-listing", `scenes: ${name}`);
});

test("a uniform block indexed at run time becomes one binding", () => {
  const scene = instancedScene(16);
  const launch = recompiledDraw(lavapipe(), nakDrawJob(scene));
  expect(launch.compiled[0].reflection.ssbos).toHaveLength(1);
  requireSamePicture(runOnce(launch), drawOriginal(scene));
});

test("the comparison with NAK's listing sees one changed operand", () => {
  const shader = nakStages(sceneNamed("gl-transitions/Swirl").program)[1];
  expect(() => compareWithListing({ ...shader, listing: shader.listing.replace("ffma.ftz r", "ffma.ftz r1") })).toThrow(
    "FFMA differs",
  );
});

test.each(["00", "01", "03", "30"])("NVIDIA's shader %s validates", (name) => expectCasePasses("maxwell-nvidia", name));

test("the cases inferred from NVIDIA's code include those in its constant banks", () => {
  const { code, constants } = displayShaders()[2];
  const { assumptions } = compile(code);
  expect(assumptions.map(({ id }) => id)).not.toContain("controlStack");
  const inferred = assumptions.filter(({ field }) => field === "constantBuffers");
  const entries = new Uint32Array(constants.slice(0, -4).buffer);
  // An entry may name the control word before its instruction.
  const aligned = [...entries].map((entry) => (entry % 32 === 0 ? entry + 8 : entry));
  expect(inferred.flatMap(({ value }) => value.map(Number))).toEqual(expect.arrayContaining(aligned));
  const given = compile(code, { state: { readConstantBank: bankReader(new Map([[1, constants]])) } });
  expect(given.assumptions.map(({ field }) => field)).not.toContain("constantBuffers");
});

test("the coverage lists hold every translated family once", () => {
  const { Maxwell } = JSON.parse(
    readFileSync(new URL("../../docs/conformance/coverage.json", import.meta.url), "utf8"),
  );
  const families = [...new Set(allLayouts().map(({ mnemonic }) => mnemonic))];
  expect(Object.values(Maxwell).join(" ").match(/\w+/g).sort()).toEqual(families.filter(isTranslated).sort());
});
