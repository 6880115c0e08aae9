import { describe, expect, test } from "vitest";
import { f16ToBits, f32ToBits } from "../../src/ir/bits.js";
import { interpreter } from "../../tools/conformance/run/devices.js";
import { bytesOf, wordsOf } from "../../tools/corpus/bytes.js";
import { needing } from "../support/failures.js";
import { irAfter, programOf, runRows, runThreads } from "../support/maxwell.js";

const range = (length, each = (index) => index) => Array.from({ length }, (_, index) => each(index));

test("narrow loads extend, and narrow stores leave their neighbours", () => {
  const body = `
    LD.E.S8 R8, [R30+0x1], PT; LDG.E.U16 R9, [R30+0x2]; STL.64 [0x8], R0; STL.U8 [0xd], RZ; LDL R10, [0xc]
    ST.E.U16 [R30+0x12], R0, PT; LDG.E R11, [R30+0x10]`;
  expect(runRows(body, [[0x8899aabb, 0x11223344, 0, 0, 0x55667788]])[0]).toEqual([
    0xffffffaa, 0x8899, 0x11220044, 0xaabb7788,
  ]);
});

test("LDC indexes a bank, or the banks", () => {
  const banks = { 2: [10, 11, 0x80ff0c], 3: [20, 21, 22] };
  const body = "LDC R8, c[0x2][R0+0x4]; LDC.IS R9, c[0x2][R1+0x4]; LDC.S8 R10, c[0x2][0xa]; LDC.IL R11, c[0x2][R1-0x4]";
  const state = { readConstantBank: (_bank, _offset, length) => new Uint8Array(length) };
  expect(runRows(body, [[4, 0x10004]], { banks, state })[0]).toEqual([0x80ff0c, 22, 0xffffff80, 20]);
});

describe("a bank that is chosen at run time", () => {
  const banks = { 3: [30, 31], 4: [40, 41], 13: [130, 131], 14: [140, 141] };
  const bound = ({ shader }) => shader.reflection.ubos.map(({ source }) => source.bank).sort((x, y) => x - y);

  test.each([
    ["IS", [31, 41, 0, 131, 141, 0]],
    ["IL", [31, 41, 0, 131, 141, 0]],
    ["ISL", [31, 41, 0, 131, 0, 0]],
  ])("reads as zeros where there is none, with .%s", (mode, wanted) => {
    const rows = [0, 1, 2, 10, 11, 900].map((step) => [step << 16]);
    expect(runRows(`LDC.${mode} R8, c[0x3][R0+0x4]`, rows, { banks }).map(([word]) => word)).toEqual(wanted);
  });

  test("is one of those that its index can reach", () => {
    const body =
      "BFE.U32 R1, R0, 0x100; SHL R1, R1, 0x10; LOP.AND R2, PT, R0, 0x4; IADD R1, R1, R2; LDC.IS R8, c[0x3][R1]";
    const rows = runRows(body, [[0], [5]], { banks });
    expect([rows.map(([word]) => word), bound(rows)]).toEqual([
      [30, 41],
      [3, 4],
    ]);
  });
});

test.each([true, false])(
  "a bank outgrows the host's uniform buffers, where robustness is %s",
  (robustBufferAccess2) => {
    const host = { profile: { uniformBufferBytes: 16384, features: { robustBufferAccess2 } } };
    const options = { banks: { 2: range(0x4000) }, host };
    expect(runRows("LDC R8, c[0x2][R0]", [[8], [0xfff0], [0x10008]], options).map(([word]) => word)).toEqual([
      2, 0x3ffc, 0,
    ]);
  },
);

