import { readFileSync } from "node:fs";
import { join } from "node:path";
import { PNG } from "pngjs";
import { afterAll, describe, expect, test } from "vitest";
import { encodeImage } from "../../src/guests/amd/descriptors/layouts.js";
import { openRunner, readJobFile } from "../../src/node.js";
import { runJob } from "../../src/runtime/job/run.js";
import { openDevice } from "../../src/runtime/open-device.js";
import { assembleMaxwell } from "../../tools/corpus/maxwell-assembler.js";
import { writeTree } from "../support/command.js";
import { expectFailure } from "../support/failures.js";
import { scratchFolder } from "../support/scratch.js";
import { assemble, bytesOf, compileGlsl, compileOpenCl, floatsOf, wordsOf } from "../support/toolchain.js";

const runners = { vulkan: openRunner({ on: "vulkan" }), interpreter: openRunner({ on: "interpreter" }) };
const devices = { vulkan: openDevice({ on: "vulkan" }), interpreter: openDevice({ on: "interpreter" }) };
afterAll(() => {
  for (const runner of Object.values(runners)) runner.close();
  for (const device of Object.values(devices)) device.destroy();
});

/** The job with the bytes of each file in place of its name. */
function withBytes(value, files, key) {
  if (typeof value === "string") return (key !== "save" && files[value.replace("\\", "/")]) || value;
  if (Array.isArray(value)) return value.map((item) => withBytes(item, files, key));
  if (typeof value !== "object") return value;
  return Object.fromEntries(Object.entries(value).map(([name, field]) => [name, withBytes(field, files, name)]));
}

/** Runs a job from a file and from memory, which must save the same bytes or fail alike. Returns the saves by name. */
function run(job, files = {}, on = "vulkan") {
  const folder = writeTree(scratchFolder(), { ...files, "job.json": job });
  const elsewhere = scratchFolder();
  const fromMemory = () => runners[on].run(withBytes(job, files), { folder: elsewhere });
  const fromFile = () => {
    try {
      const loaded = readJobFile(join(folder, "job.json"));
      return { loaded, outputs: loaded.outputs(runJob(loaded.job, devices[on]).contents) };
    } catch (error) {
      expectFailure(fromMemory, error.exitCode, error.message);
      throw error;
    }
  };
  const { loaded, outputs } = fromFile();
  expect(loaded.outputs(runners[on].run(loaded.job).contents)).toEqual(outputs);
  fromMemory();
  const saved = outputs.map(([path, bytes]) => [path.slice(folder.length + 1), bytes]);
  for (const [name, bytes] of saved) expect(readFileSync(join(elsewhere, name))).toEqual(Buffer.from(bytes));
  return Object.fromEntries(saved);
}

const spirv = (stage, body) => bytesOf(compileGlsl(`#version 450\n${body}`, stage));

function picture(width, height, bytes) {
  const png = new PNG({ width, height });
  png.data.set(bytes);
  return PNG.sync.write(png);
}

const KERNELS = `
  constant int primes[] = {2, 3, 5, 7, 11, 13, 17, 19};
  kernel void grid(global int *out, int bias, local int *tile, global int *absent) {
    size_t id = get_global_id(0) - get_global_offset(0);
    tile[get_local_id(0)] = primes[id] + bias;
    barrier(CLK_LOCAL_MEM_FENCE);
    int4 facts = (int4)(tile[get_local_size(0) - 1 - get_local_id(0)], get_global_id(0), get_num_groups(0), get_work_dim());
    vstore4(absent ? 0 : facts, id, out);
  }
  kernel void scale(read_only image2d_t from, sampler_t sampler, write_only image2d_t to) {
    int x = get_global_id(0);
    float known = get_image_channel_data_type(from) == CLK_UNORM_INT8 && get_image_channel_order(to) == CLK_RGBA;
    write_imagef(to, (int2)(x, 0), known * get_image_width(from) * read_imagef(from, sampler, (float2)(x + 1.5f, 0.5f)));
  }`;

