import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { compile } from "../../src/api/compile.js";
import { bankReader, GuestMemory } from "../../src/formats/memory.js";
import { resolveBindings } from "../../src/host/resolve.js";
import { readJobFile } from "../../src/runtime/job/job-file.js";
import { runJob } from "../../src/runtime/job/run.js";
import { interpreter, lavapipe } from "../../tools/conformance/run/devices.js";
import { STRUCTURIZERS } from "../../tools/conformance/run/structurizers.js";
import { bytesOf, wordsOf } from "../../tools/corpus/bytes.js";
import { assembleMaxwell, offsetOf } from "../../tools/corpus/maxwell-assembler.js";
import { failureOf, programOf, runRows, runThreads } from "../support/maxwell.js";

const COMPUTE = { stage: "compute" };
/** Appends a digit to R8, so that it spells out the path taken. */
const mark = (digit) => `ISCADD R8, R8, 0x${digit}, 0x4`;
const ifBit = (predicate, bit) => `LOP.AND.NZ RZ, ${predicate}, R0, 0x${(1 << bit).toString(16)}`;

describe.each(STRUCTURIZERS)("under %s", (structurizer) => {
  const paths = (body, count, options = {}) => runThreads(body, count, { structurizer, ...options });

  test.each(["break-past-ssy", "irreducible-loop"])("the job %s saves what is expected", (name) => {
    const folder = join(import.meta.dirname, "../cases/maxwell", name);
    const { job } = readJobFile(join(folder, "job.json"));
    for (const device of [lavapipe(), interpreter(32)]) {
      const { contents } = runJob(job, device, { structurizer });
      expect(Buffer.from(contents.get(job.memory[0]))).toEqual(readFileSync(join(folder, "expected.bin")));
    }
  });

  test("each call returns to its own caller, past the tokens that the callee left", () => {
    const body = `
      ${ifBit("P0", 0)}; CAL outer; ${mark(1)}; CAL inner; BRA done
      outer: ${mark(2)}; CAL inner; ${mark(3)}; RET
      inner: SSY join; @P0 RET; ${mark(4)}; SYNC
      join: ${mark(5)}; RET
      done:`;
    expect(paths(body, 2)).toEqual([0x2453145, 0x231]);
  });

  test("PRET, PEXIT and PLONGJMP are popped by RET, EXIT and LONGJMP", () => {
    const body = `
      ${ifBit("P0", 0)}; PEXIT atExit; PLONGJMP landing; PRET second; BRA shared
      second: PRET third; BRA shared
      third: ${mark(3)}; EXIT
      shared: ${mark(1)}; @P0 LONGJMP; RET
      landing: ${mark(2)}; EXIT
      atExit: ${mark(4)}`;
    expect(paths(body, 2)).toEqual([0x1134, 0x124]);
  });

  test("a pop that twelve pushes reach tells them all apart", () => {
    const ways = Array.from({ length: 12 }, (_, way) => way);
    const body = `
      ${ways.map((way) => `ISETP.EQ.AND P0, PT, R0, ${way}, PT; @P0 BRA push${way}`).join("\n")}
      ${ways.map((way) => `push${way}: PBK landing${way}; BRA shared`).join("\n")}
      shared: SSY join; SYNC
      join: ${mark("f")}; BRK
      ${ways.map((way) => `landing${way}: ${mark(way.toString(16))}; BRA done`).join("\n")}
      done:`;
    expect(paths(body, 12)).toEqual(ways.map((way) => 0xf0 + way));
  });

  test("a pop that two pushes reach goes where the thread's own token says", () => {
    const body = `
      ${ifBit("P0", 0)}; ${ifBit("P1", 1)}; @P0 BRA odd
      PBK first; BRA shared
      odd: PBK second; SSY inner; @P1 BRA shared; SYNC
      inner: ${mark(4)}
      shared: ${mark(1)}; BRK
      first: ${mark(2)}
      second: ${mark(3)}`;
    expect(paths(body, 4)).toEqual([0x123, 0x413, 0x123, 0x13]);
  });

  test("a loop may leave tokens open on every trip, and has no cap on its trips", () => {
    const body = `
      IMUL32I.U32.U32 R1, R0, 0x2710; PBK done
      again: SSY never; ISETP.EQ.AND P0, PT, R8, R1, PT; @P0 BRK; IADD R8, R8, 0x1; BRA again
      never: MOV R8, RZ, 0xf
      done:`;
    expect(paths(body, 3)).toEqual([0, 10_000, 20_000]);
  });

  test("CONT takes its token, and branches test the condition flags", () => {
    const body = `
      PBK done
      again: PCNT again; IADD.CC R0, R0, -0x1; BRK.LT; ${mark(1)}; CONT.NE; ${mark(2)}; CONT
      done:`;
    expect(paths(body, 3)).toEqual([0, 0x12, 0x112]);
  });
});

