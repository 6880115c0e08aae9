/** What an output needs of its host, judged by Khronos's validation layer on devices that have just that. */
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeEach, describe, expect, test } from "vitest";
import { compile } from "../../src/api/compile.js";
import { lowerCalls, splitCalls } from "../../src/api/lower-calls.js";
import { VULKAN_HOST } from "../../src/host/options.js";
import { runJob } from "../../src/runtime/job/run.js";
import { openVulkan } from "../../src/runtime/vulkan/device.js";
import { interpreter } from "../../tools/conformance/run/devices.js";
import { prepareLowered } from "../../tools/ray-tracing/launch.js";
import { callable, raygen, resultsOf } from "../shader-calls/support.js";
import { buildCommand, runCommand, writeTree } from "../support/command.js";
import { expectFailure } from "../support/failures.js";
import { bufferDescriptor } from "../support/guest-memory.js";
import { WAVE_STATE } from "../support/rdna2.js";
import { scratchFolder } from "../support/scratch.js";
import { assemble, bytesOf, compileGlsl, disassembleSpirv, wordsOf } from "../support/toolchain.js";

const device = openVulkan(undefined, true);
afterAll(() => device.destroy());

const glsl = (stage, source) => bytesOf(compileGlsl(`#version 460\n${source}`, stage, { target: "vulkan1.2" }));
const without = (...names) => ({ profile: { features: Object.fromEntries(names.map((name) => [name, false])) } });
const ADDRESS = 0x10000;
const BUFFER = bufferDescriptor(ADDRESS, 32);
const PIXEL_STATE = { isa: "rdna2", stage: "fragment", waveSize: 64, userData: BUFFER };
const pixel = (body) =>
  assemble(`v_mov_b32 v2, 1\nv_mov_b32 v3, 0\n${body}\nexp mrt0 v3, v3, v3, v3 done vm\ns_endpgm`);
const STORING_PIXEL = pixel(
  "buffer_atomic_add_x2 v[2:3], off, s[0:3], 0 offset:8\nbuffer_store_dword v2, off, s[0:3], 0",
);
const TRIANGLE = glsl(
  "vert",
  "void main() { gl_Position = vec4(ivec2(gl_VertexIndex & 1, gl_VertexIndex / 2) * 4 - 1, 0, 1); }",
);
const ONE_PIXEL = { count: 3, targets: [{ dimension: "2d", format: "R32G32B32A32_SFLOAT", size: [1, 1, 1] }] };

/** The device, but that it leaves one feature out of what jobs ask for. */
function forgetting(feature) {
  const fittedTo = (needs) =>
    device.fittedTo({ ...needs, features: needs.features.filter((each) => each !== feature) });
  return { profile: device.ownProfile, fittedTo };
}

