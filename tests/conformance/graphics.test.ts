import { test } from "vitest";
import { expectCasePasses } from "../support/conformance.js";

test.each(["gl-transitions/cube", "glmark2/jellyfish"])("%s draws as its original does, from every build", (name) =>
  expectCasePasses("pictures", name),
);

test.each([
  "glsl-1.10/execution/fs-nested-loop-unrolled-with-return",
  "glsl-1.30/execution/fs-texture-sampler2dshadow-10",
  "glsl-1.10/execution/discard/glsl-fs-if-texture2d-discard",
  "arb_gpu_shader5/execution/sampler_array_indexing/fs-simple",
])("piglit's %s passes its probes", (name) => expectCasePasses("shader-tests", `tests/spec/${name}.shader_test`));