describe("jump tables", () => {
  const FIRST = 10;
  const body = (jump) => `
    IMNMX.U32 R1, R0, 0x2, PT; SHL R1, R1, 0x2; LDC R1, c[0x1][R1+0x4]; ${jump}
    ${mark(1)}; BRA done
    ${mark(2)}; BRA done
    done: ${mark(3)}`;
  const relative = body(`BRX [R1-${offsetOf(FIRST + 3) + 8}]`);
  // The last entry names the control word before its instruction.
  const entries = [offsetOf(FIRST + 6), offsetOf(FIRST + 4), offsetOf(FIRST + 8) - 8];

  test("BRX follows its table", () => {
    expect(runThreads(relative, 4, { banks: { 1: [0, ...entries] } })).toEqual([0x23, 0x13, 0x3, 0x3]);
  });

  test("a job may give part of a table, but not none", () => {
    expect(runThreads(relative, 2, { banks: { 1: [0, ...entries.slice(0, 2)] } })).toEqual([0x23, 0x13]);
    expect(() => runThreads(relative, 2)).toThrow(/c\[1\]\[0x4\].* was not given/);
  });

  test("JMX counts from the code segment's start", () => {
    const options = { banks: { 1: [0, ...entries.map((entry) => entry + 0x4000)] }, state: { codeAddress: 0x4000 } };
    expect(runThreads(body("JMX [R1]"), 4, options)).toEqual([0x23, 0x13, 0x3, 0x3]);
  });

  test.each([
    ["given", [0, 1, 2], [false, true, true]],
    ["not given", undefined, [false, false, true]],
  ])("a table that is %s is stale once the output no longer serves it", (_, given, wanted) => {
    const drawWith = (order) => {
      const table = Uint32Array.from([0, ...order.map((at) => entries[at] ?? offsetOf(1))]);
      return {
        readConstantBank: bankReader(
          new Map([
            [0, new Uint8Array(16)],
            [1, bytesOf(table)],
          ]),
        ),
      };
    };
    const { reflection } = compile(programOf(relative), {
      state: { isa: "maxwell", ...COMPUTE, ...(given && drawWith(given)) },
    });
    const orders = [
      [0, 1, 2],
      [2, 2, 0],
      [0, 3, 2],
    ];
    expect(orders.map((order) => resolveBindings(reflection, drawWith(order)).stale.length > 0)).toEqual(wanted);
  });

  test("the entries that a state leaves out of a table are checked where a draw has them", () => {
    const drawWith = (...table) => ({
      readConstantBank: bankReader(
        new Map([
          [0, new Uint8Array(16)],
          [1, bytesOf(Uint32Array.of(0, ...table))],
        ]),
      ),
    });
    const { reflection } = compile(programOf(relative), {
      state: { isa: "maxwell", ...COMPUTE, ...drawWith(entries[0]) },
    });
    const tables = [[entries[0]], entries, [entries[0], entries[0]], [entries[0], entries[1], offsetOf(1)]];
    expect(tables.map((table) => resolveBindings(reflection, drawWith(...table)).stale.length)).toEqual([0, 0, 0, 1]);
  });

  test("a table that is not given is inferred, and reported", () => {
    const { assumptions } = compile(programOf(relative), { state: { isa: "maxwell", ...COMPUTE } });
    const targets = [4, 5, 6, 7, 8].map((index) => `0x${offsetOf(FIRST + index).toString(16)}`);
    expect(assumptions).toContainEqual(expect.objectContaining({ field: "constantBuffers", value: targets }));
  });
});

