/** The shader cache, with the real server, under the sanitizers. */
import { cpSync, readdirSync, readFileSync, statSync, truncateSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { Cache } from "../../src/cli/folder/cache.js";
import { compilePipeline, decompile, resolveBindings } from "../../src/index.js";
import { spirvOfGlsl } from "../../tools/conformance/run/glsl.js";
import { acoDrawJob } from "../../tools/corpus/aco/draw.js";
import { bytesOf } from "../../tools/corpus/bytes.js";
import { sceneNamed } from "../../tools/corpus/scenes/catalogue.js";
import { buildDriver, drive, guestStep, inputsOf } from "../../tools/kit/driver.js";
import { asNative, comparable } from "../../tools/kit/parity.js";
import { buildCommand, writeTree } from "../support/command.js";
import { INPUT, TABLE } from "../support/guest-memory.js";
import {
  codeOf,
  compileFor,
  hexOf,
  pointersDraw,
  STATE,
  source,
  TWO_POINTERS,
  TYPED,
  typedDraw,
} from "../support/kit.js";
import { bundleFolder, scratchFolder } from "../support/scratch.js";

const command = buildCommand();
const REFUSED = codeOf("s_rfe_b64 s[0:1]");
const [floats, integers] = [typedDraw(), typedDraw({ format: 5 })];

/** One start of a game. Source 0 has variants, and source 1 cannot be translated. */
function play(folder, steps, { host = "", flags = [] } = {}) {
  const open = ["open", host, process.execPath, command, "serve", "--jobs", "1", "--cache", folder, ...flags];
  const printed = drive([buildDriver()], [source(TYPED), source(REFUSED), open, ...steps]);
  return printed.filter((line) => line !== null);
}

function ready(draw, options) {
  const { spirv, reflection } = compileFor(TYPED, draw, options);
  return { status: "ready", code: [hexOf(spirv)], modules: [asNative(resolveBindings(reflection, inputsOf(draw)))] };
}

const entriesOf = (folder) =>
  readdirSync(folder, { recursive: true })
    .map((name) => join(folder, name))
    .filter((path) => statSync(path).isFile());

const NOT_YET = { status: "not yet" };
const FAILED = { status: "failed", message: expect.stringMatching(/s_rfe_b64/) };
const EVERY_DRAW = [guestStep(floats), ["find", 0], guestStep(integers), ["find", 0], ["find", 1], ["settle"]];
const EVERY_ANSWER = [ready(floats), ready(integers), FAILED];

const played = bundleFolder();
const copyOfPlayed = () => {
  const folder = scratchFolder();
  cpSync(played, folder, { recursive: true });
  return folder;
};

test("a miss is not yet there, a changed descriptor gets a variant, and a hit allocates nothing", () => {
  const moved = typedDraw({ table: TABLE + 0x5000, address: INPUT + 0x100 });
  const printed = play(played, [
    ...[
      guestStep(floats),
      ["find", 0],
      ["find", 1],
      ["settle"],
      ["find", 0],
      guestStep(moved),
      ["find", 0],
      ["find", 1],
    ],
    // The guest has reused its tables by the time that the server looks at this miss.
    ...[guestStep(integers), ["find", 0], guestStep({}), ["settle"], guestStep(integers), ["find", 0]],
    ...[guestStep(floats), ["find", 0], ["time", 0, 1, 0, 1, 0]],
  ]);
  expect(printed).toMatchObject([
    ...[NOT_YET, NOT_YET, { compiles: 2, variants: 1 }, ready(floats), ready(moved), FAILED],
    ...[NOT_YET, { compiles: 3, variants: 2 }, ready(integers), ready(floats), { allocations: 0, misses: 0 }],
  ]);
});

test("a compile that failed because the guest had moved on is tried again, with more copied", () => {
  const reused = typedDraw({ format: 127 });
  const missed = [guestStep(floats), ["find", 0], guestStep(reused), ["settle"]];
  expect(play(scratchFolder(), [...missed, ["find", 0], ...missed, guestStep(floats), ["find", 0]])).toMatchObject([
    ...[NOT_YET, { variants: 0 }, { status: "failed", message: expect.stringMatching(/unknown format 127/) }],
    ...[NOT_YET, { variants: 1 }, ready(floats)],
  ]);
});

test("a failure for want of a part of the draw ends when that is given", () => {
  const steps = [guestStep({ ...floats, userData: [] }), ["wait", 0], guestStep(floats), ["wait", 0]];
  const lacking = { status: "failed", message: expect.stringMatching(/needed but was not given/) };
  expect(play(scratchFolder(), steps)).toMatchObject([lacking, ready(floats)]);
});

test("a second start compiles nothing, and a draw that cannot be bound says why", () => {
  const broken = { ...floats, regions: floats.regions.slice(0, 1) };
  const steps = [...EVERY_DRAW, guestStep(broken), ["wait", 0], ["find", 0], ["settle"]];
  const outside = { status: "failed", message: expect.stringMatching(/lies at 0x800000130000, outside/) };
  expect(play(copyOfPlayed(), steps)).toMatchObject([
    ...EVERY_ANSWER,
    { compiles: 0 },
    outside,
    outside,
    { compiles: 1 },
  ]);
});

test("for another device it is all built again, also by a server that was killed", () => {
  const folder = copyOfPlayed();
  const host = { bindings: { buffers: { set: 3, binding: 1 } } };
  const steps = [["kill"], ["settle"], ...EVERY_DRAW];
  expect(play(folder, steps, { host: JSON.stringify(host) }).slice(1)).toMatchObject([
    ...[ready(floats, { host }), ready(integers, { host }), { status: "failed" }],
    { compiles: 0, restarts: 1 },
  ]);
  expect(entriesOf(folder)).toHaveLength(3);
});

test("what an earlier wavelift kept is built again without the game", () => {
  const folder = scratchFolder();
  cpSync(join(import.meta.dirname, "earlier-cache"), folder, { recursive: true });
  const builds = () => new Cache(folder).list().map(({ key }) => new Cache(folder).peek(key).build);
  const [before] = builds();
  expect(play(folder, [["settle"], ...EVERY_DRAW]).slice(1)).toMatchObject([...EVERY_ANSWER, { compiles: 0 }]);
  expect(builds().map((build) => build === before)).toEqual([false, false, false]);
});

test("a damaged entry is dropped alone", () => {
  const folder = copyOfPlayed();
  const [, middle, largest] = entriesOf(folder).sort((a, b) => statSync(a).size - statSync(b).size);
  const bytes = readFileSync(largest);
  bytes[bytes.length - 99] ^= 1;
  writeFileSync(largest, bytes);
  expect(play(folder, [["settle"]])).toMatchObject([{ variants: 1 }]);
  truncateSync(middle, 500);
  const steps = [guestStep(floats), ["find", 1], ["wait", 0], ["settle"]];
  expect(play(folder, steps)).toMatchObject([FAILED, ready(floats), { compiles: 1, variants: 1 }]);
  expect(entriesOf(folder)).toHaveLength(2);
});

test("a replacement takes the place of what was kept, and goes with its file", () => {
  const glsl = decompile(TYPED, { state: { ...STATE, ...inputsOf(floats) } });
  const spirv = bytesOf(spirvOfGlsl(glsl));
  const hash = /Shader (\w+)/.exec(glsl)[1];
  const mods = writeTree(scratchFolder(), { [`${hash}.spv`]: spirv });
  const folder = copyOfPlayed();
  const steps = [["settle"], guestStep(floats), ["wait", 0]];
  const replaced = ready(floats, { replacements: new Map([[hash, { name: "", spirv }]]) });
  expect(replaced.code).not.toEqual(ready(floats).code);
  expect(play(folder, steps, { flags: ["--replace", mods] })[1]).toMatchObject(replaced);
  expect(play(folder, steps)[1]).toMatchObject(ready(floats));
});

test("past its limit, what has gone unused the longest goes, and nothing that is not the cache's", () => {
  const folder = copyOfPlayed();
  const own = entriesOf(folder);
  for (const path of own) utimesSync(path, 1000, 1000);
  play(folder, [guestStep(integers), ["find", 0], ["settle"]]);
  const filler = new Cache(folder);
  filler.set(Buffer.alloc(32), new Uint8Array(2 ** 20 - Math.max(...own.map((path) => statSync(path).size)) - 100));
  utimesSync(join(folder, "00", "0".repeat(62)), 2000, 2000);
  writeFileSync(join(folder, "notes.bin"), new Uint8Array(2 << 20));
  const steps = [guestStep(integers), ["find", 0], guestStep(floats), ["find", 0], ["forget", 0], ["settle"]];
  expect(play(folder, steps, { flags: ["--cache-limit", "1"] })).toMatchObject([
    ready(integers),
    NOT_YET,
    { variants: 1 },
  ]);
  expect(statSync(join(folder, "notes.bin")).size).toBe(2 << 20);
});

test("pointers that come to share an allocation get a variant", () => {
  const draws = [pointersDraw(), pointersDraw(INPUT + 64)];
  const code = draws.map((draw) => [hexOf(compileFor(TWO_POINTERS, draw).spirv)]);
  const steps = [source(TWO_POINTERS), ...draws.flatMap((draw) => [guestStep(draw), ["wait", 2]])];
  expect(play(scratchFolder(), steps).map((found) => found.code)).toEqual(code);
  expect(code[0]).not.toEqual(code[1]);
});

test("a pipeline is one lookup, with a draw for each shader", () => {
  const { shaders, memory } = acoDrawJob(sceneNamed("gl-transitions/Swirl"));
  const draws = shaders.map(({ state }) => ({ userData: state.userData, regions: memory }));
  const stages = shaders.map(({ state: { userData, ...state } }) => ({ state }));
  const linked = compilePipeline({
    stages: shaders.map(({ code, state }, index) => ({ shader: code, state: { ...state, ...inputsOf(draws[index]) } })),
  });
  const steps = [[...source(shaders[0].code, { stages }), shaders[1].code, ""], guestStep(...draws), ["wait", 2]];
  const [{ code, modules }] = play(scratchFolder(), steps);
  expect(code).toEqual(linked.stages.map(({ spirv }) => hexOf(spirv)));
  for (const [index, stage] of linked.reflection.stages.entries()) {
    expect(comparable(modules[index], stage)).toEqual(asNative(resolveBindings(stage, inputsOf(draws[index]))));
  }
});
