import { readFileSync } from "node:fs";
import { join } from "node:path";
import { runInNewContext } from "node:vm";
import { describe, expect, test } from "vitest";
import { hashOf, matchingEntries } from "../../src/driver/entries.js";
import { loadShader } from "../../src/driver/load.js";
import { unpackBrotli } from "../../src/formats/brotli.js";
import { compile } from "../../src/index.js";
import { runJob } from "../../src/runtime/job/run.js";
import { lavapipe } from "../../tools/conformance/run/devices.js";
import { dksh } from "../../tools/corpus/containers.js";
import { ryujinxCache, yuzuCache } from "../../tools/corpus/emulator-caches.js";
import { assembleMaxwell } from "../../tools/corpus/maxwell-assembler.js";
import {
  bfres,
  bfsha,
  bnsh,
  epicsh,
  nvnPack,
  nvnSections,
  sarc,
  words,
  yaz0,
} from "../../tools/corpus/switch-files.js";
import { computeShader, fragmentShader, shadingModel, vertexShader, zstd } from "../../tools/corpus/switch-samples.js";
import { buildCommand, readTree, runCommand, writeTree } from "../support/command.js";
import { thrownBy } from "../support/failures.js";
import { irAfter } from "../support/maxwell.js";
import { scratchFolder } from "../support/scratch.js";

const [vertex, fragment, compute] = [vertexShader(), fragmentShader(0.5), computeShader("IADD R0, R0, c[1][0x4]")];
const pack = nvnPack(vertex, fragment);
const hexOf = (bytes) => bytes && Buffer.from(bytes).toString("hex");
const namesIn = (bytes) => loadShader(bytes).entries.map(({ name }) => name);
const contentsOf = (bytes) =>
  loadShader(bytes).entries.map(({ member, state }) => [state.stage, hexOf(member.code), hexOf(state.literals)]);
const contents = (...shaders) => shaders.map(({ stage, code, literals }) => [stage, hexOf(code), hexOf(literals)]);
const bare = ({ literals, ...shader }) => shader;
const damaged = (bytes, at, word) => Buffer.from(bytes).fill(words(word), at, at + 4);

/** What the four threads of a compute shader store. */
function stored(code, banks = []) {
  const region = { address: 0x10000, bytes: new Uint8Array(16) };
  const driver = Buffer.concat([Buffer.alloc(0x310), words(0x10000, 0, 16)]);
  const job = {
    shaders: [{ code }],
    groups: [1, 1, 1],
    memory: [region],
    constantBuffers: new Map([[0, driver], ...banks]),
  };
  return [...new Uint32Array(new Uint8Array(runJob(job, lavapipe()).contents.get(region)).buffer)];
}

describe("NVN's files", () => {
  test.each([
    ["a pack", () => pack, [fragment, vertex]],
    ["a pack with zeros after it", () => Buffer.concat([pack], 1 << 16), [fragment, vertex]],
    ["epicsh", () => epicsh(compute), [compute]],
    ["BNSH", () => bnsh([[vertex, fragment], [vertex], [compute]]), [vertex, fragment, compute]],
    ["BFRES 8", () => bfres({ text: Buffer.from("hello"), pack }, 8), [fragment, vertex]],
    ["Yaz0 round SARC round BFRES", () => yaz0(sarc({ model: bfres({ pack }), again: pack })), [fragment, vertex]],
    ["zstd", () => zstd(sarc({ pack: zstd(pack, `--stream-size=${pack.length}`) })), [fragment, vertex]],
    ["two files in a SARC", () => sarc(nvnSections(fragment)), [fragment]],
  ])("%s gives back the shaders that were written", (_, file, shaders) => {
    expect(contentsOf(file())).toEqual(contents(...shaders));
  });

  test("literals are built in, unless a job gives others", () => {
    const literals = words(0, 100);
    for (const file of [
      epicsh({ ...compute, literals }),
      dksh([{ type: 5, code: compute.code, bank: literals, stageData: [4, 1, 1] }]),
    ]) {
      expect(JSON.stringify(compile(file).reflection)).not.toContain('"bank":1');
      expect(stored(file)).toEqual([100, 101, 102, 103]);
      expect(stored(file, [[1, words(0, 7)]])).toEqual([7, 8, 9, 10]);
    }
  });

  test("IPA.PASS times 1/w is the input, and any other FMUL.RZ still rounds towards zero", () => {
    expect(irAfter("cleanup", epicsh(fragment)).match(/fmul|fdiv|isInf/g)).toEqual(["fmul"]);
    expect(irAfter("cleanup", epicsh(fragmentShader(1, "FMUL.RZ R1, R1, R2")))).toContain("isInf");
  });

  test.each([4, 5, 7, 8, 9])("BFSHA %i has its programs' options and names", (major) => {
    const shader = loadShader(bfsha([shadingModel()], major));
    const picked = (pattern) => matchingEntries(shader, pattern).map(({ name }) => name);
    expect(picked(undefined)).toEqual(["water/vertex-0", "water/fragment-0", "water/fragment-1"]);
    expect(picked("water/fragment-2")).toEqual(["water/fragment-1"]);
    expect(picked("*frag*, fog=off")).toEqual(["water/fragment-0"]);
    expect(picked("fog=off,weights=2")).toEqual([]);
    const foggy = shader.entries[2];
    expect(picked(hashOf(shader, foggy))).toEqual([foggy.name]);
    expect(foggy.member.uses[1].options()).toEqual({ fog: "on", weights: "2" });
    expect(foggy.names()).toMatchObject({ "c[2][0x20]": "albedo", "c[4]": "Material", "c[4][0x10]": "fogColor" });
  });

  test("BNSH has its reflection's names", () => {
    const slots = [{ tint: 0, unused: -1 }, { color: 0 }, { sky: 1 }, { Light: 2 }, { Counts: 1 }];
    expect(loadShader(bnsh([[{ ...fragment, slots }]])).entries[0].names()).toMatchObject({
      input0: "tint",
      output0: "color",
      "c[2][0x28]": "sky",
      "c[5]": "Light",
      "c[0][0x520]": "Counts",
    });
  });

  test("a damaged entry costs only itself, and an unknown version is named", () => {
    const file = sarc({ a: damaged(pack, 0x10 + 0x6f8, 1 << 30), b: damaged(bfsha([shadingModel()]), 10, 0xfeff0006) });
    expect(namesIn(file)).toEqual(["a/fragment", "a/vertex", "b"]);
    expect(compile(file, { entry: "a/vertex" }).reflection.stage).toBe("vertex");
    expect(thrownBy(() => compile(file, { entry: "a/fragment" })).message).toMatch(/damaged/);
    expect(thrownBy(() => compile(file, { entry: "b" })).message).toMatch(/BFSHA file has the unknown version 6\.1\.5/);
  });

  test("what is unpacked is bounded", () => {
    const nest = (depth) => (depth === 0 ? pack : sarc({ inner: nest(depth - 1) }));
    expect(thrownBy(() => compile(nest(9))).kind).toBe("limit");
    expect(thrownBy(() => compile(zstd(Buffer.alloc(80 << 20), "-1"))).kind).toBe("limit");
    expect(thrownBy(() => compile(damaged(yaz0(pack), 4, 0xffffff7f))).kind).toBe("input");
  });
});

