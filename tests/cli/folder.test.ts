import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readdirSync, readFileSync, rmSync, symlinkSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { gzipSync } from "node:zlib";
import Ajv from "ajv";
import { expect, test } from "vitest";
import { compile } from "../../src/index.js";
import { ps5Header } from "../../tools/corpus/containers.js";
import { execute } from "../../tools/corpus/programs.js";
import { buildCommand, readTree, runCommand, writeTree } from "../support/command.js";
import { scratchFolder } from "../support/scratch.js";
import { assemble, bytesOf, compileOpenCl } from "../support/toolchain.js";

const command = buildCommand();
const HOSTILE = `<img src=x onerror="alert(1)">é.bin`;

/** Stores a constant, so that each number gives another output. */
function shader(constant) {
  const code = assemble("v_mov_b32 v1, 0x12345678\nbuffer_store_dword v1, off, s[0:3], 0\ns_endpgm\ns_code_end");
  new DataView(code.buffer).setUint32(4, constant, true);
  return code;
}

function workspace(files) {
  const cwd = scratchFolder();
  writeTree(join(cwd, "in"), files);
  const at = (path) => join(cwd, path);
  const build = (...flags) => {
    const result = runCommand(command, ["compile", "in", "-o", "out", "--report", "report.json", ...flags], { cwd });
    return { ...result, report: JSON.parse(readFileSync(at("report.json"), "utf8")) };
  };
  return { cwd, at, build };
}

const statuses = ({ files }) => Object.fromEntries(files.map(({ path, status }) => [path, status]));
const compiledAfresh = ({ files }) =>
  files.filter(({ status, cached }) => status !== "skipped" && !cached).map(({ path }) => path);

test("a mixed folder compiles what it can, and reports the rest", () => {
  const blocked = (...lines) => assemble([...lines, "s_endpgm", "s_code_end"].join("\n"));
  const { at, build } = workspace({
    "a.bin": shader(1),
    "a.bin.state.json": { waveSize: 32 },
    "sub/k.hsaco": compileOpenCl(
      "kernel void a(global int *p) { *p = 1; } kernel void b(global float *p, float x) { *p = x; }",
    ).bytes,
    "p.code": shader(2),
    "p.header": ps5Header({ type: 0, code: shader(2) }),
    "exec_cs_cut.bin": shader(3).subarray(0, 4),
    [HOSTILE]: blocked("s_rfe_b64 s[0:1]"),
    "two.bin": blocked("ds_gws_init v0 gds", "s_rfe_b64 s[0:1]"),
    "notes.txt": "Dumped on Friday.",
  });
  execute("mkfifo", [at("in/pipe")]);
  symlinkSync(".", at("in/loop"));
  writeFileSync(at("in/video.mp4"), "");
  truncateSync(at("in/video.mp4"), 100 << 20);
  const { status, stderr, report } = build("--html", "report.html", "--with-reflection");

  expect(status).toBe(3);
  expect(stderr).toMatch(/in\/exec_cs_cut.bin: offset 0x0.*3 ok, 3 failed, 4 skipped/s);
  expect(statuses(report)).toEqual({
    [HOSTILE]: "failed",
    "a.bin": "ok",
    "exec_cs_cut.bin": "failed",
    loop: "skipped",
    "notes.txt": "skipped",
    "p.code": "ok",
    pipe: "skipped",
    "sub/k.hsaco": "ok",
    "two.bin": "failed",
    "video.mp4": "skipped",
  });
  expect(stderr.match(/^skipped .*/gm)).toEqual([
    "skipped in/loop: links to folders are not followed",
    expect.stringMatching(/^skipped in.notes.txt: this is text, but neither hex nor a listing/),
    "skipped in/pipe: it is not a regular file",
    "skipped in/video.mp4: it exceeds 64 MiB, and does not start as a shader does",
  ]);
  expect(report.files.find(({ path }) => path === "pipe").reason).toBe("it is not a regular file");
  expect(report.unsupportedInstructions).toMatchObject([
    { name: "s_rfe_b64", shaders: 2 },
    { name: "ds_gws_init", paths: ["two.bin"] },
  ]);
  expect(report.waveModes).toEqual([{ name: "lane", shaders: 4 }]);
  const outputs = Object.keys(readTree(at("out"))).filter((path) => path.endsWith(".spv"));
  expect(outputs).toEqual(["a.bin.spv", "p.code.spv", "sub/k.hsaco/a.spv", "sub/k.hsaco/b.spv"]);
  expect(new Uint8Array(readFileSync(at("out/a.bin.spv")))).toEqual(
    bytesOf(compile(shader(1), { state: { waveSize: 32 } }).spirv),
  );

  const page = readFileSync(at("report.html"), "utf8");
  expect(page).toContain("&#60;img src=x onerror=&#34;alert(1)&#34;&#62;é.bin");
  expect(page).not.toMatch(/<(img|script|link)/);
  for (const [name, path] of [
    ["report", "report.json"],
    ["reflection", "out/a.bin.reflection.json"],
  ]) {
    const validate = new Ajv({ strict: false }).compile(
      JSON.parse(readFileSync(`schemas/${name}.schema.json`, "utf8")),
    );
    validate(JSON.parse(readFileSync(at(path), "utf8")));
    expect(validate.errors).toBeNull();
  }
});

