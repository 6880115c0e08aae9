/** GLSL runs on lavapipe as SPIR-V and in the interpreter as IR, and both must leave the same words. */
import { afterAll, describe, expect, test } from "vitest";
import { verifyModule } from "../../src/analysis/verify.js";
import { readSpirv } from "../../src/guests/spirv/read.js";
import { openInterpreter } from "../../src/runtime/interpreter-device.js";
import { openVulkan } from "../../src/runtime/vulkan/device.js";
import { Random } from "../../tools/corpus/random.js";
import { featuresOfSeed, randomProgram } from "../../tools/corpus/random-glsl/program.js";
import { bytesOf, compileGlsl, floatsOf, wordsOf } from "../support/toolchain.js";

const lavapipe = openVulkan();
const { subgroupSize } = lavapipe.profile;
afterAll(() => lavapipe.destroy());

/** The last buffer after the run, from each device. `more` gives further descriptors and settings for a device. */
function runOnBoth(source, buffers, more = () => ({})) {
  const spirv = compileGlsl(source, "comp", { target: "vulkan1.2" });
  const module = readSpirv(bytesOf(spirv));
  verifyModule(module);
  return [openInterpreter({ subgroupSize }), lavapipe].map((device) => {
    const made = buffers.map((contents) => device.createBuffer(bytesOf(contents)));
    const { descriptors = [], groups = [1, 1, 1], pushConstants, specialization } = more(device, made);
    const all = [...made.map((buffer) => ({ kind: "storage-buffer", buffer })), ...descriptors];
    const bindings = all.map((descriptor, binding) => ({ set: 0, binding, descriptors: [descriptor] }));
    const shader = { stage: "compute", spirv, module, specialization };
    device.prepareDispatch({ shader, groups, bindings, pushConstants }).run();
    return made.at(-1).read();
  });
}

function expectSameWords([interpreted, native]) {
  expect(wordsOf(interpreted)).toEqual(wordsOf(native));
  expect(new Set(wordsOf(native)).size).toBeGreaterThan(4);
}

function expectCloseFloats([interpreted, native], tolerance) {
  const wanted = floatsOf(native);
  const isFar = (value, index) => !(Math.abs(value - wanted[index]) <= tolerance * Math.max(1, Math.abs(value)));
  expect([...floatsOf(interpreted)].flatMap((value, i) => (isFar(value, i) ? [[i, value, wanted[i]]] : []))).toEqual(
    [],
  );
  expect(new Set(wanted).size).toBeGreaterThan(4);
}

const EXTENSIONS = ["ballot", "vote", "arithmetic", "shuffle", "shuffle_relative", "quad"]
  .map((name) => `KHR_shader_subgroup_${name}`)
  .concat("EXT_buffer_reference", "EXT_buffer_reference_uvec2", "EXT_shader_explicit_arithmetic_types");

