import { closeSync, cpSync, openSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { buildCommand, runCommand, writeTree } from "../support/command.js";
import { scratchFolder } from "../support/scratch.js";
import { assemble, compileOpenCl, validateSpirv, wordsOf } from "../support/toolchain.js";

const command = buildCommand();
const STEPS = [0, 1, 7, 8, 16, 111, 118, 178];
const NO_DRIVER = { VK_DRIVER_FILES: "/nonexistent.json" };

/** A copy of the example, in a folder whose name is awkward. */
function workspace(files = {}) {
  const cwd = join(scratchFolder(), "mes données");
  cpSync("examples/collatz", cwd, { recursive: true, filter: (path) => !path.endsWith(".bin") });
  writeTree(cwd, files);
  return {
    wavelift: (args, options) => runCommand(command, args.split(" "), { cwd, ...options }),
    read: (name) => readFileSync(join(cwd, name)),
    json: (name) => JSON.parse(readFileSync(join(cwd, name), "utf8")),
    list: () => readdirSync(cwd),
  };
}

test("the example's code is its source, assembled", () => {
  const { wavelift } = workspace();
  const listing = wavelift("disasm collatz.txt").stdout;
  expect(listing.trimEnd().split("\n")).toHaveLength(21);
  expect(assemble(listing)).toEqual(assemble(readFileSync("examples/collatz/collatz.s", "utf8")));
});

test("compile writes valid SPIR-V, its reflection and its statistics, from files or pipes", () => {
  const { wavelift, read, json } = workspace();
  const toFiles = wavelift("compile collatz.txt -o out/a.spv --reflect r.json --stats s.json");
  expect(toFiles).toMatchObject({ status: 0, stdout: "" });
  validateSpirv(wordsOf(read("out/a.spv")));
  expect(json("r.json")).toMatchObject({ version: 1, ssbos: [{ binding: 0 }] });
  expect(json("s.json")).toMatchObject({ version: 1, instructions: 21, structurizer: "auto", waveMode: "lane" });
  const piped = wavelift("compile - -o - --state collatz.txt.state.json", { input: read("collatz.txt") });
  expect(piped.bytes).toEqual(read("out/a.spv"));
});

test("the other forms of output: WGSL, debug information and GLSL", () => {
  const { wavelift, read, json } = workspace();
  wavelift("compile collatz.txt -o a.wgsl --reflect r.json");
  expect(read("a.wgsl").toString()).toContain("@compute");
  expect(json("r.json").wgsl.bindings).not.toEqual([]);
  expect(wavelift("compile collatz.txt -o - --debug-info").stdout).toContain("s_and_saveexec_b64");
  wavelift("compile collatz.txt -o a.glsl");
  expect(read("a.glsl").toString()).toBe(wavelift("decompile collatz.txt").stdout);
  expect(wavelift("decompile collatz.txt --offsets").stdout).toMatch(/\* 3.*\/\/ .*0034/);
});

test("what was assumed is said, and a flag or the environment chooses the structurizer", () => {
  const { wavelift, read } = workspace();
  const env = { WAVELIFT_STRUCTURIZER: "dispatch" };
  const bare = wavelift("compile - -o a.spv --stats -", { input: read("collatz.txt"), env });
  expect(bare.stderr).toMatch(/assumed isa = "rdna2".*assumed stage = "compute"/s);
  expect(JSON.parse(bare.stdout).structurizer).toBe("dispatch");
  const flagged = wavelift(
    "compile collatz.txt -o a.spv --stats - --structurizer goto --print-after lanes --time-passes --verify-each",
    { env },
  );
  expect(JSON.parse(flagged.stdout).structurizer).toBe("goto");
  expect(flagged.stderr).toMatch(/^; after lanes\n.*\nlift +[\d.]+ ms.*\ntotal/s);
});

test("inspect lists a code object's kernels with their arguments", () => {
  const { bytes } = compileOpenCl(
    "kernel void a(global int *p) { *p = 1; } kernel void b(global float *p, float x) { *p = x; }",
  );
  const { wavelift } = workspace({ "k.hsaco": bytes });
  expect(JSON.parse(wavelift("inspect k.hsaco --json").stdout)).toMatchObject({
    version: 1,
    format: "code-object",
    isa: "rdna2",
    entries: [{ name: "a" }, { name: "b", stage: "compute", state: { waveSize: 64 } }],
  });
  expect(wavelift("inspect k.hsaco --entry b").stdout).toContain("args[1]: float (by_value, 4 bytes)");
});

test("the state that inspect prints is a state file, addresses and all", () => {
  const addresses = { gdsAddress: "0x800000020000", texturePool: "0x1000", indirectTargets: ["0x40"] };
  const { wavelift } = workspace({ "given.json": { ...state, ...addresses } });
  const printed = JSON.parse(wavelift("inspect collatz.txt --state given.json --json").stdout).entries[0].state;
  expect(printed).toMatchObject(addresses);
  expect(workspace({ "again.json": printed }).wavelift("compile collatz.txt --state again.json -o -").status).toBe(0);
});

test("standard output that cannot be written is a failure", () => {
  const full = openSync("/dev/full", "w");
  const { status, stderr } = workspace().wavelift("compile collatz.txt -o -", { stdio: ["ignore", full, "pipe"] });
  closeSync(full);
  expect({ status, stderr }).toEqual({ status: 1, stderr: expect.stringMatching(/standard output.*no space left/) });
});

test.each([
  ["on Vulkan by default", "run job.json", {}, /ran on llvmpipe/],
  ["in the interpreter where there is no driver", "run job.json", NO_DRIVER, /ran on interpreter, 64 lanes/],
  ["in the interpreter on request", "run job.json --on interpreter --lanes 8", {}, /ran on interpreter, 8 lanes/],
])("run executes the example %s", (_, args, env, said) => {
  const { wavelift, read } = workspace();
  expect(wavelift(args, { env })).toMatchObject({ status: 0, stderr: expect.stringMatching(said) });
  expect([...wordsOf(read("steps.bin"))]).toEqual(STEPS);
});

test("bench times each structurizer", () => {
  const { forms, runs } = JSON.parse(workspace().wavelift("bench job.json --runs 3 --json").stdout);
  expect(runs).toBe(3);
  expect(forms.slice(0, 3).map(({ name, medianMs }) => [name, medianMs > 0])).toEqual([
    ["auto", true],
    ["goto", true],
    ["dispatch", true],
  ]);
});

/** Three nested loops of 60,000 turns, which lavapipe's own cap on each loop does not cut short. */
const ENDLESS = `
  a: s_mov_b32 s9, 0
  b: s_mov_b32 s10, 0
  c: buffer_atomic_add v0, off, s[0:3], 0
  ${["s10, c", "s9, b", "s8, a"].map((pair) => pair.replace(/(\w+), (\w)/, "s_add_u32 $1, $1, 1\ns_cmp_lt_u32 $1, 60000\ns_cbranch_scc1 $2")).join("\n")}
  s_endpgm`;

const example = JSON.parse(readFileSync("examples/collatz/job.json", "utf8"));
const state = JSON.parse(readFileSync("examples/collatz/collatz.txt.state.json", "utf8"));
const FAULTY = () => ({
  "cut.bin": assemble("v_mov_b32 v0, 0x12345678\ns_endpgm").subarray(0, 4),
  "gcn.txt": "4a020100 e0701000 80000100 bf810000",
  "bad.json": '{"wavesize": 64}',
  "endless.bin": assemble(`s_mov_b32 s8, 0\n${ENDLESS}`),
  "endless.json": { ...example, shader: "endless.bin", state, threads: undefined, groups: [1_000, 1_000] },
  "outside.json": { ...example, shader: "../collatz.txt" },
});

test.each([
  ["compile cut.bin --isa rdna2 -o a.spv --stats s.json", 1, /^wavelift: cut.bin: offset 0x0: /],
  ["compile gone.bin -o a.spv", 1, /^wavelift: gone.bin: cannot read it: no such file/],
  ["compile collatz.s -o a.spv", 1, /collatz.s: this is text, but neither hex/],
  ["compile collatz.txt --state bad.json -o a.spv", 1, /bad.json: .* the nearest is "waveSize"/],
  ["compile collatz.txt -o a.spv --stats collatz.s/s.json", 1, /collatz.s: it is a file/],
  ["run outside.json", 1, /outside.json: "..\/collatz.txt" leads outside/],
  ["compile collatz.txt", 2, /required option '-o, --output/],
  ["compile collatz.txt -o a.spv --stage pixle", 2, /compute.*vertex/],
  ["compile collatz.txt -o a.spv --print-after lane", 2, /the nearest is "lanes"/],
  ["compile collatz.txt -o a.spv --report r.json", 2, /--report is for compiling a folder/],
  ["compile collatz.txt -o a.spv --stats a.spv", 2, /two outputs go to a.spv/],
  ["compiel", 2, /Did you mean compile/],
  ["compile gcn.txt -o a.spv", 2, /gcn.txt: this code reads as GCN/],
  ["run job.json --on vulkan --device voodoo", 3, /no device is called "voodoo"/],
  ["compile /dev/zero -o a.spv", 4, /exceeds the 64 MiB/],
  ["run endless.json --time-limit 0.3", 4, /still running after 0.3 s/],
  ["run endless.json --time-limit 0.3 --on interpreter", 4, /still running after 0.3 s/],
])("%s exits with %i, says why, and leaves nothing", (args, status, message) => {
  const { wavelift, list } = workspace(FAULTY());
  const before = list();
  const result = wavelift(args);
  expect(result).toMatchObject({ status, stdout: "", stderr: expect.stringMatching(message) });
  expect(result.stderr).not.toMatch(/^\s+at /m);
  expect(list()).toEqual(before);
});

test("help has examples", () => {
  expect(workspace().wavelift("compile --help")).toMatchObject({
    status: 0,
    stdout: expect.stringMatching(/Examples:\n {2}wavelift compile/),
  });
});

test("--host can say that the host has no subgroups", () => {
  const { wavelift, json } = workspace({
    "read.bin": assemble(
      "v_readlane_b32 s4, v0, 5\n v_mov_b32 v1, s4\n buffer_store_dword v1, off, s[0:3], 0\n s_endpgm",
    ),
    "wide.json": '{ "profile": { "subgroupSize": 64 } }',
    "none.json": '{ "profile": { "subgroupSize": null } }',
  });
  const modeOn = (host) => {
    expect(
      wavelift(`compile read.bin --state collatz.txt.state.json --host ${host} -o a.spv --reflect r.json`).status,
    ).toBe(0);
    return json("r.json").waveMode;
  };
  expect([modeOn("wide.json"), modeOn("none.json")]).toEqual(["subgroup", "emulated"]);
});