describe.each([
  ["BRX", {}, 0],
  ["JMX", {}, 0],
  ["JMX", { codeAddress: 0x4000 }, 0x4000],
])("a %s whose table is not given, with %j", (mnemonic, state, base) => {
  const JUMP = 14;
  const jump = mnemonic === "JMX" ? "JMX [R1]" : `BRX [R1-${offsetOf(JUMP) + 8}]`;
  const head = (push) => `${push}; IMNMX.U32 R1, R0, 0x5, PT; SHL R1, R1, 0x2; LDC R1, c[0x1][R1]; ${jump}`;

  /** Entries count instructions from the one after the jump. One module runs with each table. */
  function paths(body, tables) {
    const { spirv, reflection } = compile(programOf(body), {
      state: { isa: "maxwell", ...COMPUTE, workgroupSize: [6, 1, 1], ...state },
      verifyEach: true,
    });
    expect(reflection.needs.pointers).toBeUndefined();
    return tables.map((entries) => {
      const table = bytesOf(
        Uint32Array.from({ length: 0x4000 }, (_, at) => base + offsetOf(JUMP + 1 + (entries[at] ?? 0))),
      );
      const rows = { bytes: bytesOf(Uint32Array.from({ length: 48 }, (_, at) => (at % 8 ? 0 : at / 8))) };
      const bindings = [
        ...reflection.ubos.map((slot) => ({ ...slot, descriptors: [{ uniformBuffer: { bytes: table } }] })),
        ...reflection.ssbos.map((slot) => ({ ...slot, descriptors: [{ storageBuffer: rows }] })),
      ];
      const job = {
        shaders: [{ code: bytesOf(spirv) }],
        groups: [1, 1, 1],
        bindings,
        pushConstants: new Uint8Array(16),
      };
      return [...wordsOf(runJob(job, interpreter(32)).contents.get(rows))].filter((_, at) => at % 8 === 0);
    });
  }

  test("may fall through, repeat, and go straight to the join", () => {
    const body = `${head("PBK done")}; ${mark(1)}; ${mark(2)}; BRK; ${mark(3)}; ${mark(4)}; done: ${mark(5)}`;
    expect(
      paths(body, [
        [0, 1, 2, 3, 4, 5],
        [3, 3, 0, 3, 0, 3],
      ]),
    ).toEqual([
      [0x125, 0x25, 0x5, 0x345, 0x45, 0x5],
      [0x345, 0x345, 0x125, 0x345, 0x125, 0x345],
    ]);
  });

  test("may have no token, constructs within its cases, and a case after its join", () => {
    const body = `${head("NOP")}
      ${ifBit("P0", 0)}; SSY joined; @P0 SYNC; ${mark(1)}; SYNC
      joined: ${mark(2)}; BRA done
      IADD.CC R4, RZ, c[0x0][0x0]; IADD.X R5, RZ, c[0x0][0x4]; LDG.E R8, [R4+0x4]; ${mark(3)}
      done: ${mark(4)}; BRA end
      ${mark(6)}; BRA done
      end:`;
    expect(paths(body, [[0, 0, 5, 7, 10, 13]])).toEqual([[0x124, 0x24, 0x24, 0x34, 0x34, 0x64]]);
  });
});

describe("absolute calls", () => {
  const library = { address: 0x7000, bytes: assembleMaxwell(`${mark(7)}; CAL leaf; RET; leaf: ${mark(8)}; RET`) };

  test("a library is read from guest memory, and JMP and LEPC use the code's own address", () => {
    const body = `JCAL 0x7000; JMP ${0x100 + offsetOf(13)}; ${mark(1)}; LEPC R9`;
    const [[path, address]] = runRows(body, [[0]], { memory: [library], state: { codeAddress: 0x100 } });
    expect([path, address]).toEqual([0x78, 0x100 + offsetOf(13)]);
  });

  test("the output is stale once the library, its own address or a target in a bank changes", () => {
    const drawWith = ({ bytes = library.bytes, codeAddress = 0x100, target = 0x7000 }) => {
      const memory = new GuestMemory([{ address: 0x7000, bytes }]);
      const readConstantBank = bankReader(new Map([[0, bytesOf(Uint32Array.of(0, 0, 0, target))]]));
      return { codeAddress, readConstantBank, readMemory: (...where) => memory.read(...where) };
    };
    const { reflection } = compile(programOf("JCAL c[0x0][0xc]"), {
      state: { isa: "maxwell", ...COMPUTE, ...drawWith({}) },
    });
    const changes = [{}, { bytes: library.bytes.with(10, 0xff) }, { codeAddress: 0x200 }, { target: 0x7020 }];
    expect(changes.map((change) => resolveBindings(reflection, drawWith(change)).stale.length)).toEqual([0, 1, 1, 1]);
  });

  test("a missing library is asked for", () => {
    const error = failureOf(programOf("JCAL 0x7000"), COMPUTE);
    expect(error).toMatchObject({ exitCode: 1, message: "the code at the absolute address 0x7000 was not given" });
    expect(error.details).toMatchObject({ instruction: "JCAL", advice: expect.stringContaining("`memory`") });
  });
});

