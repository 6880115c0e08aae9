/** A job reaches only under its folder. */
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { readJobFile } from "../../src/node.js";
import { writeTree } from "../support/command.js";
import { expectFailure } from "../support/failures.js";
import { scratchFolder } from "../support/scratch.js";

function setUp(region, shader = "a.spv") {
  const root = writeTree(scratchFolder(), {
    "outside/data.bin": "data",
    "outside/state.json": "{}",
    "job-two/data.bin": "data",
    "job/a.spv": "",
    "job/b.spv": "",
  });
  const at = (path) => join(root, path);
  symlinkSync(at("outside/data.bin"), at("job/link.bin"));
  symlinkSync(at("outside/state.json"), at("job/b.spv.state.json"));
  symlinkSync(at("outside"), at("job/door"));
  symlinkSync(at("outside/new.bin"), at("job/dangling.bin"));
  symlinkSync("a.spv", at("job/inside.bin"));
  writeTree(root, { "job/job.json": { shader, groups: [1], memory: [{ address: "0x0", ...region(at) }] } });
  return { read: (allowed) => readJobFile(at("job/job.json"), allowed?.map(at)) };
}

test.each([
  ["a parent", () => ({ file: "../outside/data.bin" })],
  ["a parent, by backslashes", () => ({ file: "..\\outside\\data.bin" })],
  ["a sibling whose name starts alike", () => ({ file: "../job-two/data.bin" })],
  ["an absolute path", (at) => ({ file: at("outside/data.bin") })],
  ["a link to a file", () => ({ file: "link.bin" })],
  ["a link to a folder", () => ({ file: "door/data.bin" })],
  ["saving through a link", () => ({ zeros: 1, save: "link.bin" })],
  ["saving into a new folder behind a link", () => ({ zeros: 1, save: "door/new/out.bin" })],
])("%s is refused, until it is allowed", (_, region) => {
  const { read } = setUp(region);
  expectFailure(() => read(), 1, /leads outside the folder/);
  expect(read(["outside", "job-two"]).job.memory).toHaveLength(1);
});

const LINK = { file: "link.bin" };
const IMAGE = { slot: 0, size: [1] };

test.each([
  [{ shader: "link.bin" }],
  [{ shader: "c.code" }],
  [{ shader: "d.spv" }],
  [{ pushConstants: "link.bin" }],
  [{ constantBuffers: { 0: "link.bin" } }],
  [{ state: { constantBuffers: { 0: LINK } } }],
  [{ state: { memory: [{ address: "0x0", ...LINK }] } }],
  [{ args: [LINK] }],
  [{ images: [{ ...IMAGE, ...LINK }] }],
  [{ images: [{ ...IMAGE, save: ["a.png", "door/a.png"] }] }],
  [{ bindings: [{ binding: 0, storageBuffer: LINK }] }],
  [{ groups: undefined, draw: { count: 0, targets: [], indices: { bits: 16, ...LINK } } }],
])("no field leads out through a link: %j", (fields) => {
  const root = writeTree(scratchFolder(), {
    "outside/data.bin": "data",
    "job/a.spv": "",
    "job/c.code": "",
    "job/d.spv": "",
    "job/d.spv.state.json": { constantBuffers: { 0: LINK } },
    "job/job.json": { shader: "a.spv", groups: [1], ...fields },
  });
  for (const link of ["link.bin", "c.header"]) symlinkSync("../outside/data.bin", join(root, "job", link));
  symlinkSync("../outside", join(root, "job/door"));
  expectFailure(() => readJobFile(join(root, "job/job.json")), 1, /leads outside the folder/);
});

test("nor do a dangling link or a linked state lead out, but a link within is followed", () => {
  expectFailure(setUp(() => ({ zeros: 1, save: "dangling.bin" })).read, 1, /cannot follow it/);
  expectFailure(setUp(() => ({ zeros: 1 }), "b.spv").read, 1, /leads outside the folder/);
  expect(setUp(() => ({ file: "inside.bin" })).read().job.memory[0].bytes).toHaveLength(0);
});
