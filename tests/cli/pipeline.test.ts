import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { handleRequest } from "../../src/cli/serve/request.js";
import { compilePipeline } from "../../src/index.js";
import { buildCommand, runCommand, writeTree } from "../support/command.js";
import { bare, VERTEX } from "../support/maxwell-draws.js";
import { scratchFolder } from "../support/scratch.js";
import { bytesOf } from "../support/toolchain.js";

const command = buildCommand();
const vertex = bare(VERTEX);
const fragment = bare("IPA.CONSTANT R0, a[0x80], RZ, RZ, PT; TEX.2D.LZ R0, R0, RZ, 0x1, PT, 0x28; EXIT");
const wanted = compilePipeline({ stages: [vertex, fragment].map(({ code, state }) => ({ shader: code, state })) });
const modules = wanted.stages.map(({ spirv }) => Buffer.from(bytesOf(spirv)));
const plain = (value) => JSON.parse(JSON.stringify(value));

function compileFile(text, ...flags) {
  const files = { "in/v.bin": vertex.code, "in/v.bin.state.json": vertex.state, "in/f.bin": fragment.code };
  const cwd = writeTree(scratchFolder(), { ...files, "in/draw.json": text });
  return { cwd, ...runCommand(command, ["compile", "in/draw.json", ...flags], { cwd }) };
}

const STAGES = [{ shader: "v.bin" }, { shader: "f.bin", state: fragment.state }];

test("a pipeline file, as an editor saves it, gives a module for each stage and one reflection", () => {
  const { cwd, status } = compileFile(
    `\ufeff// A draw.\r\n${JSON.stringify({ version: 1, stages: STAGES })}`,
    "-o",
    "out",
  );
  expect(status).toBe(0);
  const read = (name) => readFileSync(join(cwd, "out", name));
  expect(readdirSync(join(cwd, "out"))).toEqual(["fragment.spv", "reflection.json", "vertex.spv"]);
  expect([read("vertex.spv"), read("fragment.spv")]).toEqual(modules);
  expect(JSON.parse(read("reflection.json"))).toEqual(plain(wanted.reflection));
});

test.each([
  [{ stages: STAGES.toReversed() }, "out", 1, /v\.bin cannot follow .*f\.bin/],
  [{ stage: STAGES }, "out", 1, /the nearest is "stages"/],
  [{ stages: [{ shader: "../../v.bin" }] }, "out", 1, /leads outside/],
  [{ stages: STAGES }, "out.spv", 2, /a file for each stage/],
])("a faulty one writes nothing: %j -o %s", (file, output, exitCode, message) => {
  const { cwd, status, stderr } = compileFile(file, "-o", output);
  expect([status, readdirSync(cwd)]).toEqual([exitCode, ["in"]]);
  expect(stderr).toMatch(message);
});

test("serve takes the stages in one request, and says whose bank it asks for", () => {
  const request = (more) => JSON.stringify({ stages: [vertex, fragment].map(({ state }) => ({ state })), ...more });
  const fields = (more) => [Buffer.from(request(more)), vertex.code, new Uint8Array(), fragment.code];
  const [, reflection, , ...codes] = handleRequest({ fields: fields() }, () => undefined).fields;
  expect([JSON.parse(reflection), codes.map((code) => Buffer.from(code))]).toEqual([plain(wanted.reflection), modules]);
  const asked = new Set();
  handleRequest({ fields: fields({ askHost: true }) }, ({ shader, bank }) => void asked.add(`${shader} ${bank}`));
  expect([...asked]).toEqual(["1 2"]);
});
