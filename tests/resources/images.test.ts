import { describe, expect, test } from "vitest";
import { compare, imageOf, LANES, RGBA8, sampled, shadow } from "../support/image-kernels.js";
import { disassembleSpirv } from "../support/toolchain.js";

describe.each([
  ["ACO", {}],
  ["LLVM", { llvm: true, waveSize: 32 }],
])("through %s, as on lavapipe", (_, aco) => {
  test("sampling in every dimension", () => {
    compare(
      [
        ["uniform sampler1D a", sampled("1d", [16, 1, 1], { levels: 3 })],
        ["uniform sampler2D b", sampled("2d", [16, 8, 1], { levels: 4, swizzle: "bg1r" })],
        ["uniform sampler3D c", sampled("3d", [4, 4, 4], { levels: 2 })],
        ["uniform sampler1DArray d", sampled("1d-array", [8, 1, 1], { layers: 3 })],
        ["uniform isampler2DArray e", sampled("2d-array", [8, 8, 1], { layers: 3 }, "R8G8B8A8_SINT", {})],
      ],
      [
        "textureLodOffset(a, p.x, p.y + 1, -3)",
        "textureLod(b, p.xy, 2 * p.z + 1)",
        "textureGradOffset(b, p.xy, p.zw / 4, p.wz / 8, ivec2(2, -1))",
        "textureGrad(c, p.xyz, p.wzy / 2, p.yxw / 2)",
        "textureLod(d, vec2(p.x, 2 * p.y + 1), 0)",
        "textureLod(e, vec3(p.xy, 2 * p.z + 1), 0)",
        "textureGatherOffset(e, vec3(p.xy, 1), ivec2(i & 3, -(i >> 3)), 2)",
        "texelFetchOffset(b, ivec2(i & 3, 0), i & 1, ivec2(1, 2))",
        "textureSize(b, 2), textureSize(e, 0).z, textureQueryLevels(c)",
      ],
      { aco },
    );
  });

  test("cubes, by direction", () => {
    const shader = compare(
      [
        ["uniform samplerCube a", sampled("cube", [8, 8, 1], { levels: 2 })],
        ["uniform samplerCubeArray b", sampled("cube-array", [4, 4, 1], { layers: 18 })],
      ],
      ["textureLod(a, p.xyz, p.w)", "textureGather(a, p.zyx, 1)", "textureLod(b, vec4(p.xyz, i % 3), 0)"],
      { aco },
    );
    expect(shader.reflection.separate_images.map(({ shape }) => shape).sort()).toEqual(["cube", "cube-array"]);
    expect(disassembleSpirv(shader.spirv)).not.toContain("OpFOrdGreaterThanEqual");
  });

  test("single texels of cubes that are only read", () => {
    compare(
      [
        ["layout(rgba8) readonly uniform imageCube a", { storageImage: imageOf("cube", RGBA8, [4, 4, 1]) }],
        [
          "layout(rgba8) readonly uniform imageCubeArray b",
          { storageImage: imageOf("cube-array", RGBA8, [4, 4, 1], { layers: 12 }) },
        ],
      ],
      ["imageLoad(a, ivec3(i & 3, i >> 3, i % 6))", "imageLoad(b, ivec3(i & 3, i >> 3, i % 12))"],
      { aco },
    );
  });

  test("cubes, with gradients", () => {
    compare([["uniform samplerCube a", sampled("cube", [8, 8, 1])]], ["textureGrad(a, p.xyz, p.wzy / 9, p.yxw / 9)"], {
      aco,
      tolerance: 0.01,
    });
  });

  test("depth comparisons", () => {
    compare(
      [
        ["uniform sampler2DShadow a", shadow("2d")],
        ["uniform sampler2DArrayShadow b", shadow("2d-array", { layers: 2 })],
        ["uniform samplerCubeShadow c", shadow("cube")],
      ],
      [
        "textureLodOffset(a, abs(p.xyz), 0, ivec2(1))",
        "textureGather(b, vec3(p.xy, i & 1), abs(p.z))",
        "textureGather(c, p.xyz, abs(p.w))",
      ],
      { aco },
    );
  });

  test("an array of textures, indexed by each lane", () => {
    const textures = [1, 2, 3].map((seed) => sampled("2d", [4, 4, 1], { seed }));
    compare([["uniform sampler2D a[3]", textures]], ["textureLod(a[nonuniformEXT(i % 3)], p.xy, 0)"], {
      aco,
      host: { bindlessCount: 8 },
    });
  });

  test.each([true, false])("storage images, where the host's robustness and formatless access are %s", (present) => {
    const features = { robustImageAccess2: present, shaderStorageImageWithoutFormat: present };
    compare(
      [
        [
          "layout(rgba8) uniform image2DArray a",
          { storageImage: imageOf("2d-array", RGBA8, [6, 4, 1], { layers: 2 }) },
        ],
        ["layout(r32i) uniform iimage3D b", { storageImage: imageOf("3d", "R32_SINT", [4, 4, 2]) }],
      ],
      [
        "imageLoad(a, ivec3(i & 7, i >> 3, 1)).rgb, imageSize(a).z",
        "p); imageStore(a, ivec3(i & 7, i >> 3, 0), p); (p",
        "imageAtomicMin(b, ivec3(i & 3, (i >> 2) & 3, i >> 4), 5 - i)",
        "imageAtomicCompSwap(b, ivec3(i & 3, (i >> 2) & 3, i >> 4), 5 - i, i)",
      ],
      { aco, host: { profile: { features } } },
    );
  });
});

describe("typed buffers convert as lavapipe's texel buffers do", () => {
  const LAYOUTS = {
    R8_SNORM: "r8_snorm",
    R8G8_UINT: "rg8ui",
    R8G8B8A8_UNORM: "rgba8",
    R16_SINT: "r16i",
    R16G16_SFLOAT: "rg16f",
    R16G16B16A16_SNORM: "rgba16_snorm",
    R32G32_SFLOAT: "rg32f",
    A2B10G10R10_UNORM_PACK32: "rgb10_a2",
    B10G11R11_UFLOAT_PACK32: "r11f_g11f_b10f",
  };
  const prefix = (format) => (format.includes("UINT") ? "u" : format.includes("SINT") ? "i" : "");
  const formats = Object.keys(LAYOUTS);

  test("loads", () => {
    const resources = formats.map((format, n) => [
      `uniform ${prefix(format)}samplerBuffer t${n}`,
      { image: imageOf("buffer", format, [LANES, 1, 1]) },
    ]);
    compare(
      resources,
      formats.map((_, n) => `texelFetch(t${n}, i)`),
    );
  });

  test("stores", () => {
    const resources = formats.map((format, n) => [
      `layout(${LAYOUTS[format]}) uniform ${prefix(format)}imageBuffer t${n}`,
      { storageImage: imageOf("buffer", format, [LANES - 4, 1, 1]) },
    ]);
    const value = (format) =>
      prefix(format) ? `${prefix(format)}vec4(abs(p) * 200)` : "round(p * 20) / 16 + 1.0 / 64";
    compare(
      resources,
      formats.map((format, n) => `p); imageStore(t${n}, i, ${value(format)}); (p`),
    );
  });
});