test.each([
  ["SSY end; BRK; end: EXIT", 1, /underflows: BRK is reached with no PBK/, offsetOf(1)],
  ["RET; EXIT", 1, /underflows: RET is reached with no CAL or JCAL or PRET/, offsetOf(0)],
  ["CAL f; EXIT; f: CAL g; RET; g: CAL f; RET", 3, /recursive/, offsetOf(2)],
  ["BRA 0x4000; EXIT", 1, /0x4000 is outside the code/, offsetOf(0)],
  ["@P0 EXIT; NOP; NOP", 1, /past the end of the file/, 32],
  ["BRX [R4]; EXIT", 3, /targets of this indirect jump cannot be found/, offsetOf(0)],
])("%s is refused", (source, exitCode, message, offset) => {
  const error = failureOf(assembleMaxwell(source), COMPUTE);
  expect(error).toMatchObject({ exitCode, message: expect.stringMatching(message), details: { offset } });
  expect(error.details.advice).toBeTruthy();
});

test("calls that multiply past the limit are stopped", () => {
  const levels = Array.from({ length: 24 }, (_, level) => `f${level}: CAL f${level + 1}; CAL f${level + 1}; RET`);
  expect(failureOf(assembleMaxwell(`CAL f0; EXIT; ${levels.join("\n")}; f24: RET`), COMPUTE).exitCode).toBe(4);
});

test.each(["CLOCKLO", "GLOBALTIMERLO"])("%s advances between two readings", (name) => {
  const [[before, after]] = runRows(`CS2R R8, SR_${name}; CS2R R9, SR_${name}`, [[]], { device: interpreter(32) });
  expect(after).toBeGreaterThan(before);
});

describe("special registers", () => {
  const read = (names, options, threads = 1) =>
    runRows(names.map((name, at) => `S2R R${8 + at}, SR_${name}`).join("; "), Array(threads).fill([]), options).at(-1);

  test("tell of an idle chip, of the thread's place in it, and of its memory", () => {
    expect(read(["AFFINITY", "PM3", "MACHINE_ID_1", "VIRTID"], {}, 70)).toEqual([0, 0, 0, 0x205]);
    const state = { sharedBytes: 512, localBytes: 48, localHighBytes: 16 };
    expect(read(["SMEMSZ", "LMEMLOSZ", "LMEMHIOFF", "VIRTCFG"], { state })).toEqual([512, 32, 0xfffff0, 0x204020]);
  });

  test("with no counterpart are refused only where their value counts", () => {
    expect(runThreads("S2R R1, SR_SWINLO; LOP.AND R1, PT, R1, RZ; IADD R8, R1, 0x7", 1)).toEqual([7]);
    const error = failureOf(programOf("S2R R8, SR_SWINLO"), COMPUTE);
    expect(error).toMatchObject({
      exitCode: 3,
      message: expect.stringContaining("SR_SWINLO"),
      details: { offset: offsetOf(10) },
    });
  });
});

test("a trap ends the thread that reaches it, and a breakpoint is refused", () => {
  const body = (mode) => `${ifBit("P0", 0)}; @!P0 BRA fine; BPT ${mode}, 0x1; fine: ${mark(7)}`;
  expect(runThreads(body("0x3"), 3)).toEqual([7, 1, 7]);
  expect(failureOf(programOf(body("0x2")), COMPUTE).exitCode).toBe(3);
});
