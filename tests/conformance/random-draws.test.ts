import { expect, test } from "vitest";
import { compile } from "../../src/api/compile.js";
import { acoDrawJob } from "../../tools/corpus/aco/draw.js";
import { nakDrawJob } from "../../tools/corpus/nak/bind.js";
import { randomScene } from "../../tools/corpus/scenes/random-scene.js";
import { expectCasePasses } from "../support/conformance.js";

test.each(["1", "19"])("random scene %s draws as its original does", (seed) => expectCasePasses("random-draws", seed));

test.each([
  ["LLVM's nested", () => acoDrawJob(randomScene(19), { llvm: true })],
  ["NAK's", () => nakDrawJob(randomScene(0))],
])("%s waterfall loops leave no subgroup operation", (_, job) => {
  const { code, state } = job().shaders[1];
  const { stats, reflection } = compile(code, { state });
  expect(reflection.separate_images.some(({ array }) => array)).toBe(true);
  expect(stats.waveMode).toBe("lane");
});
