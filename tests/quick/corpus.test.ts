/** Real compilers' code for our own shaders, from `npm run generate quick-corpus`. */
import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, test } from "vitest";
import { readSpirv } from "../../src/guests/spirv/read.js";
import { compile, compileToWgsl, decompile } from "../../src/index.js";
import { readJobFile } from "../../src/node.js";
import { openInterpreter } from "../../src/runtime/interpreter-device.js";
import { runJob } from "../../src/runtime/job/run.js";
import { bytesOf } from "../../src/support/bytes.js";

const CORPUS = join(import.meta.dirname, "corpus");
const named = (suffix) =>
  readdirSync(CORPUS, { recursive: true })
    .filter((name) => name.endsWith(suffix))
    .sort();
const words = (bytes) => [...new Uint32Array(Uint8Array.from(bytes).buffer)];

/** Runs the SPIR-V that was emitted, read back, in place of the IR that it was emitted from. */
function spirvInterpreter(settings) {
  const device = openInterpreter(settings);
  const prepareDispatch = ({ shader, ...rest }) =>
    device.prepareDispatch({ ...rest, shader: { ...shader, module: readSpirv(bytesOf(shader.spirv)) } });
  return { ...device, prepareDispatch };
}

/** Nothing in Node runs WGSL or draws, so this shows only that no target refuses the shader or breaks the IR. */
function expectEveryTarget(code, state) {
  const stage = state?.stage ?? "compute";
  const options = { state, verifyEach: true };
  const { spirv, reflection } = compile(code, options);
  expect(readSpirv(bytesOf(spirv)).entryPoints).toHaveLength(1);
  const wgsl = () => compileToWgsl(code, options).wgsl;
  // WebGPU has no arrays of images.
  if (reflection.separate_images.some(({ array }) => array)) expect(wgsl).toThrow("bindless");
  else expect(wgsl()).toContain(`@${stage}`);
  expect(decompile(code, options)).toMatch(/\(\) \{\n/);
}

describe.each(named(".job.json"))("%s", (name) => {
  const path = join(CORPUS, name);

  test.each([
    ["8 lanes", { subgroupSize: 8, reversed: true }, {}],
    ["64 lanes", { subgroupSize: 64 }, {}],
    ["32 lanes, structured by goto elimination", { subgroupSize: 32 }, { structurizer: "goto" }],
  ])("computes what its source does on %s", (_, host, options) => {
    const { job, outputs } = readJobFile(path);
    const [[, saved]] = outputs(runJob(job, spirvInterpreter(host), options).contents);
    expect(words(saved)).toEqual(words(readFileSync(join(dirname(path), "expected.bin"))));
  });

  test("compiles to every target", () => {
    const [{ code, state }] = readJobFile(path).job.shaders;
    expectEveryTarget(code, state);
  });
});

test.each(named(".state.json"))("the shader of %s compiles to every target", (name) => {
  const path = join(CORPUS, name);
  expectEveryTarget(readFileSync(path.replace(/\.state\.json$/, "")), JSON.parse(readFileSync(path, "utf8")));
});
