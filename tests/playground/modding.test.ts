/** What a modder does in the playground: find a shader, name its parts, and try it on inputs. */
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { deflateSync } from "node:zlib";
import { PNG } from "pngjs";
import { beforeEach, expect, test } from "vitest";
import { compile, compilePipeline, decompile } from "../../src/index.js";
import { ryujinxCache, yuzuCache } from "../../tools/corpus/emulator-caches.js";
import { epicsh, nvnSections } from "../../tools/corpus/switch-files.js";
import { computeShader, fragmentShader, vertexShader } from "../../tools/corpus/switch-samples.js";
import { bytesUntilDrawn, settled } from "../../tools/playground/browser.js";
import { writeTree } from "../support/command.js";
import { bare, VERTEX } from "../support/maxwell-draws.js";
import {
  browser,
  choose,
  drop,
  expectPicture,
  field,
  follow,
  lit,
  mandelbrot,
  page,
  requests,
  run,
  SHUFFLE,
  saved,
  share,
  show,
  site,
  textOf,
  tinted,
} from "../support/playground.js";
import { scratchFolder } from "../support/scratch.js";
import { assemble, bytesOf, compileGlsl } from "../support/toolchain.js";

const poll = (read) => expect.poll(read, { timeout: 120_000 });
const rows = async () => (await page.locator("#rows option").allTextContents()).map((row) => row.split(/\s+/));
const search = (text) => page.getByRole("searchbox").fill(text);
const spirvOf = (result) => Buffer.from(bytesOf(result.spirv));

async function pick(name) {
  await search(name);
  await page.locator("#rows").selectOption({ index: 0 });
  await page.locator("#name", { hasText: name }).waitFor();
  await settled(page);
}

async function rename(from, to) {
  await field("Old name").fill(from);
  await field("New name").fill(to);
  await page.keyboard.press("Enter");
  await poll(
    async () => (await field("New name").inputValue()) === "" || (await textOf("#rename-problem")) !== "",
  ).toBe(true);
  await settled(page);
  return textOf("#rename-problem");
}

const valuesOf = (mnemonic) =>
  page
    .locator("#listing .cm-line", { hasText: mnemonic })
    .evaluateAll((lines) => lines.map((line) => line.dataset.value));