// Only OpenCL 2.0 lets the last workgroup be smaller.
const kernels = () => compileOpenCl(KERNELS, { standard: "CL2.0" }).bytes;

const GRID_JOB = {
  shader: "k.hsaco",
  entry: "grid",
  threads: [6],
  workgroupSize: [4],
  globalOffset: [100, 0, 0],
  args: [{ zeros: 112, save: "out.bin" }, { hex: "e8030000" }, { localBytes: 16 }, { hex: "0000000000000000" }],
};

describe.each(Object.keys(runners))("on %s", (on) => {
  test("a kernel gets its arguments, its constants, its dispatch packet and a partial last group", () => {
    const saved = run(GRID_JOB, { "k.hsaco": kernels() }, on);
    const expected = [7, 5, 3, 2, 13, 11].flatMap((prime, id) => [1000 + prime, 100 + id, 2, 1]);
    expect([...wordsOf(saved["out.bin"])]).toEqual([...expected, 0, 0, 0, 0]);
  });

  test("a kernel reads and writes image arguments", () => {
    const args = [
      { image: { file: "in.png" } },
      { sampler: { unnormalized: true } },
      { image: { format: "R32G32B32A32_SFLOAT", size: [2, 1], save: "out.f32" } },
    ];
    const files = { "k.hsaco": kernels(), "in.png": picture(2, 1, [0, 0, 0, 0, 255, 0, 255, 0]) };
    const saved = run({ shader: "k.hsaco", entry: "scale", groups: [1], workgroupSize: [2], args }, files, on);
    expect([...floatsOf(saved["out.f32"])]).toEqual([2, 0, 2, 0, 2, 0, 2, 0]);
  });

  test("raw code reads an image that lies in guest memory, and what it stores reaches that memory", () => {
    const describeImage = (address, format) => encodeImage({ address, format, shape: "2d", size: [2, 1, 1] });
    const userData = [...describeImage(0x1000, "R8G8B8A8_UINT"), ...describeImage(0x2100, "R32_UINT")];
    const code = assemble(`
      v_mov_b32 v1, 0
      image_load v2, v[0:1], s[0:7] dmask:0x2 dim:SQ_RSRC_IMG_2D
      s_waitcnt vmcnt(0)
      image_store v2, v[0:1], s[8:15] dmask:0x1 dim:SQ_RSRC_IMG_2D
      s_endpgm`);
    const memory = [
      { address: "0x1000", hex: "01020304 05060708" },
      { address: "0x20fc", words: [9, 9, 9, 9], save: "out.bin" },
    ];
    const job = { shader: "a.bin", state: { rsrc2: 2 * 16, userData }, groups: [1], workgroupSize: [2], memory };
    expect([...wordsOf(run(job, { "a.bin": code }, on)["out.bin"])]).toEqual([9, 2, 6, 9]);
    expectFailure(
      () => run({ ...job, memory: [memory[1]] }, { "a.bin": code }, on),
      1,
      /8 bytes of .* at 0x1000 lie outside/,
    );
  });

  test("Maxwell code gets its constant banks and its memory", () => {
    const code = assembleMaxwell(`
      MOV R0, c[0][0], 0xf; MOV R1, c[0][4], 0xf; LDG.E R2, [R0]; IADD R2, R2, c[1][0]; IADD R2, R2, c[2][0]
      STG.E [R0], R2; EXIT`);
    const job = {
      shader: "a.bin",
      state: {
        isa: "maxwell",
        codeAddress: "0x7000",
        memory: [{ address: "0x200001000", file: "in.bin" }],
        constantBuffers: { 2: { words: ["0x12c"] } },
      },
      groups: [1],
      workgroupSize: [1],
      constantBuffers: { 0: { hex: "04100000 02000000" }, 1: "c1.bin" },
      memory: [{ address: "0x200001004", words: [1], save: "out.bin" }],
    };
    const files = { "a.bin": code, "c1.bin": bytesOf(Uint32Array.of(20)), "in.bin": new Uint8Array(4) };
    expect([...wordsOf(run(job, files, on)["out.bin"])]).toEqual([321]);
  });

  test("a SPIR-V shader gets the bindings and push constants that the job lists", () => {
    const shader = spirv(
      "comp",
      `layout(set = 1, binding = 2) buffer B { uint word; } buffers[2];
       layout(binding = 0, r32ui) uniform uimage1D image;
       layout(push_constant) uniform P { uint bias; };
       void main() { buffers[1].word += buffers[0].word + bias; imageStore(image, 1, uvec4(9)); }`,
    );
    const bindings = [
      { set: 1, binding: 2, storageBuffer: { words: [1] } },
      { set: 1, binding: 2, storageBuffer: { words: [20], save: "sum.bin" } },
      { binding: 0, storageImage: { dimension: "1d", format: "R32_UINT", size: [2], save: "image.bin" } },
    ];
    const saved = run(
      { shader: "a.spv", groups: [1], bindings, pushConstants: { words: [300] } },
      { "a.spv": shader },
      on,
    );
    expect([...wordsOf(saved["sum.bin"]), ...wordsOf(saved["image.bin"])]).toEqual([321, 0, 9]);
  });
});

