/** A guest from outside src/ needs no change to the core. */
import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { runOnWebGpu } from "../../playground/src/webgpu/run-job.js";
import { parseState } from "../../src/driver/state-file.js";
import { registerGuest } from "../../src/guests/index.js";
import { wordsOf } from "../../src/support/bytes.js";
import { dawn } from "../../tools/conformance/run/dawn.js";
import { lavapipe } from "../../tools/conformance/run/devices.js";
import { runOnce } from "../../tools/conformance/run/launch.js";
import { recompiledJob } from "../../tools/conformance/run/recompiled.js";
import { TOY } from "./toy.js";

registerGuest(TOY);

/** do { r = 3 * (r + 1) } while (r < 20); store r */
const FILE = Uint8Array.of(...Buffer.from("TOY!"), 0, 1, 1, 3, 2, 20, 3, 0);
const RESULTS = [39, 21, 30, 39];

test.each([
  ["SPIR-V", async (job) => runOnce(recompiledJob(lavapipe(), job))(job.memory[0])],
  ["WGSL", async (job) => (await runOnWebGpu(await dawn(), job)).contents.get(job.memory[0])],
])("it runs as %s", async (_, run) => {
  const memory = [{ address: 0x1000, bytes: new Uint8Array(16) }];
  const bytes = await run({ shaders: [{ code: FILE, state: { output: 0x1000 } }], groups: [1, 1, 1], memory });
  expect([...wordsOf(bytes)]).toEqual(RESULTS);
});

test("docs/contributing.md shows it", () => {
  const source = readFileSync("tests/guests/toy.ts", "utf8");
  expect(readFileSync("docs/contributing.md", "utf8")).toContain(source.slice(source.indexOf("/**")));
});

test("its fields are checked in a state file", () => {
  expect(parseState({ isa: "toy", output: 16 })).toEqual({ isa: "toy", output: 16 });
  expect(() => parseState({ output: "far" })).toThrow(/"output" in the state must be/);
});
