import { expect, test } from "vitest";
import { compileTwice } from "../../tools/conformance/run/same-bytes.js";
import { programDumps, sceneDumps } from "../../tools/conformance/suites/determinism.js";
import { sceneNames } from "../../tools/corpus/scenes/catalogue.js";
import { buildCommand } from "../support/command.js";

const command = buildCommand();

test.each(["spirv", "wgsl"])("%s and its reflection depend neither on order nor on threads", (target) => {
  const dumps = [...programDumps(3), ...sceneDumps(sceneNames()[0])];
  const pairs = compileTwice(command, dumps, target);
  expect(pairs.map(([first]) => Object.keys(first).length)).toEqual(dumps.map(() => 2));
  expect(pairs.map(([, second]) => second)).toEqual(pairs.map(([first]) => first));
});
