/** A modder's round, by the command alone. */
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { encodeFrame, FrameReader, FrameType } from "../../src/cli/serve/frames.js";
import { nvnPack } from "../../tools/corpus/switch-files.js";
import { fragmentShader, vertexShader } from "../../tools/corpus/switch-samples.js";
import { buildCommand, readTree, runCommand, writeTree } from "../support/command.js";
import { bundleFolder } from "../support/scratch.js";
import { floatsOf } from "../support/toolchain.js";

const command = buildCommand();
const attribute = (location, floats) => ({ location, format: "R32G32B32A32_SFLOAT", floats });
const folder = writeTree(bundleFolder(), {
  "game/water.bin": nvnPack(vertexShader(), fragmentShader(0.25)),
  "game/lava.bin": nvnPack(vertexShader(), fragmentShader(0.5)),
  "mods/notes.txt": "",
  "job.json": {
    shaders: ["vertex", "fragment"].map((entry) => ({ shader: "game/water.bin", entry })),
    draw: {
      count: 3,
      attributes: [
        attribute(0, [-1, -1, 0, 1, 3, -1, 0, 1, -1, 3, 0, 1]),
        attribute(1, Array(3).fill([1, 0.5, 0, 1]).flat()),
      ],
      targets: [{ size: [1, 1], format: "R32G32B32A32_SFLOAT", save: "pixel.bin" }],
    },
  },
});
const wavelift = (line, input) => runCommand(command, line.split(" "), { cwd: folder, input });
const read = (path, encoding) => readFileSync(join(folder, path), encoding);

/** As the text's own second line says. Gives the file's path. */
function build(glsl, stem) {
  const [, hash, ...flags] = /Shader (\w+): glslangValidator (\S+) (\S+) (\S+) (\S+) (\S+)/.exec(glsl);
  writeTree(folder, { [`${stem}.glsl`]: glsl });
  execFileSync("glslangValidator", [...flags, `${stem}.glsl`, "-o", `${stem}-${hash}.spv`], { cwd: folder });
  return `${stem}-${hash}.spv`;
}

let edit = "";

test("open a pack, decompile, change a colour, compile, compare, replace and draw", () => {
  const { stdout: glsl } = wavelift("decompile game/water.bin --entry fragment");
  const compare = (file, flags = "") => wavelift(`compare game/water.bin ${file} --entry fragment${flags}`);
  expect(compare(build(glsl, "same"))).toMatchObject({ status: 0, stderr: expect.stringMatching(/agree on all/) });

  edit = build(glsl.replace("* 0.25", "* 0.75"), "mods/Redder");
  const { status, stdout } = compare(edit, " --job job.json --picture difference.png");
  expect(status).toBe(1);
  expect(stdout).toMatch(/^1 of 4 values differ.*target 0, \(0, 0\)\.r +0\.25 +0\.75\n$/s);
  expect(read("difference.png").readUInt32BE(16)).toBe(3);

  expect(wavelift("run job.json --replace mods --validate")).toMatchObject({ status: 0 });
  expect([...floatsOf(read("pixel.bin"))]).toEqual([0.75, 0.5, 0, 1]);
});

test("in a folder, an edit costs only its shader, and goes with its file", () => {
  const compile = (flags) => {
    const { stderr } = wavelift(`compile game -o out --cache cache --jobs 1 --report report.json${flags}`);
    return { stderr, report: JSON.parse(read("report.json")), files: readTree(join(folder, "out")) };
  };
  const plain = compile("");
  writeTree(folder, { "mods/old/0123456789ABCDEF.SPV": read(edit) });
  const { stderr, report, files } = compile(" --replace mods");
  expect(stderr).toMatch(/0123456789ABCDEF.SPV replaces nothing/);
  expect(report.files.map(({ cached }) => cached)).toEqual([true, false]);
  expect(report.files[1].shaders.map(({ replacement }) => replacement)).toEqual([edit, undefined]);
  expect(Object.keys(files).filter((path) => path.endsWith(".spv") && files[path] !== plain.files[path])).toEqual([
    "water.bin/fragment.spv",
  ]);
  expect(compile("").files).toEqual(plain.files);
});

test("serve gives what compile does", () => {
  const request = [JSON.stringify({ entry: "fragment" }), read("game/water.bin")];
  const input = Buffer.concat([encodeFrame(FrameType.hello, 1, []), encodeFrame(FrameType.compile, 1, request)]);
  const [, { fields }] = new FrameReader().push(wavelift("serve --jobs 1 --replace mods", input).bytes);
  expect(JSON.parse(Buffer.from(fields[2]).toString()).replacement).toBe(edit);
  expect(Buffer.from(fields[0])).toEqual(wavelift("compile game/water.bin --entry fragment --replace mods -o -").bytes);
});

test("a file that would do nothing, or is not built, is named", () => {
  writeTree(folder, { "nameless/water.spv": read(edit) });
  expect(wavelift("serve --replace nameless")).toMatchObject({
    status: 1,
    stderr: expect.stringMatching(/water.spv: its name has no hash/),
  });
  expect(wavelift("compare game/water.bin same.glsl --entry fragment").stderr).toMatch(
    /same.glsl: the edited shader must be SPIR-V/,
  );
});