test("past its limit, the cache loses what has gone unused the longest", () => {
  const { at, build } = workspace({ "a.bin": shader(1) });
  build();
  const unused = `00/${"0".repeat(62)}`;
  writeTree(at("out/.wavelift-cache"), { [unused]: new Uint8Array(1 << 20), "notes.txt": "mine" });
  expect(build("--cache-limit", "1").report.counts).toMatchObject({ cached: 1 });
  const left = Object.keys(readTree(at("out/.wavelift-cache")));
  expect([left.length, left.includes(unused), left.includes("notes.txt")]).toEqual([2, false, true]);
});

test("a second run compiles only what changed, and tells the difference", () => {
  const table = { memory: [{ address: "0x0", file: "table.dat" }] };
  const { at, build } = workspace({
    ...Object.fromEntries(
      ["same", "code", "state", "named", "breaks", "goes"].map((name, i) => [`${name}.bin`, shader(i)]),
    ),
    "named.bin.state.json": table,
    "table.dat": "one",
    "exec_cs_mends.bin": shader(9).subarray(0, 4),
  });
  expect(build().report.counts).toMatchObject({ compiled: 7, cached: 0 });
  const again = build();
  expect(again).toMatchObject({
    status: 1,
    report: { counts: { compiled: 0, cached: 7 }, instructions: 0, compileMs: 0 },
  });

  writeTree(at("in"), {
    "code.bin": shader(77),
    "state.bin.state.json": { waveSize: 32 },
    "table.dat": "two",
    "breaks.bin.state.json": "{",
    "exec_cs_mends.bin": shader(9),
    "renamed.bin": shader(5),
  });
  rmSync(at("in/goes.bin"));
  const { report } = build("--compare", "report.json");
  expect(compiledAfresh(report)).toEqual(["breaks.bin", "code.bin", "exec_cs_mends.bin", "named.bin", "state.bin"]);
  expect(report.difference).toMatchObject({
    fixed: ["exec_cs_mends.bin"],
    broken: ["breaks.bin"],
    added: ["renamed.bin"],
    removed: ["goes.bin"],
  });
  expect(existsSync(at("out/breaks.bin.spv"))).toBe(false);
  expect(build("--structurizer", "dispatch").report.counts.cached).toBe(0);
});

test("a damaged cache and damaged outputs are made again", () => {
  const { at, build } = workspace({ "a.bin": shader(1) });
  build();
  const clean = readTree(at("out"));
  for (const [path, contents] of Object.entries(clean)) writeFileSync(at(`out/${path}`), contents.slice(0, -8), "hex");
  expect(compiledAfresh(build().report)).toEqual(["a.bin"]);
  expect(readTree(at("out"))).toEqual(clean);
});

