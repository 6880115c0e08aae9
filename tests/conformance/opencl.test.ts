import { test } from "vitest";
import { expectCasePasses } from "../support/conformance.js";
import { HAS_NO_OPTIONS } from "../support/failures.js";

const WRITTEN = "tests/cl/program/execute";
const GENERATED = "generated_tests/cl";

test.each([
  ["loops", `${WRITTEN}/for-loop.cl`],
  ["a switch", `${WRITTEN}/switch-case.cl`],
  ["calls", `${WRITTEN}/calls-workitem-id.cl`],
  ["scratch", `${WRITTEN}/v3i32-stack.cl`],
  ["LDS and barriers", `${WRITTEN}/local-memory.cl`],
  ["constant tables", `${WRITTEN}/program-scope-arrays.cl`],
  ["global atomics", `${WRITTEN}/builtin/atomic/atomic_add-global-return.cl`],
  ["64-bit local atomics", `${WRITTEN}/builtin/atomic/atomic_int64_max-local.cl`, "no 64-bit atomics"],
  ["images", `${WRITTEN}/image-read-2d.cl`],
  ["64-bit integers", `${GENERATED}/builtin/int/builtin-long-hadd-1.0.generated.cl`],
  ["packed 16-bit integers", `${GENERATED}/builtin/int/builtin-short-add_sat-1.0.generated.cl`],
  ["floats", `${GENERATED}/builtin/math/builtin-float-ceil-1.0.generated.cl`],
  ["a wide load past the last variable in LDS", `${GENERATED}/vload/vloada_half-float-local.cl`],
  ["doubles", `${GENERATED}/store/store-double4-local.program_test`],
  ["bytes", `${GENERATED}/store/store-char4-global.program_test`],
])("piglit's OpenCL test of %s", (_, name, refusal = undefined) =>
  expectCasePasses("opencl", name, HAS_NO_OPTIONS ? refusal : undefined),
);
