import { expect, test } from "vitest";
import { loadShader } from "../../src/driver/load.js";
import { compileOpenCl } from "../support/toolchain.js";

test("a launcher says what a kernel's arguments must be, without the hidden ones", () => {
  const source =
    "kernel void k(global int *a, float2 b, local int *c, image2d_t d, sampler_t e) { *a = get_global_id(0); }";
  const { guest, entries } = loadShader(compileOpenCl(source).bytes);
  expect(guest.launcher.parameters(entries[0])).toMatchObject([
    { kind: "buffer" },
    { kind: "value", size: 8, typeName: "float2" },
    { kind: "local" },
    { kind: "image" },
    { kind: "sampler" },
  ]);
});