/** A shader of 32 invocations, in which `put` appends a value to the invocation's 64 results. */
const shader = (type, declarations, body) => `#version 460
  ${EXTENSIONS.map((name) => `#extension GL_${name} : require`).join("\n")}
  layout(local_size_x = 16, local_size_y = 2) in;
  layout(binding = 0) buffer In { ${type} inputs[]; };
  layout(binding = 1) buffer Out { ${type} results[]; };
  uint next = 0;
  void put(${type} value) { results[64 * gl_LocalInvocationIndex + next++] = value; }
  void put(${type === "uint" ? "uvec4" : "vec4"} v) { put(v.x); put(v.y); put(v.z); put(v.w); }
  ${declarations}
  void main() { uint i = gl_LocalInvocationIndex; ${type} x = inputs[i], y = inputs[i + 32]; ${body} }`;

const words = () => [new Random(1).words(256), new Uint32Array(32 * 64)];
const fractions = () => [new Random(2).fractions(256), new Float32Array(32 * 64)];

test.each([0, 1, 2, 3, 4, 5, 6, 7])("random program %i", (seed) => {
  const { source, buffers, groups } = randomProgram(seed, featuresOfSeed(seed));
  expectSameWords(runOnBoth(source, Object.values(buffers), () => ({ groups })));
});

test("subgroup operations see the invocations that reconverge", () => {
  const body = `
    if ((x & 3) != 0) { put(subgroupAdd(y)); put(subgroupExclusiveXor(y)); put(uint(subgroupElect())); }
    else put(subgroupBroadcastFirst(y));
    put(subgroupBallot((y & 1) != 0));
    for (uint turn = 0; turn < (x & 7); turn++) {
      if (((y >> turn) & 3) == 0) continue;
      put(subgroupBallotExclusiveBitCount(subgroupBallot(true)) + subgroupInclusiveMin(x));
      if (((y >> turn) & 15) == 5) break;
    }
    switch (x >> 30) { case 0: put(subgroupMax(y)); break; case 2: put(uint(subgroupMin(int(y)))); break; }
    put(uvec4(subgroupShuffle(x, y % gl_SubgroupSize), subgroupShuffleXor(x, 3), subgroupQuadSwapVertical(x), subgroupQuadBroadcast(x, 1)));
    put(uvec4(subgroupAny(x < y), subgroupAll(x > 9), subgroupAllEqual(i >> 3), subgroupBallotFindMSB(subgroupBallot(true))));
    put(gl_SubgroupLtMask.x + gl_SubgroupID + gl_NumSubgroups + gl_LocalInvocationID.y);`;
  expectSameWords(runOnBoth(shader("uint", "", body), words()));
});

test("barriers in calls, shared atomics, layouts, device addresses and specialisation constants", () => {
  const declarations = `
    layout(constant_id = 1) const int COUNT = 2;
    const int TWICE = 2 * COUNT;
    shared uint posted[32], total, highest;
    struct Odd { uint16_t small; uvec3 three; mat2x3 m; uint64_t wide; };
    layout(buffer_reference, std140, row_major) buffer Odds { Odd at[2]; };
    layout(push_constant) uniform Push { Odds odds; };
    uint swap(uint value, uint with) { posted[gl_LocalInvocationIndex] = value; barrier(); value = posted[with]; barrier(); return value; }`;
  const body = `
    if (i == 0) { total = 0; highest = 0; }
    put(swap(swap(x, 31 - i), y & 31));
    atomicAdd(total, x); atomicMax(highest, y); barrier();
    put(uvec4(total, highest, inputs.length(), atomicCompSwap(results[64 * i + 63], i & 1, 7)));
    Odd odd = odds.at[i & 1];
    put(uvec4(odd.small, odd.three.z, floatBitsToUint(odds.at[1].m[1][i % 3]), uint(odd.wide >> 20)));
    put(Odds(uvec2(odds) + uvec2(16, 0)).at[0].three.x);
    uint list[TWICE];
    for (int k = 0; k < TWICE; k++) list[k] = x * k;
    put(list[y % TWICE]);`;
  const settings = (_, [{ address }]) => ({
    pushConstants: bytesOf(BigUint64Array.of(address)),
    specialization: new Map([[1, 5]]),
  });
  expectSameWords(runOnBoth(shader("uint", declarations, body), words(), settings));
});

test("packing, and integer results in two parts", () => {
  const body = `uvec4 two; int exponent; float whole;
    put(uaddCarry(x, y, two.x)); put(usubBorrow(x, y, two.y)); umulExtended(x, y, two.z, two.w); put(two);
    ivec2 product; imulExtended(int(x), int(y), product.x, product.y); put(uvec4(product.xyxy));
    put(uvec4(packUnorm4x8(unpackUnorm4x8(x).wzyx), packSnorm4x8(unpackSnorm4x8(x) * 3), 0, 0));
    put(uvec4(packUnorm2x16(unpackUnorm2x16(x).yx), packSnorm2x16(unpackSnorm2x16(y).yx), 0, 0));
    put(floatBitsToUint(frexp(float(x >> 9), exponent))); put(uint(exponent));
    put(uvec4(unpackDouble2x32(packDouble2x32(uvec2(x, y >> 2)) * 2), bitfieldExtract(uvec2(x, y), 3, 9)));`;
  expectSameWords(runOnBoth(shader("uint", "", body), words()));
});

test("vectors and matrices", () => {
  const body = `
    vec3 a = vec3(x, y, inputs[i + 64]), b = vec3(inputs[i + 96], -x, 0.5), n = normalize(b);
    mat3 m = outerProduct(a, b) + mat3(2); mat2x3 tall = mat2x3(a, b);
    put(vec4(dot(a, b), length(a), distance(x, y), determinant(m)));
    put(vec4(cross(a, b), normalize(x))); put(vec4(reflect(a, n), 0)); put(vec4(refract(normalize(a), n, 0.7), 0));
    put(vec4(faceforward(a, b, n.zxy), 0)); put(vec4(inverse(m) * a, 0)); put(vec4(a * tall, (m * tall)[1].yz));
    put(vec4(transpose(tall * y)[2], (a * x).xy));`;
  expectCloseFloats(runOnBoth(shader("float", "", body), fractions()), 1e-5);
});

describe("images", () => {
  const LINEAR = { magFilter: "linear", minFilter: "linear", mipFilter: "linear" };
  const texture = (description, sampler) => (device) => {
    const image = device.createImage({ format: "R32G32B32A32_SFLOAT", ...description });
    image.write(bytesOf(new Random(3).fractions(image.read().length / 4)));
    return { descriptors: [{ kind: "combined-image-sampler", image, sampler }] };
  };

  test.each(["repeat", "mirrored-repeat", "clamp-to-edge", "clamp-to-border"])("an array, with %s", (wrap) => {
    const body = `vec3 at = vec3(4 * x - 2, 3 * y - 1, i % 4);
      put(textureLod(image, at, 0)); put(textureLod(image, at, 1.5)); put(textureLodOffset(image, at, 1, ivec2(1, -2)));
      put(textureGrad(image, at, vec2(0.25, 0), vec2(0, 0.125))); put(textureGather(image, at, 2));
      put(textureGatherOffsets(image, at, ivec2[](ivec2(1, 0), ivec2(-2, 1), ivec2(3, -1), ivec2(0, 2)), 1));
      put(texelFetch(image, ivec3(i & 3, i & 1, 2), 1)); put(vec4(textureSize(image, 1), textureQueryLevels(image)));`;
    const source = shader("float", "layout(binding = 2) uniform sampler2DArray image;", body);
    const description = { dimension: "2d-array", size: [8, 4, 1], layers: 3, levels: 3, swizzle: "gr1a" };
    const sampler = { ...LINEAR, wrap: [wrap, wrap, wrap], border: "opaque-white" };
    expectCloseFloats(runOnBoth(source, fractions(), texture(description, sampler)), 1e-3);
  });

  test.each([
    ["samplerCube", "vec3(x - 0.5, y - 0.5, inputs[i + 64] - 0.5)", { dimension: "cube", size: [16, 16, 1] }, LINEAR],
    ["sampler3D", "vec3(x, y, x * y)", { dimension: "3d", size: [4, 3, 5], format: "R16G16_UNORM" }, LINEAR],
    ["sampler1D", "9 * x", { dimension: "1d", size: [8, 1, 1] }, { unnormalized: true }],
    [
      "sampler2DShadow",
      "vec3(x, y, 0.5)",
      { dimension: "2d", size: [4, 4, 1], format: "D32_SFLOAT" },
      { ...LINEAR, compare: "less" },
    ],
  ])("a %s", (type, at, description, sampler) => {
    const source = shader("float", `layout(binding = 2) uniform ${type} image;`, `put(textureLod(image, ${at}, 0));`);
    expectCloseFloats(runOnBoth(source, fractions(), texture(description, sampler)), 1e-2);
  });

  test("stores and atomics", () => {
    const body = `ivec2 at = ivec2(gl_LocalInvocationID);
      imageStore(image, at, ivec4(x)); memoryBarrierImage(); barrier();
      imageAtomicMin(image, at ^ 1, int(y)); memoryBarrierImage(); barrier();
      put(uvec4(imageLoad(image, at).x, imageLoad(image, at + 20).x, imageSize(image)));`;
    const source = shader("uint", "layout(binding = 2, r32i) coherent uniform iimage2D image;", body);
    const storage = (device) => ({
      descriptors: [
        { kind: "storage-image", image: device.createImage({ dimension: "2d", format: "R32_SINT", size: [16, 2, 1] }) },
      ],
    });
    expectSameWords(runOnBoth(source, words(), storage));
  });
});