/** Moves from the middle of the picture by the keyboard, and gives the pixel's colour by the interpreter. */
async function pointAt(x, y, ...keys) {
  await page.locator("canvas").focus();
  for (const key of keys) await page.keyboard.press(key);
  await poll(() => textOf("#pixel")).toContain(`Pixel (${x}, ${y})`);
  return JSON.parse(`[${/output 0 is \((.*)\)/.exec(await textOf("#pixel"))?.[1] ?? `"${await textOf("#pixel")}"`}]`);
}

const near = (values) => values.map((value) => expect.closeTo(value, 2));

beforeEach(async () => {
  await show("Listing", "GLSL", "Result");
  if ((await page.getByLabel("Structurizer").inputValue()) !== "auto") await choose("Structurizer", "auto");
});

test("fetches guests, targets and panes only when they are needed", async () => {
  const code = async () =>
    (await Promise.all([...new Set(requests)].map(async (each) => (await fetch(each.slice(4))).text()))).join();
  const late = ["guest.data", "Control-flow graph", "so it has no wave"];
  const early = await code();
  expect(late.filter((text) => early.includes(text))).toEqual([]);
  await choose("Example", "Ripples (Maxwell fragment)");
  await show("Graph");
  await show("Waves");
  const all = await code();
  expect(late.filter((text) => all.includes(text))).toEqual(late);
  const bytes = await bytesUntilDrawn(browser, site.url);

  expect(bytes).toBeLessThanOrEqual(400_000);
});

test("lists a folder's shaders of every guest, each with what lies beside it", async () => {
  const nvn = nvnSections(fragmentShader(0.25));
  const cache = ryujinxCache([{ shaders: [vertexShader(), fragmentShader(0.75)] }]);
  const [collatz, state] = ["", ".state.json"].map((suffix) => readFileSync(`examples/collatz/collatz.txt${suffix}`));
  const folder = writeTree(scratchFolder(), {
    "dump/amd/collatz.txt": collatz,
    "dump/amd/collatz.txt.state.json": state,
    "dump/amd/old.bin": assemble("v_mov_b32 v0, 0\ns_endpgm"),
    "dump/amd/old.bin.state.json": { isa: "gcn", stage: "compute" },
    "dump/nvn/water.code": nvn.code,
    "dump/nvn/water.control": nvn.control,
    ...Object.fromEntries(Object.entries(cache).map(([name, bytes]) => [`dump/cache/${name}`, bytes])),
    "dump/own.spv": bytesOf(compileGlsl("#version 450\nvoid main() { gl_Position = vec4(1); }", "vert")),
    "dump/notes.txt": "These are the shaders of the first level.",
  });
  await page.locator("#folder").setInputFiles(join(folder, "dump"));
  await poll(() => textOf("#found")).toBe("6 shaders");
  expect((await rows()).map(([stage]) => stage).sort()).toEqual([
    "compute",
    "compute",
    "fragment",
    "fragment",
    "vertex",
    "vertex",
  ]);
  for (const [name, summary] of [
    ["old.bin", "GCN compute"],
    ["own.spv", "SPIR-V vertex"],
    ["guest.toc", "Maxwell"],
    ["water.code", "Maxwell fragment"],
  ]) {
    await pick(name);
    expect(await textOf("#summary")).toContain(summary);
  }
  const wanted = spirvOf(compile(epicsh(fragmentShader(0.25))));
  await follow(await share());
  expect(await saved("Save SPIR-V")).toEqual(wanted);

  const input = await page.context().newCDPSession(page);
  const data = { items: [], files: [join(folder, "dump")], dragOperationsMask: 1 };
  for (const type of ["dragEnter", "dragOver", "drop"])
    await input.send("Input.dispatchDragEvent", { type, x: 50, y: 20, data });
  await poll(() => textOf("#found")).toBe("6 shaders");
});

test("searches a cache of 10,000 shaders by name, stage and size, and keeps each one's names", async () => {
  const [vertex, marked] = [vertexShader(), fragmentShader(0.5, "MOV32I R1, 0x12345, 0xf")];
  const fragments = Array.from({ length: 9998 }, (_, index) => {
    const code = Buffer.from(marked.code);
    // The immediate starts at bit 20 of its instruction.
    const at = code.indexOf(Buffer.of(0x34, 0x12));
    code.writeUInt16LE(index, at);
    return { shaders: [vertex, { ...marked, code }] };
  });
  const large = computeShader(Array(200).fill("IADD R0, R0, R0").join(";"));
  const buffer = yuzuCache([...fragments, { shaders: [large] }]);
  await page.locator("#files").setInputFiles(join(writeTree(scratchFolder(), { "vulkan.bin": buffer }), "vulkan.bin"));
  await poll(() => textOf("#found")).toBe("10,000 shaders");
  expect((await rows()).length).toBe(200);
  await search("fragment <2k");
  expect(await textOf("#found")).toBe("9,998 of 10,000 shaders");
  await search("> 2k");
  const [[stage, , , , name], ...others] = await rows();
  expect([stage, others]).toEqual(["compute", []]);
  await pick(name);
  expect((await saved("Save GLSL")).toString()).toBe(decompile(buffer, { entry: name }));
  await search("vertex");
  const vertexName = (await rows())[0][4];
  await pick(vertexName);
  const [, input] = /\bin vec4 (\w+)/.exec(await textOf("#glsl .cm-content"));
  expect(await rename(input, "corner")).toBe("");
  await pick(name);
  await pick(vertexName);
  expect(await textOf("#glsl .cm-content")).toContain("in vec4 corner");
});

test("links a pipeline's stages, as the library does", async () => {
  const stages = [bare(VERTEX), bare("IPA.CONSTANT R0, a[0x80], RZ, RZ, PT; EXIT")];
  const wanted = compilePipeline({ stages: stages.map(({ code, state }) => ({ shader: code, state })) }).stages;
  await drop({
    "draw.json": `\ufeff// A draw.\r\n${JSON.stringify({ stages: [{ shader: "v.bin" }, { shader: "sub\\f.bin", state: stages[1].state }] })}`,
    "v.bin": stages[0].code,
    "v.bin.state.json": JSON.stringify(stages[0].state),
    "f.bin": stages[1].code,
  });
  expect(await saved("Save SPIR-V")).toEqual(spirvOf(wanted[0]));
  expect(spirvOf(wanted[0])).not.toEqual(spirvOf(compile(stages[0].code, { state: stages[0].state })));
  await choose("Stage", "f.bin");
  await follow(await share());
  expect(await textOf("#listing")).toContain("IPA");
  expect(await saved("Save SPIR-V")).toEqual(spirvOf(wanted[1]));
});

test("renames a value, a constant and a texture, in the pane, the saved file and the link", async () => {
  await drop({ "tinted.bin": tinted() });
  const before = (await saved("Save GLSL")).toString();
  const [, value] = /vec\d (\w+) = texture/.exec(before);
  const [, constant] = /^\s+(?:layout.*\) )?float (\w+);/m.exec(before);
  const [, texture] = /texture2D (\w+)/.exec(before);
  await page.locator("#glsl .cm-line", { hasText: "= texture" }).hover();
  expect((await lit("listing")).join()).toContain("image_sample");
  await page.locator("#glsl .cm-content").press("Control+Home");
  await page.keyboard.press("ArrowDown+ArrowDown+ArrowRight+ArrowRight+F2");
  expect([await field("Old name").inputValue(), await page.locator("#rename-to:focus").count()]).toEqual([
    "version",
    1,
  ]);

  const names = { [value]: "base", [constant]: "gain", [texture]: "albedo" };
  expect(await rename(value, "first")).toBe("");
  for (const [from, to] of Object.entries(names)) expect(await rename(from === value ? "first" : from, to)).toBe("");
  expect(await rename("base", "gain")).toContain("already has");
  expect(await rename("base", "while")).toContain("cannot be a name");
  expect(await rename("vec4", "four")).toContain("can be renamed");
  const after = before.replace(/\w+/g, (word) => names[word] ?? word);
  expect(await textOf("#glsl .cm-content")).toContain("albedo");
  await follow(await share());
  expect((await saved("Save GLSL")).toString()).toBe(after);
  compileGlsl(after, "frag");
});

