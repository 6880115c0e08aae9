import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { encodeFrame, FrameReader, FrameType } from "../../src/cli/serve/frames.js";
import { compile } from "../../src/index.js";
import { attempt, execute } from "../../tools/corpus/programs.js";
import { buildCommand, writeTree } from "../support/command.js";
import { scratchFolder } from "../support/scratch.js";
import { assemble, bytesOf, wordsOf } from "../support/toolchain.js";

const command = buildCommand();
const words = (...values) => bytesOf(Uint32Array.from(values));
const text = (bytes) => Buffer.from(bytes).toString();

/** Its descriptor lies in guest memory, and has a format that the output is specialised on. */
const CODE = assemble(
  "s_load_dwordx4 s[4:7], s[0:1], 0\ns_waitcnt 0\nbuffer_store_format_x v0, v0, s[4:7], 0 idxen\ns_endpgm",
);
const STATE = { isa: "rdna2", stage: "compute", rsrc2: 4, userData: [0x1000, 0x8000] };
const TABLE = words(0x2000, 24 << 16, 64, 0x1100dfac);
const readMemory = (address, length) => TABLE.subarray(address - 0x8000_0000_1000).subarray(0, length);

function startServer(...flags) {
  const child = spawn(process.execPath, [command, "serve", ...flags], { stdio: ["pipe", "pipe", "inherit"] });
  onTestFinished(() => child.kill("SIGKILL"));
  const frames = (async function* () {
    const reader = new FrameReader();
    for await (const chunk of child.stdout) yield* reader.push(chunk);
  })();
  const next = async () => (await frames.next()).value;
  const write = (bytes) => child.stdin.write(bytes);
  const send = (...frame) => write(encodeFrame(...frame));
  const failure = async () => {
    const { type, id, fields } = await next();
    expect(type).toBe(FrameType.error);
    return [id, wordsOf(fields[0])[0], JSON.parse(text(fields[2])).message];
  };
  return { child, next, write, send, failure };
}

async function greeted(...flags) {
  const server = startServer(...flags);
  server.send(FrameType.hello, 99, []);
  expect(await server.next()).toMatchObject({ type: FrameType.hello, id: 1 });
  return server;
}

test("a frame is laid out as documented, and survives any cutting of the stream", () => {
  const frame = encodeFrame(2, 7, ["{}", new Uint8Array()]);
  expect(Buffer.from(frame).toString("hex")).toBe("120000000200000007000000020000007b7d00000000");
  const stream = Buffer.concat([frame, frame, frame]);
  const property = fc.property(fc.array(fc.nat(stream.length)), (cuts) => {
    const reader = new FrameReader();
    const edges = [0, ...cuts.sort((a, b) => a - b), stream.length];
    const frames = edges.slice(1).flatMap((end, i) => reader.push(stream.subarray(edges[i], end)));
    expect(frames.map(({ id, fields }) => [id, ...fields.map(text)])).toEqual(Array(3).fill([7, "{}", ""]));
    expect(reader.incomplete).toBe(false);
  });
  fc.assert(property, { seed: 1 });
});

test("a request that waits for the host's memory does not hold up the next", async () => {
  const { next, send } = await greeted("--jobs", "2");
  send(FrameType.compile, 1, [JSON.stringify({ state: STATE, askHost: true }), CODE]);
  let frame = await next();
  send(FrameType.compile, 2, [JSON.stringify({ state: STATE }), CODE]);
  const unaided = await next();
  expect(unaided).toMatchObject({ type: FrameType.result, id: 2 });
  for (; frame.type === FrameType.readMemory; frame = await next()) {
    const [low, high, length] = wordsOf(frame.fields[0]);
    send(FrameType.data, 1, [readMemory(high * 2 ** 32 + low, length)]);
  }
  expect(frame.fields[0]).toEqual(bytesOf(compile(CODE, { state: { ...STATE, readMemory } }).spirv));
  expect(frame.fields[0]).not.toEqual(unaided.fields[0]);
});

test("a host that takes only ranges is asked for a page, once", async () => {
  const { next, send } = await greeted("--jobs", "1");
  send(FrameType.compile, 1, [JSON.stringify({ state: STATE, askHost: true }), CODE]);
  expect([...wordsOf((await next()).fields[0])]).toEqual([0x1000, 0x8000, 4096]);
  send(FrameType.data, 1, [Buffer.concat([TABLE], 4096)]);
  expect((await next()).fields[0]).toEqual(bytesOf(compile(CODE, { state: { ...STATE, readMemory } }).spirv));
});

