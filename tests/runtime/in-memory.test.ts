import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { afterAll, expect, test } from "vitest";
import { openRunner } from "../../src/node.js";
import { writeTree } from "../support/command.js";
import { expectFailure } from "../support/failures.js";
import { scratchFolder } from "../support/scratch.js";
import { bytesOf, compileGlsl, compileOpenCl, wordsOf } from "../support/toolchain.js";

const runner = openRunner({ on: "interpreter" });
afterAll(() => runner.close());

const words = (...values) => bytesOf(Uint32Array.from(values));
const kernel = () =>
  compileOpenCl("kernel void k(global int *to, global int *from, int bias) { to[0] = 5; to[1] = from[0] + bias; }")
    .bytes;
const ONE = { groups: [1], workgroupSize: [1] };

test.each([
  ["alone", (bytes) => bytes],
  ["as bytes", (bytes) => ({ bytes })],
  ["as a file", (file) => ({ file })],
  ["as words", (bytes) => ({ words: wordsOf(bytes) })],
])("a buffer may be given %s, is found by its own object, and is left as it was", (_, give) => {
  const before = words(0, 0);
  const args = [give(before), give(words(20)), { words: [300] }];
  const { contents } = runner.run({ shader: kernel(), ...ONE, args });
  expect([contents.get(args[0]), before]).toEqual([words(5, 320), words(0, 0)]);
});

test("an object that is listed twice is one buffer", () => {
  const both = { zeros: 8 };
  const { contents } = runner.run({ shaders: [{ code: kernel() }], ...ONE, args: [both, both, words(300)] });
  expect(contents.get(both)).toEqual(words(5, 305));
});

test("a pointer may be an address in memory that is given by number", () => {
  const region = { address: 0x5000, bytes: words(0, 0) };
  const args = [{ hex: words(0x5000, 0) }, { words: [20] }, words(300)];
  expect(runner.run({ shader: kernel(), ...ONE, memory: [region], args }).contents.get(region)).toEqual(words(5, 320));
});

test("a storage buffer and push constants may be bare bytes", () => {
  const spirv = compileGlsl(`#version 450
    layout(binding = 0) buffer B { uint word; }; layout(push_constant) uniform P { uint bias; };
    void main() { word += bias; }`);
  const storageBuffer = words(1);
  const job = {
    shader: bytesOf(spirv),
    groups: [1],
    bindings: [{ binding: 0, storageBuffer }],
    pushConstants: words(20),
  };
  expect(runner.run(job).contents.get(storageBuffer)).toEqual(words(21));
});

test("paths start from the folder, with the state beside the shader, and stay under it", () => {
  const job = { shader: "collatz.txt", threads: [2], memory: [{ address: "0x800000010000", words: [6, 27] }] };
  const folder = "examples/collatz";
  expect(runner.run(job, { folder }).contents.get(job.memory[0])).toEqual(words(8, 111));
  expectFailure(() => runner.run({ ...job, shader: "../../README.md" }, { folder }), 1, /leads outside the folder/);
});

test.each([
  [{ bytes: [1, 2] }, /"bytes" in the job must be a Uint8Array/],
  [{ bytes: words(1), zeros: 4 }, /with no "zeros" beside it/],
  [{ bytes: words(1), words: [1] }, /"args\[0\]" in the job needs exactly one of/],
  [{ words: words(1) }, /"args\[0\].words" in the job must be a list/],
])("ambiguous bytes %# are refused", (argument, message) => {
  expectFailure(() => runner.run({ shader: kernel(), ...ONE, args: [argument] }), 1, message);
});

test("the type Job takes the manual's jobs and a loaded one, and no misspelt field", () => {
  const examples = [...readFileSync("docs/jobs.md", "utf8").matchAll(/```json\n(.*?)```/gs)].map(([, json]) => json);
  const program = `
    import { type Job, readJobFile } from ${JSON.stringify(resolve("src/node.js"))};
    const bytes = new Uint8Array();
    export const jobs: Job[] = [
      ${examples.join(",")},
      readJobFile("").job,
      { shader: bytes, args: [bytes, { bytes }, { image: { file: bytes } }], constantBuffers: { 0: bytes } },
      { shader: bytes, state: { codeAddress: "0x100", userData: ["0x1"], memory: [{ address: "0x0", zeros: 4 }] } },
      // @ts-expect-error
      { shader: bytes, args: [{ zeroes: 4 }] },
      // @ts-expect-error
      { shader: bytes, draw: { count: 3, targets: [], cull: "all" } },
    ];`;
  const compilerOptions = { noEmit: true, rootDir: "/", typeRoots: [resolve("node_modules/@types")] };
  const config = { extends: resolve("tsconfig.json"), compilerOptions, include: ["main.mts"] };
  const folder = writeTree(scratchFolder(), { "main.mts": program, "tsconfig.json": config });
  const tsc = ["node_modules/typescript/bin/tsc", "-p", join(folder, "tsconfig.json")];
  expect(spawnSync(process.execPath, tsc, { encoding: "utf8" })).toMatchObject({ status: 0, stdout: "" });
});