describe.each([
  ["lavapipe", {}],
  ["an arena", { device: interpreter(32), host: { pointers: "arena" } }],
])("an offset from a bank's pointer, on %s", (_, options) => {
  const wide = (high) => `IADD.CC R4, R0, c[0x1][0x0]; IADD.X R5, ${high}, c[0x1][0x4]`;
  /** The pointer leads to word 8 of 16. */
  function run(body, row) {
    const memory = [0x9000, 0x1_0000_9000].map((address, at) => ({
      address,
      bytes: bytesOf(Uint32Array.from(range(16, (index) => 100 * (at + 1) + index))),
    }));
    const rows = runRows(body, [row], { memory, banks: { 1: [0x9020, 0, 16] }, ...options });
    return {
      value: rows[0][0],
      after: wordsOf(rows.contents.get(memory[0])),
      raw: "pointers" in rows.shader.reflection.needs,
    };
  }

  test.each([
    [`${wide("RZ")}; LDG.E R8, [R4-0xc]`, [4], 106],
    [`SHR R1, R0, 0x1f; ${wide("R1")}; LDG.E R8, [R4]`, [-8], 106],
    [`${wide("R1")}; LDG.E R8, [R4]`, [4, 1], 209],
    [`MOV R1, 0x1, 0xf; ${wide("R1")}; LDG.E R8, [R4]`, [4], 209],
    ["IADD R4, R0, c[0x1][0x0]; MOV R5, c[0x1][0x4], 0xf; LDG.E R8, [R4]", [-4], 107],
    ["IADD.CC R4, -R0, c[0x1][0x0]; MOV R1, c[0x1][0x4], 0xf; IADD.X R5, -RZ, R1; LDG.E R8, [R4]", [12], 105],
    ["LEA.CC R4, PT, R0, c[0x1][0x0], 0x2; LEA.HI.X R5, PT, R0, c[0x1][0x4], 0x2, R1; LDG.E R8, [R4]", [-3, -1], 105],
  ])("may lead anywhere: %s", (body, row, value) => expect(run(body, row).value).toBe(value));

  test("may be negative in stores and atomics", () => {
    const { value, after } = run(`${wide("R1")}; STG.E [R4], R2; ATOM.E.ADD R8, [R4-0x4], R2`, [-8, -1, 7]);
    expect([value, after[5], after[6]]).toEqual([105, 112, 7]);
  });

  test.each([
    [`${wide("RZ")}; LDG.E R8, [R4+0x4]`, 110],
    [`LOP.AND R0, PT, R0, 0xff; IADD R0, R0, 0x8; ${wide("RZ")}; LDG.E R8, [R4-0x8]`, 109],
    [
      `IADD.CC R4, R0, c[0x1][0x0]; CAL high; LDG.E R8, [R4]; BRA end; high: IADD.X R5, RZ, c[0x1][0x4]; RET; end: NOP`,
      109,
    ],
    [`SHL R0, R29, 0x2; SHR R1, R0, 0x1f; ${wide("R1")}; LDG.E R8, [R4]`, 108],
    [
      `SHR R1, R0, 0x1f; ${wide("R1")}; IADD R3, R0, 0x4; ISETP.GT.U32.AND P0, PT, R3, c[0x1][0x8], PT; @!P0 LDG.E R8, [R4]`,
      109,
    ],
  ])("keeps its binding where it cannot be negative: %s", (body, value) => {
    expect(run(body, [4])).toMatchObject({ value, raw: false });
  });
});

test("a host that cannot bind memory twice reaches all of it through the arena", () => {
  const host = { pointers: "arena", profile: { features: { aliasedBindings: false } } };
  const body =
    "SHR R1, R0, 0x1f; IADD.CC R4, R0, c[0][0]; IADD.X R5, R1, c[0][4]; STG.E [R4], R2; LDG.E R8, [R30+0x14]";
  const rows = runRows(body, [[20, 0, 7]], { host, device: interpreter(32) });
  expect([rows[0][0], rows.shader.reflection.ssbos.map(({ source }) => source.kind)]).toEqual([7, ["arena"]]);
});

test.each([
  ["R0", [0x9000, 0, 16], false],
  ["R0", [0x9000, 0, 0], true],
  ["R29", [0x9000, 0, 0], false],
])("the reach of an offset %s from the pointer and size %j is assumed: %s", (offset, bank, assumed) => {
  const body = `LOP.AND R29, PT, R0, 0xfc; IADD.CC R4, ${offset}, c[0x1][0x0]; IADD.X R5, RZ, c[0x1][0x4]; LDG.E R8, [R4]`;
  const { shader } = runRows(body, [[0]], {
    banks: { 1: bank },
    memory: [{ address: 0x9000, bytes: new Uint8Array(16) }],
  });
  expect(shader.assumptions.some(({ id }) => id === "pointerReach")).toBe(assumed);
});

