/** The C++ client and the real server, under the sanitizers. */
import { join } from "node:path";
import { expect, test } from "vitest";
import { compile } from "../../src/index.js";
import { ps5Header } from "../../tools/corpus/containers.js";
import { buildDriver, drive, guestStep } from "../../tools/kit/driver.js";
import { programOf } from "../../tools/kit/parity.js";
import { buildCommand, writeTree } from "../support/command.js";
import { bufferDescriptor, INPUT, pointer, TABLE } from "../support/guest-memory.js";
import { codeOf, compileFor, hexOf, region, STATE, source, TYPED, typedDraw } from "../support/kit.js";
import { scratchFolder } from "../support/scratch.js";

const server = [process.execPath, buildCommand(), "serve", "--jobs", "1"];
const ASKING = { askHost: true, state: STATE };

/** What the steps print, once the client has connected. */
const session = (steps, command = server) => drive([buildDriver()], [["connect", ...command], ...steps]).slice(1);

test("a request takes a round trip for each link of its chains, however many there are", () => {
  const offsets = Array.from({ length: 12 }, (_, index) => index);
  const load = (index) =>
    `s_load_dwordx2 s[2:3], s[0:1], ${8 * index}\ns_load_dwordx4 s[4:7], s[2:3], 0\nbuffer_store_format_x v0, v0, s[4:7], 0 idxen`;
  const code = codeOf(offsets.map(load).join("\n"));
  const inner = (index) => TABLE + 0x10_0000 * (index + 1);
  const descriptor = (index) => bufferDescriptor(INPUT + 256 * index, 64, { stride: 4, format: 20 + (index % 3) });
  const regions = offsets.map((index) => region(inner(index) + 4 * index, descriptor(index)));
  const draw = {
    userData: pointer(TABLE),
    regions: [
      region(
        TABLE,
        regions.flatMap(({ address }) => pointer(address)),
      ),
      ...regions,
    ],
  };
  const { spirv, reflection } = compileFor(code, draw);
  const withUserData = { askHost: true, state: { ...STATE, userData: draw.userData } };
  const printed = session([
    ...[guestStep(draw), source(code, ASKING), source(code, withUserData)],
    ...[
      ["submit", 0, 0, 1],
      ["submit", 1, 0, 0],
      ["derive", JSON.stringify(reflection)],
      ["derive", "{}"],
    ],
    ...[1, 2, 3, 4].map((ticket) => ["result", ticket]),
  ]);
  const programs = [hexOf(programOf(reflection))];
  expect(printed.slice(-4)).toMatchObject([
    // With a draw, the tables go along.
    { code: hexOf(spirv), programs, roundTrips: 1 },
    { code: hexOf(spirv), programs, roundTrips: 3 },
    { status: 0, programs },
    { status: 1, message: expect.stringMatching(/no reflection/) },
  ]);
});

test("a PS5 header goes with its code", () => {
  const code = codeOf("v_mov_b32 v1, 1");
  const header = ps5Header({ type: 0, code, sh: { 519: 24, 520: 2, 521: 1 } });
  const printed = session([source(code, {}, header), ["submit", 0, 0, 0], ["result", 1]]);
  const { spirv, reflection } = compile(code, { ps5Header: header });
  expect([printed[2].code, reflection.entryPoints[0].workgroup_size]).toEqual([hexOf(spirv), [24, 2, 1]]);
});

test("requests are taken by priority, can be cancelled, and are refused while too many are in flight", () => {
  // The only worker waits for the first one's memory until the client polls.
  const printed = session([
    ...[guestStep(typedDraw()), source(TYPED, ASKING), ["capacity", 5]],
    ...[0, 1, 2, 3, 4, 5].map((priority) => ["submit", 0, priority === 0 ? 9 : priority, 1]),
    ...[
      ["cancel", 5],
      ["priority", 2, 7],
      ["result", 2],
      ["done", 1],
      ["done", 4],
      ["done", 3],
    ],
    ...[
      ["result", 4],
      ["done", 3],
      ["result", 3],
      ["done", 5],
    ],
  ]);
  expect(printed.slice(3, 9)).toEqual([1, 2, 3, 4, 5, 0]);
  expect(printed.slice(11)).toMatchObject([
    { status: 0 },
    1,
    0,
    0,
    { status: 0 },
    0,
    { status: 0 },
    { thrown: "no such request" },
  ]);
});

test("a server that is killed at random moments loses no request, and gives a clean run's bytes", () => {
  const sources = [TYPED, codeOf("v_mov_b32 v1, 1"), Uint8Array.of(1, 2, 3, 4)].map((code) =>
    source(code, { askHost: true, state: { ...STATE, userData: pointer(TABLE) } }),
  );
  const steps = [guestStep(typedDraw()), ...sources, ...sources.slice(0, 1), ["capacity", 16], ["storm", 12, 0]];
  const [clean, , stormy] = session([...steps, ["kill"], ["storm", 120, 4]]).slice(-3);
  expect(new Set(clean.outputs).size).toBe(3);
  expect(stormy.outputs).toEqual(Array(10).fill(clean.outputs).flat());
  expect(stormy.restarts).toBeGreaterThan(0);
});

/** It speaks only the first release's frames, answers with the number of fields, and dies of the code "poison". */
const OLD_SERVER = String.raw`
  frame() { printf "\\$(printf %o "$1")\\0\\0\\0\\$2\\0\\0\\0"; }
  word() { head -c 4 | od -An -tu4; }
  while size=$(word) && [ -n "$size" ]; do
    type=$(word); id=$(printf "\\\\%o\\\\0\\\\0\\\\0" $(word)); rest=$(head -c $((size - 8)) | tr -dc a-z)
    case $((type))$rest in
      1) frame 13 1; printf "$id\\1\\0\\0\\0v" ;;
      2*poison*) exit ;;
      2*) frame 20 3; printf "$id"; head -c 12 /dev/zero ;;
      *) exit ;;
    esac
  done`;

test("a request that kills its server fails alone, also on a server of the first release", () => {
  const script = join(writeTree(scratchFolder(), { "server.sh": OLD_SERVER }), "server.sh");
  const submits = [0, 1, 0].map((index) => ["submit", index, 0, 0]);
  const steps = [
    source("fine", {}),
    source("poison", {}),
    ...submits,
    ...[1, 2, 3].map((ticket) => ["result", ticket]),
  ];
  expect(session(steps, ["sh", script]).slice(-3)).toMatchObject([
    { status: 0 },
    { status: 70, message: expect.stringMatching(/ended each time/) },
    { status: 0 },
  ]);
});

test("what is no server is reported", () => {
  const [missing, silent] = drive(
    [buildDriver()],
    [
      ["connect", "/no/such/wavelift"],
      ["connect", "true"],
    ],
  );
  expect([missing.thrown, silent.thrown]).toEqual([expect.stringMatching(/^cannot start/), "wavelift has ended"]);
});