test("a file that takes too long is stopped", () => {
  const add = assemble("v_add_f32 v1, v1, v0");
  const { build } = workspace({
    "long.bin": Buffer.concat([Buffer.alloc(1_600_000, add), shader(1)]),
    "short.bin": shader(2),
  });
  const { status, report } = build("--jobs", "1", "--time-limit", "0.001");
  expect(status).toBe(4);
  expect(report.files.map(({ error }) => error.message)).toEqual([
    "it was not compiled after 0.001 s",
    "it was not compiled after 0.001 s",
  ]);
});

test("runs that are killed leave, in the end, the bytes of a clean run on one thread", async () => {
  const base = shader(0);
  const numbered = (i) => Buffer.concat([base.subarray(0, 4), bytesOf(Uint32Array.of(1000 + i)), base.subarray(8)]);
  const { cwd, at, build } = workspace(
    Object.fromEntries(Array.from({ length: 300 }, (_, i) => [`${i}.bin`, numbered(i)])),
  );
  runCommand(command, ["compile", "in", "-o", "clean", "--jobs", "1"], { cwd });
  const written = () => (existsSync(at("out")) ? readdirSync(at("out")).length : 0);
  for (const progress of [20, 90, 160]) {
    const child = spawn(process.execPath, [command, "compile", "in", "-o", "out", "--jobs", "2"], {
      cwd,
      stdio: "ignore",
    });
    const exit = once(child, "exit");
    while (written() < progress && child.exitCode === null) await setTimeout(2);
    child.kill("SIGKILL");
    await exit;
  }
  writeFileSync(at("out/.9.bin.spv.x.4194304.wavelift-tmp"), "left by a killed run");
  expect(build().report.counts.cached).toBeGreaterThan(100);
  expect(readTree(at("out"))).toEqual(readTree(at("clean")));
});

const outputsIn = (folder) => Object.keys(readTree(folder)).filter((path) => !path.startsWith(".wavelift"));
const kernels = (...names) =>
  compileOpenCl(names.map((name, i) => `kernel void ${name}(global int *p) { *p = ${i}; }`).join("\n")).bytes;

test("only what a run wrote is ever removed, and only as it was written", () => {
  const { at, build } = workspace({
    "k.hsaco": kernels("a", "b", "c"),
    "edited.bin": shader(1),
    "tri.frag": "#version 450",
    lib: "notes",
    "exec_cs_cut.bin": shader(3).subarray(0, 4),
  });
  const theirs = [
    "exec_cs_cut.bin.spv",
    "k.hsaco/mine.spv",
    "lib/mine.spv",
    "tri.frag.reflection.json",
    "tri.frag.spv",
  ];
  writeTree(at("out"), Object.fromEntries(theirs.map((path) => [path, "theirs"])));
  build("--no-cache");
  build("--no-cache", "--target", "wgsl");
  writeTree(at("in"), { "k.hsaco": kernels("a", "b"), "edited.bin": "no shader now" });
  writeTree(at("out"), { "edited.bin.spv": "by hand" });
  build("--no-cache");
  const ours = [
    "edited.bin.spv",
    "edited.bin.wgsl",
    "k.hsaco/a.spv",
    "k.hsaco/b.spv",
    ...["a", "b", "c"].map((name) => `k.hsaco/${name}.wgsl`),
  ];
  expect(outputsIn(at("out"))).toEqual([...theirs, ...ours].sort());
});

test("no name is too long or too odd", () => {
  const long = "k".repeat(300);
  const { at, build } = workspace({
    "k.hsaco": kernels(`${long}1`, `${long}2`),
    [`${"é".repeat(125)}.bin`]: shader(1),
    "exec_ps_1.bin.gz": gzipSync(shader(2)),
  });
  const latin1 = (name) => Buffer.concat([Buffer.from(at("in/")), Buffer.from(name, "latin1")]);
  writeFileSync(latin1("café.bin"), shader(3));
  writeFileSync(latin1("café.bin.state.json"), '{ "waveSize": 32 }');
  const { status, report } = build("--with-reflection");
  expect(status).toBe(0);
  const shaders = report.files.flatMap((file) => file.shaders);
  expect(new Set(shaders.map(({ output }) => readFileSync(at(`out/${output}`), "hex"))).size).toBe(5);
  expect(outputsIn(at("out"))).toHaveLength(10);
  expect(shaders[0].output).toBe("caf%E9.bin.spv");
  expect(shaders[0].assumptions.map(({ id }) => id)).not.toContain("waveSize");
  expect(shaders[1].stage).toBe("fragment");
});