test.each([
  ["version 5", ["-mcode-object-version=5"]],
  ["not linked", ["-c"]],
])("a code object that is %s runs", (_, flags) => {
  const source = `
    constant int table[] = {5, 6, 7, 8};
    kernel void k(global int *out) { out[__builtin_amdgcn_workitem_id_x()] = table[__builtin_amdgcn_workitem_id_x()] * __builtin_amdgcn_workgroup_size_x(); }`;
  const { bytes } = compileOpenCl(source, { flags: ["-nogpulib", ...flags] });
  const out = { bytes: new Uint8Array(12) };
  const { contents } = runners.vulkan.run({
    shaders: [{ code: bytes }],
    groups: [1, 1, 1],
    workgroupSize: [3, 1, 1],
    args: [out],
  });
  expect([...wordsOf(contents.get(out))]).toEqual([15, 18, 21]);
});

const DRAW_FILES = () => ({
  "v.spv": spirv(
    "vert",
    "layout(location = 0) in vec2 at; layout(location = 1) in vec4 unfed; void main() { gl_Position = vec4(at, 0.25, 0) + unfed; }",
  ),
  "f.spv": spirv(
    "frag",
    `layout(binding = 0) uniform sampler2DArray t; layout(location = 0) out vec4 a; layout(location = 1) out vec2 b;
     void main() { a = texelFetch(t, ivec3(gl_FragCoord.xy, 1), 0); b = gl_FragCoord.xy; }`,
  ),
  "textures/é 1.png": picture(2, 2, [0, 0, 0, 0, 0, 0, 0, 0, 1, 2, 3, 4, 5, 6, 7, 8]),
});

const DRAW_JOB = {
  shaders: [{ shader: "v.spv" }, { shader: "f.spv" }],
  bindings: [{ binding: 0, image: { dimension: "2d-array", layers: 2, file: "textures\\é 1.png" }, sampler: {} }],
  draw: {
    count: 3,
    attributes: [{ location: 0, format: "R32G32_SFLOAT", floats: [-1, -1, 3, -1, -1, 3] }],
    indices: { bits: 32, words: [2, 1, 0] },
    targets: [
      { size: [2, 1], save: "out/a.png" },
      { size: [2, 1], format: "R16G16_SFLOAT", save: ["b.f32", "b.bin"] },
    ],
    depth: { size: [2, 1], clear: [1], save: "depth.png" },
  },
};