describe.each([
  ["yuzu 11", (list) => yuzuCache(list), { buffer: 7, "3d": 4 }],
  ["Eden 15", (list) => yuzuCache(list, 15), { buffer: 7, "3d": 4 }],
  ["Eden 18", (list) => yuzuCache(list, 18), { buffer: 7, "3d": 4 }],
  ["a fork's 99", (list) => damaged(yuzuCache(list, 15), 8, 99), { buffer: 7, "3d": 4 }],
  ["Ryujinx", (list) => sarc(ryujinxCache(list)), { buffer: 6, "3d": 2 }],
])("the cache of %s", (_, write, types) => {
  test("has each shader once for each state that it depends on", () => {
    const other = fragmentShader(0.5, "MOV R1, RZ, 0xf");
    const file = write([
      { shaders: [vertex, fragment] },
      { shaders: [compute] },
      { shaders: [vertex, { ...other, earlyTests: true }], topology: 5, unsignedAttributes: [9] },
      { shaders: [vertex, fragment], unsignedAttributes: [1] },
    ]);
    expect(contentsOf(file)).toEqual(contents(...[vertex, fragment, compute, other, vertex].map(bare)));
    expect(loadShader(file).entries.map(({ state }) => state)).toMatchObject([
      { attributeTypes: ["float", "float"] },
      { earlyFragmentTests: false },
      { workgroupSize: [4, 1, 1], sharedBytes: 256 },
      { earlyFragmentTests: true },
      { attributeTypes: ["float", "uint"] },
    ]);
  });

  test("names a shader by the hash that its padded code has", () => {
    const padded = loadShader(Buffer.concat([vertex.code, assembleMaxwell("NOP; NOP; NOP")], 1024));
    expect(namesIn(write([{ shaders: [vertex] }]))).toEqual([`vertex-${hashOf(padded, padded.entries[0])}`]);
  });

  test("gives the shapes of textures", () => {
    const shapeOf = (body, type) =>
      compile(write([{ shaders: [{ ...computeShader(body), textures: { 32: type } }] }])).reflection.separate_images[0]
        .shape;
    expect(shapeOf("TLD.1D.LZ R0, R0, RZ, 0x1, PT, 0x8", types.buffer)).toBe("buffer");
    expect(shapeOf("TXQ R0, RZ, 0x1, 0x1, 0x8", types["3d"])).toBe("3d");
  });

  test("gives jump tables", () => {
    const shader = computeShader(`IMNMX.U32 R1, R0, 0x1, PT; SHL R1, R1, 0x2; LDC R1, c[0x1][R1+0x0]; BRX [R1+0x0]
      MOV32I R0, 0x5, 0xf; IADD R0, R0, 0xa`);
    expect(stored(write([{ shaders: [{ ...shader, jumpTable: [0, 16] }] }]))).toEqual([15, 11, 12, 13]);
  });
});

