/** The kit's Vulkan helpers and the example emulator, on lavapipe under the validation layer. */
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { lavapipe } from "../../tools/conformance/run/devices.js";
import { runOnce } from "../../tools/conformance/run/launch.js";
import { drawOriginal, originalDispatch } from "../../tools/conformance/run/original.js";
import { attempt } from "../../tools/corpus/programs.js";
import { filledPicture, toByte } from "../../tools/corpus/scenes/scene.js";
import { buildOnKit } from "../../tools/kit/driver.js";
import { CLOTH_SIZE, EXAMPLE, games, MESH_BYTES, SHEETS, sourceOf, VERTICES } from "../../tools/kit/games.js";
import { TABLES_FILE, vulkanTables } from "../../tools/kit/vulkan-tables.js";
import { buildCommand } from "../support/command.js";
import { scratchFolder } from "../support/scratch.js";
import { bytesOf } from "../support/toolchain.js";

const command = buildCommand();

/** The layer prints its messages among the program's. */
function validated(program, args = []) {
  const { status, stdout, stderr } = attempt(program, args, {
    env: { VK_INSTANCE_LAYERS: "VK_LAYER_KHRONOS_validation" },
  });
  expect([status, stderr]).toEqual([0, ""]);
  return stdout.toString();
}

test("the tables and the games are what `npm run generate kit` makes", () => {
  expect(readFileSync(TABLES_FILE, "utf8")).toBe(vulkanTables());
  for (const [name, bytes] of Object.entries(games()))
    expect(readFileSync(join(EXAMPLE, name)).equals(bytes)).toBe(true);
});

test("the helpers give the profile that the command does, and valid images, views and samplers", () => {
  const printed = validated(buildOnKit("tools/kit/vulkan.cpp", ["clang++-19", "-lvulkan"]));
  const [profile, lesser] = printed.split("\n", 2).map((line) => JSON.parse(line));
  const { subgroupStages, ...expected } = lavapipe().ownProfile;
  expect({ ...profile, subgroupStages: new Set(profile.subgroupStages) }).toEqual({
    ...expected,
    subgroupStages: new Set(subgroupStages),
  });
  const lost = Object.keys(profile.features).filter((name) => profile.features[name] !== lesser.features[name]);
  expect(lost).toEqual(expect.arrayContaining(["shaderInt64", "nullDescriptor", "roundsToNearest"]));
  expect(printed.match(/no such border/g)).toHaveLength(2);
  expect(new Set(printed.match(/VUID-[\w-]+|UNASSIGNED-[\w-]+/g))).toEqual(
    new Set(["VUID-VkSamplerCreateInfo-maxLod-01973"]),
  );
});

/** The frame from the shaders' own SPIR-V, with every texture in eight bits a channel. */
function nativePicture() {
  const inputs = { groups: [VERTICES / 64, 1, 1], buffers: { 0: new Uint8Array(MESH_BYTES) } };
  const mesh = runOnce(originalDispatch(lavapipe(), sourceOf("comp"), inputs))[0];
  const paint = (target, { object, cloth }) =>
    drawOriginal({
      program: { vertex: sourceOf("vert"), fragment: sourceOf("frag") },
      buffer: ({ binding }) => bytesOf(binding === 0 ? mesh : object),
      texture: () => ({
        description: { dimension: "2d", format: "R8G8B8A8_UNORM", size: [CLOTH_SIZE, CLOTH_SIZE, 1] },
        texels: Uint8Array.from(cloth, (value) => 17 * value),
        sampler: { magFilter: "linear", minFilter: "linear" },
      }),
      attributes: new Map(),
      draw: { count: VERTICES },
      target,
    });
  const { pixels } = SHEETS.reduce(paint, filledPicture(256, 256, [0, 0, 0, 0]));
  return [...pixels].filter((_, index) => index % 4 < 3).map(toByte);
}

test.each(Object.keys(games()))("the emulator draws %s as its source does, and at once the second time", (game) => {
  const source = "examples/emulator/emulator.cpp";
  expect(readFileSync(source, "utf8").trimEnd().split("\n").length).toBeLessThanOrEqual(400);
  const emulator = buildOnKit(source, ["g++", "-Wno-missing-field-initializers", "-lvulkan"]);
  const folder = scratchFolder();
  const expected = nativePicture();
  expect(new Set(expected).size).toBeGreaterThan(200);
  const play = () => {
    const picture = join(folder, "frame.ppm");
    const said = validated(emulator, [
      join(EXAMPLE, game),
      picture,
      join(folder, "shaders"),
      process.execPath,
      command,
      "serve",
      "--jobs",
      "1",
    ]);
    const pixels = readFileSync(picture).subarray(-expected.length);
    expect(expected.filter((value, index) => Math.abs(value - pixels[index]) > 2)).toEqual([]);
    return said;
  };
  expect(play()).toMatch(/^frame (?!1 )\d+ is whole, with 3 variants after 3 compiles\n$/);
  expect(play()).toBe("frame 1 is whole, with 3 variants after 0 compiles\n");
});