test("a value keeps its name under a structurizer that numbers the values otherwise", async () => {
  await choose("Example", "Mandelbrot set (RDNA2 fragment)");
  const text = async () => (await saved("Save GLSL")).toString();
  const squared = async () => /(\w+) = dot\(/.exec(await text())[1];
  await choose("Structurizer", "dispatch");
  const other = await squared();
  await choose("Structurizer", "auto");
  expect(await squared()).not.toBe(other);
  expect(await rename(await squared(), "radius")).toBe("");
  await choose("Structurizer", "dispatch");
  expect(await squared()).toBe("radius");
});

test("shows where a shader stays in wave form, and why, for the chosen host", async () => {
  const code = assemble(SHUFFLE);
  await drop({ "shuffle.bin": code });
  await show("Waves");
  await page.locator("#waves .place").focus();
  expect(await textOf("#waves .place")).toContain("depends on the other lanes");
  expect((await lit("listing")).join()).toContain("ds_bpermute_b32");
  await choose("Host", "android");
  await follow(await share());
  await show("Waves");
  expect(await textOf("#waves")).toMatch(/emulated mode.*the host has no subgroups/is);
  expect(await saved("Save SPIR-V")).toEqual(spirvOf(compile(code, { host: { base: "android" } })));
  await choose("Host", "desktop");
  await choose("Example", "Collatz steps (RDNA2 compute)");
  expect(await textOf("#waves")).toContain("Each thread runs alone");
});

test("shows each line's value for a pixel", async () => {
  await choose("Example", "Mandelbrot set (RDNA2 fragment)");
  const [u, v] = [192.5 / 384, 64.5 / 384];
  expect(await pointAt(192, 64, ...Array(8).fill("Shift+ArrowUp"))).toEqual(near([...mandelbrot(u, v), 1]));
  expect((await valuesOf("v_interp_p2")).map(Number)).toEqual(near([u, v]));
  expect((await valuesOf("v_fmaak")).slice(0, 1).map(Number)).toEqual(near([u * 2.8 - 2.1]));
  expect((await valuesOf("v_")).join()).toContain("×");
});

test("draws with the user's picture and constants, which the interpreter and the link have too", async () => {
  await drop({ "tinted.bin": tinted() });
  await run();
  // The colour of a texel with no alpha must not be lost.
  const picture = Object.assign(new PNG({ width: 1, height: 1 }), { data: Buffer.of(200, 100, 40, 0) });
  const input = page.locator("#result input[type=file]");
  await input.setInputFiles({ name: "notes.png", mimeType: "image/png", buffer: Buffer.from("no picture") });
  await poll(() => textOf("#result")).toContain("notes.png is no picture");
  await input.setInputFiles({ name: "albedo.png", mimeType: "image/png", buffer: PNG.sync.write(picture) });
  await page.getByRole("button", { name: /^Remove/, disabled: false }).waitFor();
  const [sliders, fields] = [page.getByRole("slider"), page.locator("#result").getByRole("textbox")];
  expect(await sliders.count()).toBe(2);
  await sliders.first().press("End");
  await fields.last().fill("0.125");
  await page.keyboard.press("Enter");
  const color = [200, 100, 40].map((value) => value / 255 + 0.125);
  expect(await pointAt(193, 192, "ArrowRight")).toEqual(near([...color, 1]));
  await poll(() => expectPicture(() => color).then(() => true)).toBe(true);
  await follow(await share());
  await run();
  await expectPicture(() => color);
});

test("a pixel has its quad's derivatives, its position and its discard", async () => {
  const source = `#version 450
    layout(location = 0) in vec2 uv; layout(location = 0) out vec4 color;
    void main() {
      color = vec4(dFdx(uv.x * uv.x) * 384.0, dFdy(uv.y) * 96.0, gl_FragCoord.x / 400.0, 1.0);
      if (gl_FragCoord.y > 200.0) discard;
    }`;
  await drop({ "slopes.spv": bytesOf(compileGlsl(source, "frag")) });
  await run();
  expect(await pointAt(96, 192, ...Array(6).fill("Shift+ArrowLeft"))).toEqual(near([97 / 192, 0.25, 96.5 / 400, 1]));
  await page.keyboard.press("Shift+ArrowDown");
  await poll(() => textOf("#pixel")).toBe("Pixel (96, 208): discarded");
});

test("opens a link that has only the fields of release 0.1.0", async () => {
  const code = assemble(SHUFFLE);
  const state = { isa: "rdna2", workgroupSize: [32, 2, 1] };
  const json = { name: "old.bin", code: Buffer.from(code).toString("base64"), state, structurizer: "goto", files: {} };
  await follow(`${site.url}#v1=${deflateSync(JSON.stringify(json)).toString("base64url")}`);
  expect(await saved("Save SPIR-V")).toEqual(spirvOf(compile(code, { state, structurizer: "goto" })));
});
