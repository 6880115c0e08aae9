import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { runJob } from "../../src/runtime/job/run.js";
import { GCN_BUILDS, GCN_CLANG } from "../../tools/conformance/compilers.js";
import { interpreter, lavapipe } from "../../tools/conformance/run/devices.js";
import { dispatchJob, regionsOf } from "../../tools/conformance/run/recompiled.js";
import { ps4Code } from "../../tools/corpus/ps4-files.js";
import { gcn, rawBuffer, region } from "../support/gcn.js";
import { compileGlsl, compileOpenCl, wordsOf } from "../support/toolchain.js";

const bytes = (name) => new Uint8Array(readFileSync(`tests/cases/gcn/${name}`));
const text = (name) => readFileSync(`tests/cases/gcn/${name}`, "utf8");
const [INPUT, OUTPUT, FETCH, TABLE] = [1, 2, 3, 4].map((index) => index << 16);

describe.each([
  ["lavapipe", lavapipe],
  ["the interpreter", () => interpreter(32)],
])("on %s", (_, device) => {
  const expectLeft = (job, data, name) =>
    expect(wordsOf(runJob(job, device(), { verifyEach: true }).contents.get(data))).toEqual(
      wordsOf(bytes(`${name}.expected.bin`)),
    );

  test.each(["scalar-offsets", "carries", "old-opcodes", "fetch-shader"])("%s", (name) => {
    const output = { address: OUTPUT, bytes: new Uint8Array(1024) };
    const memory = [
      { address: INPUT, bytes: bytes(`${name}.in.bin`) },
      output,
      { address: FETCH, bytes: gcn(text("fetch.s")) },
      region(TABLE, [0, 0, 0, 0, INPUT, 12 << 16, 64, 0x5432e]),
    ];
    const userData = [...rawBuffer(INPUT, 1280), ...rawBuffer(OUTPUT, 1024), FETCH, 0, TABLE, 0];
    const state = { workgroupSize: [64, 1, 1], rsrc1: 0x2c0081, rsrc2: 24, userData };
    const code = ps4Code({ stage: "compute", code: gcn(text(`${name}.s`)) });
    expectLeft({ shaders: [{ code, state }], groups: [1, 1, 1], memory }, output, name);
  });

  test("the loop, by ACO", () => {
    const inputs = { buffers: { 0: wordsOf(bytes("loop.in.bin")) }, groups: [1, 1, 1] };
    const guest = GCN_BUILDS.ACO.bind(compileGlsl(text("loop.comp")), inputs);
    expectLeft(dispatchJob(guest), regionsOf(guest)[0], "loop");
  });

  test.each(Object.entries(GCN_CLANG))("the loop, by %s", (_, { options }) => {
    const args = [{ bytes: bytes("loop.in.bin") }];
    const shaders = [{ code: compileOpenCl(text("loop.cl"), options).bytes }];
    expectLeft({ shaders, groups: [1, 1, 1], workgroupSize: [64, 1, 1], args }, args[0], "loop");
  });
});