describe("a device with just what is listed", () => {
  const region = { address: ADDRESS, bytes: new Uint8Array(32) };
  const draw = {
    shaders: [{ code: TRIANGLE }, { code: STORING_PIXEL, state: PIXEL_STATE }],
    memory: [region],
    draw: ONE_PIXEL,
  };

  test("runs a pixel shader that stores, and has a 64-bit atomic", () => {
    const { contents, shaders } = runJob(draw, forgetting(null));
    expect([...wordsOf(contents.get(region))]).toEqual([1, 0, 1, 0, 0, 0, 0, 0]);
    expect(shaders[1].reflection.needs).toMatchObject({
      features: [
        ...["fragmentStoresAndAtomics", "nullDescriptor", "robustBufferAccess", "robustBufferAccess2"],
        ...["shaderBufferInt64Atomics", "shaderInt64"],
      ],
      deviceExtensions: ["VK_EXT_robustness2"],
    });
  });

  test.each(["fragmentStoresAndAtomics", "shaderBufferInt64Atomics", "shaderInt64", "robustBufferAccess"])(
    "fails it without %s",
    (feature) => {
      expectFailure(
        () => runJob(draw, forgetting(feature)),
        70,
        new RegExp(`validation layer.*${feature.replace("shaderInt", "Int")}`, "s"),
      );
    },
  );

  const RESULT = "layout(binding = 0) buffer B";
  test.each([
    [
      "shaderSharedInt64Atomics",
      "shader_atomic_int64 EXT_shader_explicit_arithmetic_types",
      "{ uint64_t r; }; shared uint64_t s;",
      "r = atomicAdd(s, 1ul)",
    ],
    ["shaderBufferFloat32AtomicAdd", "shader_atomic_float", "{ float r; };", "atomicAdd(r, 1.0)"],
    [
      "shaderSubgroupExtendedTypes",
      "shader_subgroup_extended_types_int64 EXT_shader_explicit_arithmetic_types KHR_shader_subgroup_arithmetic",
      "{ uint64_t r; };",
      "r = subgroupAdd(r)",
    ],
    ["shaderDeviceClock", "shader_realtime_clock", "{ uvec2 r; };", "r = clockRealtime2x32EXT()"],
    ["shaderZeroInitializeWorkgroupMemory", "null_initializer", "{ uint r; }; shared uint s = {};", "r = s"],
    [
      "scalarBlockLayout",
      "scalar_block_layout",
      "{ uint r; }; layout(push_constant, scalar) uniform P { vec3 v[2]; };",
      "r = uint(v[1].x)",
    ],
    [
      "uniformBufferStandardLayout",
      "scalar_block_layout",
      "{ uint r; }; layout(binding = 1, std430) uniform U { uint v[4]; };",
      "r = v[1]",
    ],
  ])("runs SPIR-V input that needs %s, and only with it", (feature, extensions, declarations, statement) => {
    const header = `EXT_${extensions}`.split(" ").map((name) => `#extension GL_${name} : require\n`);
    const code = glsl("comp", `${header.join("")}${RESULT} ${declarations} void main() { ${statement}; }`);
    const bindings = [
      { storageBuffer: { bytes: new Uint8Array(8) } },
      { uniformBuffer: { bytes: new Uint8Array(16) } },
    ];
    const job = {
      shaders: [{ code }],
      groups: [1, 1, 1],
      bindings: bindings.map((each, binding) => ({ binding, descriptors: [each] })),
    };
    expect(runJob(job, device).shaders[0].reflection.needs.features).toContain(feature);
    expectFailure(() => runJob(job, forgetting(feature)), 70, "validation layer");
  });

  test("runs a lowered ray-tracing pipeline", () => {
    const pipeline = {
      raygen: raygen("data = 2; executeCallableEXT(0, 0); results[0] = data;"),
      callables: [callable("given = uint(double(given) * 1.5lf);")],
    };
    const { needs } = lowerCalls(pipeline).layout;
    expect(needs).toMatchObject({ features: ["shaderFloat64"], limits: { maxComputeWorkGroupInvocations: 64 } });
    expect(splitCalls(pipeline).layout.needs.features).toEqual(["shaderFloat64"]);
    const fitted = device.fittedTo(needs);
    expect(
      resultsOf(fitted, 1, { pipeline, tables: { launchSize: [1, 1, 1] } }, (launch) =>
        prepareLowered(fitted, launch).prepared.run(),
      ),
    ).toEqual([3]);
    expectFailure(() => lowerCalls(pipeline, { host: without("shaderFloat64") }), 3, "needs shaderFloat64");
  });
});