describe("a generic address", () => {
  const body = `STS [0x4], R2; STL [0x4], R3; LD.E R8, [R0], PT; ST.E [R0+0x4], R4, PT; LDS R9, [0x8]; LDL R10, [0x8]`;
  const sizes = { sharedBytes: 16, localBytes: 16 };
  const memory = [{ address: 0x1_0100_0000, bytes: bytesOf(Uint32Array.of(0, 33, 0)) }];
  const run = (low, high, state) =>
    runRows(`STS [0x8], RZ; STL [0x8], RZ; ${body}`, [[low, high, 11, 22, 44]], {
      state: { ...sizes, ...state },
      memory,
    });
  const fields = ({ shader }) => shader.assumptions.filter(({ id }) => id === "windows").map(({ field }) => field);

  test.each([
    ["shared", 0x300_0004, 0, [11, 44, 0, 0]],
    ["local", 0x100_0004, 0, [22, 0, 44, 0]],
    ["global", 0x100_0004, 1, [33, 0, 0, 0]],
  ])("reaches %s memory", (_, low, high, wanted) => {
    const rows = run(low, high, { sharedWindow: 0x300_0000, localWindow: 0x100_0000 });
    expect([rows[0], fields(rows)]).toEqual([wanted, []]);
  });

  test("is reported as global where the windows are not given", () => {
    expect(fields(run(0x100_0004, 1))).toEqual(["sharedWindow", "localWindow"]);
  });
});

describe.each([
  ["lavapipe", {}],
  ["the interpreter", { device: interpreter(32) }],
])("local memory on %s", (_, options) => {
  test("drops stores past its end, and reads zeros there", () => {
    const body =
      "STL.64 [0x0], R2; STL.64 [0x8], R2; STL.64 [R0], R4; STL.U8 [R0+0x1], R4; LDL.64 R8, [0x8]; LDL R10, [0x0]; LDL R11, [R0]";
    const rows = [8, 16, 0x4000, -8].map((at) => [at, 0, 1, 2, 0x303, 4]);
    expect([...runRows(body, rows, { state: { localBytes: 16 }, ...options })]).toEqual([
      [0x303, 4, 1, 0x303],
      ...Array(3).fill([1, 2, 1, 0]),
    ]);
  });

  test("may have a part at the highest addresses", () => {
    const body = "STL [0x4], R1; STL [R0], R2; STL [R0-0x8], R3; LDL R8, [0x4]; LDL R9, [-0x4]; LDL R10, [R0-0x8]";
    const state = { localBytes: 16, localHighBytes: 8 };
    expect(runRows(body, [[0xfffffc, 5, 6, 7]], { state, ...options })[0]).toEqual([5, 6, 0, 0]);
  });
});

test("an address that is no bank's goes through a pointer", () => {
  const memory = [{ address: 0x5_0000_0000, bytes: bytesOf(Uint32Array.of(7, 8, 9)) }];
  const results = runRows(
    "LDG.E R8, [R0+0x4]",
    [
      [0, 5],
      [4, 5],
    ],
    { memory },
  );
  expect(results.map(([word]) => word)).toEqual([8, 9]);
  expect(results.shader.reflection.needs.pointers).toBeDefined();
});

test("threads exchange words through shared memory across a barrier", () => {
  const body =
    "SHL R1, R0, 0x2; STS [R1], R0; MEMBAR.CTA; BAR.SYNC 0x0, 0x0, PT; LOP.XOR R1, PT, R1, 0xfc; LDS R8, [R1]";
  expect(runThreads(body, 64, { state: { sharedBytes: 256 } })).toEqual(range(64, (index) => 63 - index));
});