test.each(["blocked/cache", "/proc/wavelift/cache"])(
  "the cache %s, which cannot be written, costs no output",
  (cache) => {
    const { cwd, at, build } = workspace({ "a.bin": shader(1) });
    writeTree(cwd, { blocked: "a file" });
    expect(build("--cache", cache)).toMatchObject({
      status: 0,
      stderr: expect.stringContaining("the cache is not kept"),
    });
    expect(outputsIn(at("out"))).toEqual(["a.bin.spv"]);
  },
);

test("no output replaces an input, by whatever name", () => {
  const job = {
    shader: "a.bin",
    groups: [1],
    memory: [{ address: "0x0", zeros: 4, save: "a.bin" }],
    state: { userData: [0, 0, 4, "0x31016fac"] },
  };
  const { cwd, at } = workspace({
    "a.bin": shader(1),
    "a.bin.state.json": { waveSize: 32 },
    "host.json": {},
    "job.json": job,
  });
  symlinkSync("a.bin", at("in/link.bin"));
  const before = readTree(at("in"));
  for (const line of [
    "compile in/a.bin -o in/link.bin",
    "compile in/a.bin -o a.spv --reflect in/a.bin.state.json",
    "compile in/a.bin -o a.spv --host in/host.json --stats in/../in/host.json",
    "decompile in/a.bin -o in/a.bin",
    "disasm in/link.bin -o in/a.bin",
    "compile in -o out --report in/a.bin",
    "compile in -o out --html in/a.bin.state.json",
    "run in/job.json --on interpreter",
  ]) {
    expect(runCommand(command, line.split(" "), { cwd }), line).toMatchObject({
      status: 2,
      stderr: expect.stringContaining("would replace an input"),
    });
  }
  expect([readTree(at("in")), existsSync(at("a.spv"))]).toEqual([before, false]);
});

test.each([
  "in/a.bin -o /proc/wavelift/a.spv",
  "in/a.bin -o /proc/a.spv",
  "in -o /proc/wavelift",
  "in -o /proc/self --no-cache",
  "in -o blocked",
])("compile %s cannot write, and says so", (line) => {
  const { cwd } = workspace({ "a.bin": shader(1) });
  writeTree(cwd, { blocked: "a file" });
  expect(runCommand(command, ["compile", ...line.split(" ")], { cwd })).toMatchObject({
    status: 1,
    stderr: expect.stringMatching(/cannot (write|create) it|blocked: it is a file/),
  });
});

test("every command takes -q, and flags take the names that people type", () => {
  const { cwd } = workspace({ "a.bin": shader(1) });
  for (const line of [
    "disasm in/a.bin -q",
    "-q decompile in/a.bin",
    "inspect in/a.bin --quiet",
    "compile in -o out -q",
    "serve -q",
  ]) {
    expect(runCommand(command, line.split(" "), { cwd, input: "" }), line).toMatchObject({ status: 0, stderr: "" });
  }
  const { stdout } = runCommand(command, "inspect in/a.bin --json --isa RDNA2 --stage Pixel".split(" "), { cwd });
  expect(JSON.parse(stdout).entries[0].state).toMatchObject({ isa: "rdna2", stage: "fragment" });
});

test.each([
  ["stdout", "--help"],
  ["stdout", "compile --help"],
  ["stdout", "disasm in/a.bin -q"],
  ["stderr", "compile in/a.bin -o a.spv"],
])("with its %s closed, %s ends quietly", async (stream, line) => {
  const { cwd } = workspace({ "a.bin": shader(1) });
  const child = spawn(process.execPath, [command, ...line.split(" ")], { cwd });
  child[stream].destroy();
  let complaint = "";
  child.stderr.on("data", (text) => {
    complaint += text;
  });
  expect([(await once(child, "close"))[0], complaint]).toEqual([0, ""]);
});