describe("needs", () => {
  const needsOf = (code, options) => compile(code, options).reflection.needs;

  test("has the limits of a compute shader", () => {
    const code = glsl(
      "comp",
      `layout(local_size_x = 4, local_size_y = 2, local_size_z = 3) in;
      layout(set = 2, binding = 0) uniform sampler2D textures[5];
      layout(binding = 0) uniform U { vec4 rows[3]; };
      layout(push_constant) uniform P { layout(offset = 16) vec2 at; };
      shared vec3 sums[10];
      void main() {
        sums[gl_LocalInvocationID.x] = textureLodOffset(textures[1], at, 1, ivec2(-3, 6)).xyz + rows[2].xyz
          + textureGatherOffset(textures[0], at, ivec2(20, -11)).xyz;
      }`,
    );
    expect(needsOf(code).limits).toEqual({
      maxComputeWorkGroupInvocations: 24,
      maxComputeWorkGroupSizeX: 4,
      maxComputeWorkGroupSizeY: 2,
      maxComputeWorkGroupSizeZ: 3,
      maxComputeSharedMemorySize: 160,
      maxBoundDescriptorSets: 3,
      maxPushConstantsSize: 24,
      maxUniformBufferRange: 48,
      maxPerStageDescriptorSampledImages: 5,
      maxPerStageDescriptorSamplers: 5,
      maxPerStageDescriptorUniformBuffers: 1,
      maxPerStageResources: 6,
      minTexelOffset: -3,
      maxTexelOffset: 6,
      minTexelGatherOffset: -11,
      maxTexelGatherOffset: 20,
    });
    expectFailure(
      () => compile(code, { host: { profile: { limits: { minTexelGatherOffset: -8 } } } }),
      3,
      "minTexelGatherOffset of -11, and the host has -8",
    );
  });

  test("has the limits of a stage's interface", () => {
    const code = glsl(
      "geom",
      `layout(triangles, invocations = 2) in; layout(points, max_vertices = 5) out;
      layout(location = 3) in mat2 given[]; layout(location = 6) out vec3 made;
      out gl_PerVertex { float gl_ClipDistance[3]; float gl_CullDistance[2]; };
      void main() { made = given[2][1].xyy; gl_ClipDistance[2] = gl_CullDistance[1] = 1; EmitVertex(); }`,
    );
    expect(needsOf(code).limits).toEqual({
      maxGeometryInputComponents: 20,
      maxGeometryOutputComponents: 28,
      maxGeometryOutputVertices: 5,
      maxGeometryShaderInvocations: 2,
      maxGeometryTotalOutputComponents: 15,
      maxClipDistances: 3,
      maxCullDistances: 2,
      maxCombinedClipAndCullDistances: 5,
    });
  });

  test("has stores by stage, and none for what is only read", () => {
    const vertex = (access) =>
      glsl("vert", `layout(binding = 0) ${access} buffer B { vec4 v; }; void main() { gl_Position = v; }`);
    expect(needsOf(vertex("")).features).toEqual(["vertexPipelineStoresAndAtomics"]);
    expect(needsOf(vertex("readonly")).features).toEqual([]);
    const throughAddress = pixel("global_store_dword v[2:3], v2, off");
    expect(needsOf(throughAddress, { state: PIXEL_STATE }).features).toContain("fragmentStoresAndAtomics");
  });

  test("has the subgroups of a pixel shader, which does without where its stage has none", () => {
    const code = pixel(
      "v_mov_b32_dpp v3, v0 quad_perm:[1,0,3,2] row_mask:0xf bank_mask:0xf\nv_readfirstlane_b32 s9, v3\nv_mov_b32 v3, s9",
    );
    const state = { ...PIXEL_STATE, psInputEna: 0x100, psInputAddr: 0x100 };
    const needs = needsOf(code, { state });
    expect(needs).toMatchObject({ subgroupSize: 32, subgroupStages: ["fragment"] });
    expect(needs.subgroupOperations).toContain("ballot");
    const host = { profile: { subgroupStages: ["compute"] } };
    expect(needsOf(code, { state, host, approximateWaves: true })).not.toHaveProperty("subgroupOperations");
  });

  test("has what the default profile takes for granted", () => {
    const code = assemble(
      `buffer_load_dword v1, off, s[0:3], 0\nv_fma_f32 v1, v1, v1, v0\nbuffer_store_dword v1, off, s[0:3], 0\ns_endpgm`,
    );
    const state = { ...WAVE_STATE, userData: BUFFER };
    const needs = needsOf(code, { state });
    expect(needs.behaviors).toContain("fusedFma");
    expect(needs.properties).toContain("shaderSignedZeroInfNanPreserveFloat32");
    expect(needs.limits.minStorageBufferOffsetAlignment).toBe(VULKAN_HOST.profile.storageBufferAlignment);
    const plain = needsOf(code, { state, host: without("nullDescriptor", "fusedFma") });
    expect([...plain.features, ...plain.behaviors].join()).not.toMatch(/robust|null|fused/);
  });
});