describe("atomics", () => {
  /** Every thread works on one word, which starts as `first`. */
  function wordsAfter(code, first, operands) {
    const region = { address: 0x9000, bytes: bytesOf(Uint32Array.of(first, 0)) };
    const body = `MOV32I R12, 0x9000, 0xf; ${code}`;
    return [...wordsOf(runRows(body, operands, { memory: [region] }).contents.get(region))];
  }
  const counts = range(8, (index) => [index - 3]);

  test.each([
    ["RED.ADD [R12], R0", 100, counts, 104],
    ["ATOM.MIN.S32 R8, [R12], R0", 100, counts, 2 ** 32 - 3],
    ["ATOM.MIN R8, [R12], R0", 100, counts, 0],
    ["ATOM.INC R8, [R12], R0", 0, range(8, () => [4]), 3],
    ["RED.DEC [R12], R0", 0, range(8, () => [4]), 2],
    ["RED.ADD.F32 [R12], R0", f32ToBits(1), range(8, () => [f32ToBits(0.5)]), f32ToBits(5)],
    ["ATOM.ADD.F16x2 R8, [R12], R0", 0, range(8, () => [0x3c003800]), (f16ToBits(8) << 16) | f16ToBits(4)],
    [
      "ATOM.CAS R8, [R12], R0, 0x0",
      5,
      [
        [4, 40],
        [5, 50],
        [6, 60],
      ],
      50,
    ],
  ])("%s", (code, first, operands, last) => expect(wordsAfter(code, first, operands)).toEqual([last, 0]));

  test("a 64-bit addition carries", () => {
    needing("no 64-bit atomics", () =>
      expect(
        wordsAfter("RED.ADD.U64 [R12], R0", 2 ** 32 - 1, [
          [1, 0],
          [2, 3],
        ]),
      ).toEqual([2, 4]),
    );
  });

  test("CAST tells the one thread whose store went through", () => {
    const body = "STS [0x0], RZ; BAR.SYNC 0x0, 0x0, PT; MOV R2, RZ, 0xf; IADD R3, R0, 0x1; ATOMS.CAST R8, [0x0], R2";
    expect(runThreads(body, 8).toSorted()).toEqual([0, 0, 0, 0, 0, 0, 0, 1]);
  });
});

describe.each([
  ["lavapipe", {}],
  ["a host with subgroups of 32", { device: interpreter(32) }],
])("a warp on %s", (_, options) => {
  test("votes count the threads whose predicate holds", () => {
    const body = `
      LOP.AND.NZ RZ, P0, R0, 0x1; ISETP.LT.AND P1, PT, R0, 0x24, PT
      @P1 VOTE.ANY R8, P2, P0; VOTE.ALL RZ, P3, P1; VOTE.EQ RZ, P4, P0; P2R.PR R9, RZ, 0x18; S2R R10, SR_LTMASK`;
    const rows = runRows(
      body,
      range(64, (index) => [index]),
      options,
    );
    expect([0, 31, 33, 40].map((index) => rows[index].slice(0, 3))).toEqual([
      [0xaaaaaaaa, 8, 0],
      [0xaaaaaaaa, 8, 0x7fffffff],
      [0xa, 0, 1],
      [0, 0, 0xff],
    ]);
  });

  test("shuffles stay in their segment", () => {
    const body = `
      SHFL.UP R8, P0, R0, 0x2, 0x1800; SHFL.DOWN R9, PT, R0, 0x3, 0x1f; SHFL.IDX R10, PT, R0, R1, 0x101f; P2R.PR R11, RZ, 0x1`;
    const rows = runRows(
      body,
      range(32, (lane) => [100 + lane, 3 * lane]),
      options,
    );
    const wanted = (lane) => [
      lane % 8 < 2 ? lane : lane - 2,
      lane > 28 ? lane : lane + 3,
      (lane & 16) | ((3 * lane) & 15),
    ];
    expect([...rows]).toEqual(
      range(32, (lane) => [...wanted(lane).map((source) => 100 + source), Number(lane % 8 >= 2)]),
    );
  });

  test("FSWZADD and MOV treat each lane of a quad in their own way", () => {
    const rows = runRows(
      "FSWZADD R8, R0, R1, 0x1b; MOV R9, R0, 0x6",
      range(4, () => [5, 3].map(f32ToBits)),
      options,
    );
    expect(rows.map((row) => row.slice(0, 2))).toEqual(
      [
        [8, 0],
        [-2, 5],
        [2, 5],
        [3, 0],
      ].map((row) => row.map(f32ToBits)),
    );
  });
});