const ENDLESS_WEIGHTS = `
  KLUv/QRYzQgA4k0rYvHnKwyQwavVbGiR6m64Wl/2rNWwpfl4CCvg3mlRVkw4yv+1RoBOvmxN7r1T0kuH9BrSQ0sZ1PVUvUrL7JYm
  A9XBPG0wWbSUQV1PlXRRaQDZm9fxIQHjZmLx5ytQHDwfAdllKjPA5VijiamLAJVjjRamKgfKo524Y42aqU/a/yA6VugyFS9oZ5yu
  qWgMEBBJg8RyVkf+g2fVwTxtHfAq8gv8iiICIvmB//Ez/04yIGCTaFoYA82VQjjYGLQy5maw7cYXnoztxmxDjR67/nBNYaw2Hggy
  dj0JApgxBosPGwgKnjBLwe6EQIWTNDgFQwBfbijn1QAAAIABIyEzQYR9OJPSKCAnWGAjvVfvPP5wTWGxpnF/8QSCE6vf`;

test.each([
  ["Brotli stream", () => unpackBrotli(Buffer.from("193e000024c5c2c61a09699049461606d21e9945", "hex"), 64)],
  ["zstd file", () => loadShader(Buffer.from(ENDLESS_WEIGHTS, "base64"))],
])("a %s on which its decoder would hang is damaged", (what, open) => {
  const failure = runInNewContext("work()", { work: () => thrownBy(open) }, { timeout: 60_000 });
  expect(failure.message).toContain(`${what} is damaged`);
});

test("a yuzu cache is read on both sides of damage, and OpenGL's is read too", () => {
  const list = [1, 2, 3].map((index) => ({ shaders: [vertex, fragmentShader(1, `MOV32I R1, 0x${index}, 0xf`)] }));
  expect(namesIn(yuzuCache(list, 10, true))).toEqual(namesIn(yuzuCache(list)));
  const [first, one, , three] = namesIn(yuzuCache(list));
  const second = yuzuCache(list.slice(0, 1)).length;
  const lost = `pipeline-at-0x${second.toString(16)}`;
  expect(namesIn(damaged(yuzuCache(list), second + 4, 0x7fff0000))).toEqual([first, one, three, lost]);
  expect(namesIn(yuzuCache(list).subarray(0, second + 500))).toEqual([first, one, lost]);
  expect(thrownBy(() => loadShader(damaged(yuzuCache(list), 8, 3).subarray(0, -9))).message).toMatch(/version 3/);
});

describe("the command", () => {
  const command = buildCommand();
  const within = (files) => {
    const cwd = writeTree(scratchFolder(), files);
    return { cwd, run: (...args) => runCommand(command, args, { cwd }) };
  };

  test("finds a control file by its contents, and by its name among those that fit", () => {
    const [a, b, c] = [1, 2]
      .map((size) => ({ ...compute, workgroupSize: [size, 1, 1] }))
      .concat(fragment)
      .map(nvnSections);
    const files = {
      "a.code": a.code,
      "a.ctl": a.control,
      "b.code": b.code,
      "b.ctl": b.control,
      x: c.code,
      y: c.control,
      z: a.code,
    };
    const { run } = within(files);
    const entryOf = (file) => JSON.parse(run("inspect", file, "--json").stdout).entries[0];
    expect(entryOf("b.code").state.workgroupSize).toEqual([2, 1, 1]);
    expect(entryOf("x").hash).toBe(loadShader(pack).entries[0].member.hash);
    expect(run("inspect", "z").stderr).toMatch(/a\.ctl and b\.ctl both fit/);
  });

  test("compiles each distinct shader of a folder once, and later only what is new", () => {
    const list = Array.from({ length: 11 }, (_, index) => ({
      shaders: [vertex, fragmentShader(1, `MOV32I R1, ${index}, 0xf`)],
    }));
    const cache = (count) =>
      Object.fromEntries(
        Object.entries(ryujinxCache(list.slice(0, count))).map(([name, bytes]) => [`in/${name}`, bytes]),
      );
    const { cwd, run } = within({ ...cache(10), "in/pack.bin": damaged(pack, 0x10 + 0x714, 9) });
    const build = () => {
      const { status, stderr } = run("compile", "in", "-o", "out", "--report", "report.json");
      expect([status, stderr]).toEqual([1, expect.stringMatching(/pack\.bin: fragment: .*names no stage/)]);
      return JSON.parse(readFileSync(join(cwd, "report.json"), "utf8"));
    };
    expect(build().counts).toMatchObject({ ok: 1, failed: 1, skipped: 3 });
    const entries = () => Object.keys(readTree(join(cwd, "out/.wavelift-cache"))).length;
    const before = entries();
    writeTree(cwd, cache(11));
    const outputs = build().files.flatMap(({ shaders }) => shaders.flatMap(({ output }) => output ?? []));
    expect([outputs.length, entries()]).toEqual([13, before + 1]);
    expect(outputs).toContain("pack.bin/vertex.spv");
    expect(run("inspect", "in/guest.toc").stdout.match(/^fragment-[\da-f]{16} /gm)).toHaveLength(11);
  });
});