test("the server goes on reading while the host reads nothing", async () => {
  const { child, next, send } = await greeted("--jobs", "1");
  // The errors, and then the last frame, are each far more than a pipe holds.
  for (let id = 1; id <= 20_000; id++) send(77, id, []);
  await new Promise((resolve) => child.stdin.write(encodeFrame(77, 1, [new Uint8Array(8 << 20)]), resolve));
  expect(await next()).toMatchObject({ type: FrameType.error, id: 1 });
});

test("no faulty frame ends the server", async () => {
  const { child, next, write, send, failure } = startServer("--jobs", "1");
  send(FrameType.compile, 1, ["", CODE]);
  expect(await failure()).toEqual([1, 2, "the first frame must be a hello"]);
  send(FrameType.hello, 1, []);
  await next();
  const faults = [
    [words(0), 0, 1, /too short/],
    [words(8, 77, 2), 2, 1, /type 77/],
    [words(12, FrameType.compile, 3, 100), 3, 1, /runs past the end/],
    [encodeFrame(FrameType.compile, 4, ["{}"]), 4, 1, /two fields/],
    [encodeFrame(FrameType.compile, 5, ["{", CODE]), 5, 1, /not JSON/],
    [encodeFrame(FrameType.compile, 6, ['{"entri": "k"}', CODE]), 6, 1, /the nearest is "entry"/],
    [encodeFrame(FrameType.compile, 7, ["", words(1, 2, 3)]), 7, 1, /no known container/],
    [encodeFrame(FrameType.compile, 8, ['{"state": {"constantBuffers": {"0": "a.bin"}}}', CODE]), 8, 2, /no files/],
    [encodeFrame(FrameType.data, 9, []), 9, 2, /not waiting/],
    [Buffer.concat([words(130 << 20, FrameType.compile, 10)], (130 << 20) + 4), 10, 4, /exceeds 128 MiB/],
  ];
  for (const [bytes, id, code, message] of faults) {
    write(bytes);
    expect(await failure()).toEqual([id, code, expect.stringMatching(message)]);
  }
  send(FrameType.compile, 11, ["", CODE]);
  child.stdin.end(words(50));
  expect(await failure()).toEqual([0, 1, "the input ends inside a frame"]);
  const exit = once(child, "exit");
  expect(await next()).toMatchObject({ type: FrameType.result, id: 11 });
  expect(await exit).toEqual([0, null]);
});

test("a request whose read is answered too late gets one error, and the next ones are served", async () => {
  const { next, send, failure } = await greeted("--jobs", "1", "--time-limit", "4");
  send(FrameType.compile, 1, [JSON.stringify({ state: STATE, askHost: true }), CODE]);
  send(FrameType.compile, 2, ["", CODE]);
  expect((await next()).type).toBe(FrameType.readMemory);
  expect(await failure()).toEqual([1, 4, "it was not compiled after 4 s"]);
  expect(await next()).toMatchObject({ type: FrameType.result, id: 2 });
  send(FrameType.data, 1, [TABLE.subarray(0, 4)]);
  send(FrameType.compile, 3, ["", CODE]);
  expect(await next()).toMatchObject({ type: FrameType.result, id: 3 });
});

test("the C++ example compiles through the client, answers reads, and goes on after a failure", () => {
  const cwd = writeTree(scratchFolder(), {
    "bad.bin": CODE,
    "bad.bin.state.json": "{ oops",
    "a.bin": CODE,
    "a.bin.state.json": STATE,
    "b.bin": CODE,
    "table.bin": TABLE,
  });
  execute("g++", [
    "-std=c++17",
    "-Wall",
    "-Wextra",
    "-Werror",
    "-Iinclude",
    "examples/cpp/client.cpp",
    "-o",
    join(cwd, "client"),
  ]);
  const args = ["--memory", "800000001000", "table.bin", "--in-flight", "3", command, "bad.bin", "a.bin", "b.bin"];
  const { status, stdout, stderr } = attempt(join(cwd, "client"), args, { cwd });
  expect([status, stderr, text(stdout)]).toEqual([
    1,
    expect.stringMatching(/^bad.bin: line 1 is not JSON/),
    expect.stringMatching(/^2 compiled/),
  ]);
  expect(wordsOf(readFileSync(join(cwd, "a.bin.spv")))).toEqual(
    compile(CODE, { state: { ...STATE, readMemory } }).spirv,
  );
});