test("a draw takes PNG in, and gives PNG, floats and texels out", () => {
  const saved = run(DRAW_JOB, DRAW_FILES());
  expect([...PNG.sync.read(saved["out/a.png"]).data]).toEqual([1, 2, 3, 4, 5, 6, 7, 8]);
  expect([...floatsOf(saved["b.f32"])]).toEqual([0.5, 0.5, 0, 1, 1.5, 0.5, 0, 1]);
  expect(saved["b.bin"]).toEqual(bytesOf(Uint16Array.of(0x3800, 0x3800, 0x3e00, 0x3800)));
  expect([...PNG.sync.read(saved["depth.png"]).data.subarray(0, 4)]).toEqual([64, 64, 64, 255]);
});

test.each([
  [{ args: [] }, 1, /takes 4 arguments, and the job gives 0/],
  [
    { args: GRID_JOB.args.with(1, { hex: "07" }) },
    1,
    /args\[1\] must be a value of 4 bytes \(int\), not a value of 1 bytes/,
  ],
  [{ args: GRID_JOB.args.with(0, { localBytes: 4 }) }, 1, /args\[0\] must be a buffer \(int\*\), not local memory/],
  [{ args: GRID_JOB.args.with(0, { file: "gone.bin" }) }, 1, /cannot read it: no such file/],
  [{ args: GRID_JOB.args.with(3, { zeros: 4, save: "out.bin" }) }, 1, /two things are saved to "out.bin"/],
  [{ args: GRID_JOB.args.with(0, { zeros: 2 ** 40 }) }, 4, /the limit is 512/],
  [{ entry: "gird" }, 1, /no entry "gird"; the nearest is "grid"/],
  [{ workgroupSize: undefined }, 1, /needs a "workgroupSize"/],
  [{ workgroupSize: [512] }, 1, /built for at most 256/],
  [{ groups: [1] }, 1, /needs exactly one of "groups", "threads", "draw"/],
  [{ threads: undefined, group: [1] }, 1, /no field "group"; the nearest is "groups"/],
])("faulty kernel job %# is refused", (change, code, message) => {
  expectFailure(() => run({ ...GRID_JOB, ...change }, { "k.hsaco": kernels() }), code, message);
});

const withTarget = (target) => ({ draw: { ...DRAW_JOB.draw, depth: undefined, targets: [target] } });

test.each([
  [{ bindings: [] }, 1, /binding 0 of set 0 needs 1 combined-image-sampler, and the job gives none/],
  [{ shaders: [{ shader: "f.spv" }] }, 1, /needs a vertex shader/],
  [{ draw: { ...DRAW_JOB.draw, count: 4 } }, 1, /fewer indices/],
  [withTarget({ size: [2, 1], format: "R8G8B8A8_UNROM" }), 1, /the nearest is "R8G8B8A8_UNORM"/],
  [{ draw: { ...DRAW_JOB.draw, viewport: [0, 0, 0, 1] } }, 1, /viewport cannot be 0 x 1/],
  [
    { draw: { ...DRAW_JOB.draw, attributes: [{ location: 0, format: "BC7_SRGB_BLOCK", zeros: 64 }] } },
    3,
    /for vertices/,
  ],
  [withTarget({ size: [2, 1], zeros: 7 }), 1, /takes 8 bytes, not 7/],
  [withTarget({ size: [2, 1], levels: 3 }), 1, /cannot have 3 levels/],
  [withTarget({ size: [65536, 65536] }), 4, /the limit is 512/],
])("faulty draw %# is refused", (change, code, message) => {
  expectFailure(() => run({ ...DRAW_JOB, ...change }, DRAW_FILES()), code, message);
});

test("guest memory that a job lacks is named with the chain that leads to it", () => {
  const read = (name) => readFileSync(`examples/collatz/${name}`);
  const state = JSON.parse(read("collatz.txt.state.json"));
  const files = { "collatz.txt": read("collatz.txt") };
  expectFailure(
    () => run({ shader: "collatz.txt", state, groups: [1] }, files),
    1,
    /from s0.* lies at 0x800000010000, outside the given memory/,
  );
});
