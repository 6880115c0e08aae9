/** AMD's vertex fetches as the host's inputs, whose conversions are the driver's, against the loads that they replace. */
import { expect, test } from "vitest";
import { runJob } from "../../src/runtime/job/run.js";
import { GCN_BUILDS, radv } from "../../tools/conformance/compilers.js";
import { requireSamePicture } from "../../tools/conformance/run/compare.js";
import { lavapipe } from "../../tools/conformance/run/devices.js";
import { pictureOf } from "../../tools/conformance/run/launch.js";
import { drawOriginal } from "../../tools/conformance/run/original.js";
import { compileGlsl } from "../../tools/corpus/glslang.js";
import { sceneNamed } from "../../tools/corpus/scenes/catalogue.js";
import { bufferDescriptor, INPUT } from "../support/guest-memory.js";
import { assemble, bytesOf, floatsOf } from "../support/toolchain.js";

const FRAGMENT = compileGlsl(
  "#version 450\nlayout(location = 0) flat in vec4 v; layout(location = 0) out vec4 c; void main() { c = v; }",
  "frag",
);
const BYTES = Uint8Array.from({ length: 256 }, (_, at) => ((at * 37 + 11) % 112) | (at & 16 ? 128 : 0));
const FORMATTED = "buffer_load_format_xyzw v[4:7], v1, s[0:3], 0 idxen offset:4";

/** Four points in a row. They fetch records 2 to 5, of which the last is out of range. */
function drawn(load, fields, vertexInputs) {
  const code = assemble(`v_add_nc_u32 v1, s4, v0\n${load}\nv_cvt_f32_u32 v0, v0\nv_mov_b32 v2, 0\nv_mov_b32 v3, 1.0
    v_fmaak_f32 v0, 0.5, v0, 0xbf400000\nexp pos0 v0, v2, v2, v3 done\nexp param0 v4, v5, v6, v7\ns_endpgm`);
  const userData = [...bufferDescriptor(INPUT, 5, { stride: 24, rangeCheck: 1, ...fields }), 2];
  const target = { dimension: "2d", format: "R32G32B32A32_SFLOAT", size: [4, 1, 1], clear: [9, 9, 9, 9] };
  const job = {
    shaders: [{ code, state: { isa: "rdna2", stage: "vertex", ngg: false, userData } }, { code: bytesOf(FRAGMENT) }],
    memory: [{ address: INPUT, bytes: BYTES }],
    draw: { count: 4, topology: "points", targets: [target] },
  };
  const { contents, shaders } = runJob(job, lavapipe(), { verifyEach: true, host: { vertexInputs } });
  const { vertexBuffers = [], ssbos } = shaders[0].reflection;
  return { pixels: [...floatsOf(contents.get(target))], formats: vertexBuffers.map(({ format }) => format), ssbos };
}

test.each([
  ["R8G8B8A8_SNORM", FORMATTED, { format: 57, selects: 0xf2e }],
  ["R16G16_SFLOAT", FORMATTED, { format: 29 }],
  ["A2B10G10R10_UNORM_PACK32", FORMATTED, { format: 50 }],
  ["R32G32B32A32_UINT", "buffer_load_dwordx4 v[4:7], v1, s[0:3], 8 idxen", {}],
  [undefined, FORMATTED, { format: 58 }],
  [undefined, FORMATTED, { format: 29, stride: 25 }],
])("a fetch becomes an input of %s", (format, load, fields) => {
  const [loaded, fetched] = [false, true].map((asks) => drawn(load, fields, asks));
  expect([fetched.formats, fetched.ssbos.length]).toEqual(format ? [[format], 0] : [[], 1]);
  expect(fetched.pixels).toEqual(loaded.pixels.map((value) => expect.closeTo(value, 6)));
  expect([fetched.pixels[12], new Set(fetched.pixels).size > 6]).toEqual([0, true]);
});

test.each([
  ["RDNA2", radv({ ngg: true })],
  ["GCN", GCN_BUILDS.ACO],
])("ACO's %s code draws the same picture with inputs", (_, compiler) => {
  const scene = sceneNamed("gl-transitions/Swirl");
  const job = compiler.draw(scene);
  const { contents, shaders } = runJob(job, lavapipe(), { host: { vertexInputs: true } });
  expect(shaders[0].reflection.vertexBuffers).toHaveLength(1);
  requireSamePicture(
    pictureOf(job, (data) => contents.get(data)),
    drawOriginal(scene),
  );
});
