/** Runs the commands and the code of docs/guide.md. */
import { existsSync, mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { join, resolve } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { GuestMemory } from "../../src/formats/memory.js";
import { imageBytes } from "../../src/jobs/image-layout.js";
import { openVulkan } from "../../src/runtime/vulkan/device.js";
import { runOnce } from "../../tools/conformance/run/launch.js";
import { originalDraw, spirvDrawJob } from "../../tools/conformance/run/original.js";
import { acoDrawJob } from "../../tools/corpus/aco/draw.js";
import { execute } from "../../tools/corpus/programs.js";
import { sceneNamed } from "../../tools/corpus/scenes/catalogue.js";
import { agreement, targetImage } from "../../tools/corpus/scenes/scene.js";
import { buildCommand, writeTree } from "../support/command.js";
import { scratchFolder } from "../support/scratch.js";
import { floatsOf, validateSpirv, wordsOf } from "../support/toolchain.js";

const command = buildCommand();
const guide = readFileSync("docs/guide.md", "utf8");
const blocks = (language) =>
  [...guide.matchAll(new RegExp(`\`\`\`${language}\n(.*?)\`\`\``, "gs"))].map(([, code]) => code).join("\n");

const scene = sceneNamed("gl-transitions/Swirl");
const job = acoDrawJob(scene);

test("its commands run", () => {
  const [vertex, fragment] = job.shaders;
  const cwd = writeTree(scratchFolder(), {
    "dumps/exec_vs_2000.bin": vertex.code,
    "dumps/exec_ps_1000.bin": fragment.code,
  });
  mkdirSync(join(cwd, "bin"));
  symlinkSync(command, join(cwd, "bin/wavelift"));
  const said = execute("sh", ["-e", "-c", blocks("sh")], {
    cwd,
    env: { PATH: `${join(cwd, "bin")}:${process.env.PATH}` },
  });
  expect(said.toString()).toMatch(/stage: fragment.*image_sample.*void main/s);
  expect(existsSync(join(cwd, "report.html"))).toBe(true);
  validateSpirv(wordsOf(readFileSync(join(cwd, "pixel.spv"))));
});

test("its C++ is the example emulator's", () => {
  const source = readFileSync("examples/emulator/emulator.cpp", "utf8");
  expect(blocks("cpp")).toMatch(/cache_\.find/);
  expect(
    blocks("cpp")
      .split("\n")
      .filter((line) => !source.includes(line)),
  ).toEqual([]);
});

/** An emulator's renderer at its simplest: it uploads whatever it is asked to bind. */
function rendererOn(device, memory) {
  const draw = { bindings: [], pushConstants: new Uint8Array(128) };
  const bind = ({ set, binding }, descriptors) => draw.bindings.push({ set, binding, descriptors });
  const bindBytes = (slot, kind, bytes) => bind(slot, [{ kind, buffer: device.createBuffer(bytes) }]);
  const upload = ({ shape, format, size, levels, swizzle, address }) => {
    const description = { dimension: shape, format, size, levels, swizzle };
    return device.createImage(description, memory.read(address, imageBytes(description)));
  };
  return {
    draw,
    profile: device.profile,
    usePipeline(stages) {
      draw.shaders = stages.map(({ spirv, reflection }) => ({ stage: reflection.stage, spirv }));
    },
    bindBytes,
    bindMemory(slot, kind, address, size) {
      const region = memory.regionAt(address);
      bindBytes(slot, kind, region.bytes.subarray(address - region.address).subarray(0, size));
    },
    bindImages: (slot, kind, images) =>
      bind(
        slot,
        images.map(({ decoded }) => ({ kind, image: upload(decoded) })),
      ),
    bindSamplers: (slot, samplers) =>
      bind(
        slot,
        samplers.map(({ decoded }) => ({ kind: "sampler", sampler: decoded })),
      ),
    push: (offset, bytes) => draw.pushConstants.set(bytes, offset),
  };
}

test("its code type-checks, and binds a draw that gives the original shaders' picture", async () => {
  const source = blocks("ts").replace('"wavelift"', JSON.stringify(resolve("src/index.js")));
  const settings = {
    extends: resolve("tsconfig.json"),
    compilerOptions: { rootDir: "/", typeRoots: [resolve("node_modules/@types")] },
    include: ["guide.mts"],
  };
  const folder = writeTree(scratchFolder(), { "guide.mts": source, "tsconfig.json": settings });
  execute("npx", ["tsc", "--noEmit", "-p", folder]);
  const { ShaderCache, bindDraw } = await import(join(folder, "guide.mts"));

  const device = openVulkan();
  onTestFinished(() => device.destroy());
  const memory = new GuestMemory(job.memory);
  const shaders = job.shaders.map(({ code, state }) => ({
    key: state.stage,
    code,
    state: { ...state, readMemory: memory.read },
  }));
  const cache = new ShaderCache();
  const [first, second] = [rendererOn(device, memory), rendererOn(device, memory)];
  bindDraw(first, cache, ...shaders);
  bindDraw(second, cache, ...shaders);
  expect(second.draw.shaders[1].spirv).toBe(first.draw.shaders[1].spirv);

  const target = targetImage(scene.target);
  const image = device.createImage(target, target.bytes);
  device.prepareDraw({ ...scene.draw, ...second.draw, colors: [{ image }] }).run();
  const original = runOnce(originalDraw(device, spirvDrawJob(scene)));
  expect(agreement({ ...scene.target, pixels: floatsOf(image.read()) }, original)).toBeGreaterThan(0.99);
  expect(agreement(scene.target, original)).toBeLessThan(0.5);
});