describe("what the profile lacks", () => {
  test.each([
    ["fragmentStoresAndAtomics", STORING_PIXEL],
    ["bufferDeviceAddress", pixel("global_load_dword v3, v[2:3], off")],
    ["shaderSubgroupClock", pixel("s_memtime s[8:9]\nv_mov_b32 v3, s8")],
  ])("is refused by name: %s", (feature, code) => {
    expect(compile(code, { state: PIXEL_STATE }).reflection.needs.features).toContain(feature);
    expectFailure(() => compile(code, { state: PIXEL_STATE, host: without(feature) }), 3, `needs ${feature}`);
  });

  test("is refused in SPIR-V input only where the host has said so", () => {
    const code = glsl(
      "frag",
      `#extension GL_EXT_fragment_shader_barycentric : require
      layout(location = 0) out vec3 color; void main() { color = gl_BaryCoordEXT; }`,
    );
    expect(compile(code).reflection.needs.deviceExtensions).toEqual(["VK_KHR_fragment_shader_barycentric"]);
    expectFailure(() => compile(code, { host: without("fragmentShaderBarycentric") }), 3, "fragmentShaderBarycentric");
  });

  const WIDTHS = ["shaderInt8", "shaderInt16", "shaderInt64", "shaderFloat16"];
  const SUBSETS = Array.from({ length: 15 }, (_, set) => WIDTHS.filter((_, bit) => ((set + 1) >> bit) & 1));
  test.each(SUBSETS.map((subset) => [subset]))("is lowered: %j", (missing) => {
    const code = assemble(`buffer_load_dwordx4 v[4:7], off, s[0:3], 0
      v_lshlrev_b64 v[8:9], v6, v[4:5]
      v_mad_u64_u32 v[10:11], s[10:11], v4, v5, v[8:9]
      v_add_f16 v12, v7, v7
      buffer_store_dwordx4 v[8:11], off, s[0:3], 0
      buffer_store_short v12, off, s[0:3], 0 offset:18
      v_mov_b32 v2, s0
      v_mov_b32 v3, 0
      global_store_byte v[2:3], v4, off offset:17
      s_endpgm`);
    const [low, high] = [0x89abcdefn, 0xf1234567n];
    const shifted = BigInt.asUintN(64, ((high << 32n) | low) << 13n);
    const wanted = [...wordsOf(bytesOf(BigUint64Array.of(shifted, low * high + shifted))), 0x4200ef55];
    const region = {
      address: ADDRESS,
      bytes: bytesOf(Uint32Array.of(Number(low), Number(high), 13, 0x3e00, 0x55555555)),
    };
    const state = { ...WAVE_STATE, workgroupSize: [1, 1, 1], userData: bufferDescriptor(ADDRESS, 20) };
    for (const on of [device, interpreter(64)]) {
      const job = { shaders: [{ code, state }], memory: [region], groups: [1, 1, 1] };
      const { contents, shaders } = runJob(job, on, { host: without(...missing), verifyEach: true });
      expect([...wordsOf(contents.get(region))]).toEqual(wanted);
      expect(shaders[0].reflection.needs.features.filter((feature) => missing.includes(feature))).toEqual([]);
    }
  });
});