describe("range checks", () => {
  const NAK =
    "IADD R3, R0, 0x3; ISETP.LT.U32.AND P0, PT, R3, c[0x1][0x8], PT; SSY j; @!P0 BRA z; LDG.E R8, [R4]; SYNC; z: MOV R8, RZ, 0xf; SYNC; j:";
  const NOUVEAU = "IADD R3, R0, 0x8; ISETP.GT.U32.AND P0, PT, R3, c[0x1][0x8], PT; @!P0 LD.E.64 R8, [R4], PT";
  const address = "IADD.CC R4, R0, c[0x1][0x0]; IADD.X R5, RZ, c[0x1][0x4]";
  const memory = [{ address: 0x9000, bytes: bytesOf(Uint32Array.from(range(8, (index) => index + 1))) }];
  const loaded = (body, offsets, robustBufferAccess2) => {
    const options = { memory, banks: { 1: [0x9000, 0, 12] }, host: { profile: { features: { robustBufferAccess2 } } } };
    return runRows(
      `${address}; ${body}`,
      offsets.map((offset) => [offset]),
      options,
    ).map((row) => row.slice(0, 2));
  };

  test.each([true, false])("end at the buffer's size, not the memory's, where robustness is %s", (robust) => {
    expect(loaded(NAK, [8, 12], robust)).toEqual([
      [3, 0],
      [0, 0],
    ]);
    expect(loaded(NOUVEAU, [0, 8], robust)).toEqual([
      [1, 2],
      [0, 0],
    ]);
  });

  test.each([true, false])("follow a descriptor set in memory, where robustness is %s", (robustBufferAccess2) => {
    const body = `MOV R4, c[0x1][0x0], 0xf; MOV R5, c[0x1][0x4], 0xf; LDG.E.CI.128 R4, [R4+0x10];
      IMNMX.U32 R3, R0, -0x4, PT; IADD R3, R3, 0x3; ISETP.LT.U32.AND P0, PT, R3, R6, PT; SSY j; @!P0 BRA z;
      IADD.CC R4, R4, R0; IADD.X R5, R5, RZ; LDG.E.CI R8, [R4]; SYNC; z: MOV R8, RZ, 0xf; SYNC; j:`;
    const set = { address: 0xa000, bytes: bytesOf(Uint32Array.of(0, 0, 0, 0, 0x9000, 0, 12, 0)) };
    const host = { profile: { features: { robustBufferAccess2 } } };
    const rows = runRows(body, [[8], [12], [-4]], { memory: [...memory, set], banks: { 1: [0xa000, 0] }, host });
    expect(rows.map(([word]) => word)).toEqual([3, 0, 0]);
    expect(irAfter("cleanup", programOf(body), { stage: "compute" })).not.toMatch(/branch|ult|select/);
  });

  test("a test of anything else stays as it is", () => {
    expect(loaded(NAK.replace("R0, 0x3", "R0, 0x7"), [4, 8], true)).toEqual([
      [2, 0],
      [0, 0],
    ]);
  });

  test("leave neither a branch nor a comparison", () => {
    expect(irAfter("cleanup", programOf(`${address}; ${NAK}`), { stage: "compute" })).not.toMatch(/branch|ult|select/);
  });
});

test.each([
  [
    "XMAD.U16.U16 R2, R0, R1, R3; XMAD.U16.U16.MRG R4, R0, R1.H1, RZ; XMAD.U16.U16.PSL.CBCC R8, R0.H1, R4.H1, R2",
    (a, b, c) => a * b + c,
  ],
  ["XMAD.U16.U16 R2, R0, 0x1234, R3; XMAD.U16.U16.PSL R8, R0.H1, 0x1234, R2", (a, _, c) => a * 0x1234n + c],
])("%s is one multiplication", (body, model) => {
  expect(irAfter("simplify", programOf(body), { stage: "compute" }).match(/imul|lshr|bitAnd/g)).toEqual(["imul"]);
  const row = [0x9e3779b9, 0x85ebca6b, 0, 0x12345];
  expect(runRows(body, [row])[0][0]).toBe(Number(BigInt.asUintN(32, model(...[0, 1, 3].map((at) => BigInt(row[at]))))));
});

test("an unsigned offset reaches past a pointer's size and its region, into memory that follows without a gap", () => {
  const memory = [0, 1].map((at) => ({ address: 0x5000 + 16 * at, bytes: bytesOf(new Uint32Array(4).fill(7 + at)) }));
  const body = "IADD.CC R2, R0, c[0x1][0x0]; IADD.X R3, RZ, c[0x1][0x4]; LDG.E R8, [R2]";
  const rows = runRows(body, [[0], [20]], { memory, banks: { 1: [0x5000, 0, 4] } });
  expect(rows.map(([word]) => word)).toEqual([7, 8]);
  expect(rows.shader.reflection.needs.pointers).toBeUndefined();
});