test("a buffer that is aligned for its accesses but not for the host keeps the host's range check", () => {
  const code = assemble(`buffer_load_dwordx4 v[4:7], off, s[0:3], 0
    buffer_load_dword v1, off, s[0:3], 0 offset:12
    v_lshlrev_b32 v1, 4, v1
    buffer_load_dwordx4 v[8:11], v1, s[0:3], 0 offen
    buffer_store_dwordx4 v[4:7], v1, s[0:3], 0 offen
    buffer_store_dwordx4 v[8:11], off, s[0:3], 0 offset:16
    s_endpgm`);
  const state = { ...WAVE_STATE, workgroupSize: [1, 1, 1], userData: bufferDescriptor(ADDRESS + 16, 32) };
  // Just past the end, and just before the start by way of wrapping round.
  for (const row of [2, 0xfffffff]) {
    const words = [9, 9, 9, 9, 1, 2, 3, row, 5, 6, 7, 8, 9, 9, 9, 9];
    const region = { address: ADDRESS, bytes: bytesOf(Uint32Array.from(words)) };
    const job = { shaders: [{ code, state }], memory: [region], groups: [1, 1, 1] };
    const { contents, shaders } = runJob(job, forgetting(null), { host: { profile: { storageBufferAlignment: 64 } } });
    expect([...wordsOf(contents.get(region))]).toEqual(words.fill(0, 8, 12));
    expect(shaders[0].reflection.ssbos[0].source.roundDownTo).toBe(64);
    expect(disassembleSpirv(shaders[0].spirv)).not.toMatch(/OpBranchConditional|OpSelect/);
  }
});

describe("the command", () => {
  const command = buildCommand();
  let folder: string;
  beforeEach(() => {
    folder = scratchFolder();
  });
  const wavelift = (...args) =>
    runCommand(command, args, { cwd: folder, env: { WAVELIFT_VALIDATE: "0", WAVELIFT_FEATURES: "" } });

  test("prints a device's profile, which --host takes back", () => {
    expect(wavelift("profile", "-q", "-o", "host.json")).toMatchObject({
      status: 0,
      stderr: expect.not.stringMatching(/measured/),
    });
    const { profile } = JSON.parse(readFileSync(join(folder, "host.json"), "utf8"));
    expect(Object.keys(profile.features).sort()).toEqual(Object.keys(VULKAN_HOST.profile.features).sort());
    expect(profile).toMatchObject({ sharedBytes: 32768, subgroupStages: ["compute", "fragment"] });
    const state = { ...WAVE_STATE, sharedBytes: 40000 };
    writeTree(folder, {
      "lds.bin": assemble("v_mov_b32 v1, s8\nds_write_b32 v1, v0\ns_endpgm"),
      "lds.bin.state.json": state,
    });
    expect(wavelift("compile", "lds.bin", "--host", "host.json", "-o", "lds.spv", "--reflect", "lds.json").status).toBe(
      0,
    );
    const { ssbos } = JSON.parse(readFileSync(join(folder, "lds.json"), "utf8"));
    expect(ssbos).toMatchObject([{ source: { kind: "shared", bytesPerGroup: 40000 } }]);
  });

  test("fails a run on a message of the layer, with --validate", () => {
    const job = (targets) => ({ shaders: [{ shader: "a.spv" }, { shader: "b.spv" }], draw: { count: 3, targets } });
    writeTree(folder, {
      "a.spv": TRIANGLE,
      "b.spv": glsl("frag", "layout(location = 0) out vec4 color; void main() { color = vec4(1); }"),
      "right.json": job([{ format: "R32_SFLOAT", size: [1, 1] }]),
      "wrong.json": job([{ format: "R32_UINT", size: [1, 1] }]),
    });
    expect(wavelift("run", "right.json", "--validate").status).toBe(0);
    expect(wavelift("run", "wrong.json").status).toBe(0);
    const { status, stderr } = wavelift("run", "wrong.json", "--validate");
    expect([status, stderr]).toEqual([70, expect.stringContaining("the validation layer objects")]);
  });
});

test("what is measured of floats is what glslang's shaders see", () => {
  const code = glsl(
    "comp",
    `layout(binding = 0) buffer B { float tiny, huge, product; uint converted; };
    void main() { product = tiny * huge; converted = uint(huge); }`,
  );
  const storageBuffer = { bytes: bytesOf(Float32Array.of(2 ** -130, 2 ** 40, 0, 0)) };
  const job = { shaders: [{ code }], groups: [1, 1, 1], bindings: [{ binding: 0, descriptors: [{ storageBuffer }] }] };
  const [, , product, converted] = wordsOf(runJob(job, device).contents.get(storageBuffer));
  expect(device.ownProfile.features).toMatchObject({
    flushesDenormals: product === 0,
    roundsToNearest: true,
    saturatingConversions: converted === 0xffffffff,
  });
});
