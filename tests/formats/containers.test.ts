/** Each container, made from a real compiler's code, compiles to what the raw code and its state do. */
import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { compileLoaded } from "../../src/api/compile.js";
import { loadShader } from "../../src/driver/load.js";
import { NoShader } from "../../src/support/errors.js";
import { pipelineLayout } from "../../tools/corpus/aco/compile.js";
import { assembleObject, digits, dksh, ps5Header, ps5Package, sharpEmuListing } from "../../tools/corpus/containers.js";
import { nakCompile } from "../../tools/corpus/nak/compile.js";
import { expectFailure } from "../support/failures.js";
import { TEXT_FORMS } from "../support/text-forms.js";
import { acoCompute, acoGraphics, bytesOf, compileGlsl, linkGlsl, wordsOf } from "../support/toolchain.js";

const kernel = compileGlsl(readFileSync("bench/kernels/exits.comp", "utf8"));
const pair = linkGlsl({
  vert: "#version 450\nlayout(location = 0) in vec4 at; layout(location = 0) out vec2 uv; void main() { uv = at.zw; gl_Position = at; }",
  frag: `#version 450
    layout(binding = 0) uniform sampler2D t; layout(location = 0) in vec2 uv; layout(location = 0) out vec4 colour;
    void main() { colour = texture(t, uv); if (colour.a < 0.5) discard; }`,
});

function spirvOf(bytes, name, options = {}) {
  return compileLoaded(loadShader(bytes, name, options), { entry: options.entry }).spirv;
}

const padded = (code, ...tail) => Buffer.concat([code, Buffer.alloc(64), Buffer.from(tail)]);

describe("RDNA2", () => {
  const compute = acoCompute(kernel, { family: "navi10" });
  const { vertex, fragment } = acoGraphics(pair.vert, pair.frag, { family: "navi10", ngg: true });
  const ps5 = { isa: "rdna2", target: "gfx1013" };

  test.each([
    ["KytyPS5", "0007_new_shader_ps_00000000deadbeef.bin"],
    ["prosper", "C:\\dumps\\exec_ps_801234500.bin"],
    ["prosper, copied", "success_PS_1a_2b - Copy (2).bin"],
  ])("a dump by %s gets its stage from its name", (_, name) => {
    const expected = spirvOf(fragment.code, "", { state: { ...ps5, stage: "fragment" } });
    expect(spirvOf(fragment.code, name)).toEqual(expected);
    expect(loadShader(fragment.code, name).entries[0].assumptions).toContainEqual(
      expect.objectContaining({ field: "stage", value: "fragment" }),
    );
  });

  test.each(Object.entries(TEXT_FORMS))("a SharpEmu listing, saved as %s", (_, save) => {
    const expected = spirvOf(compute.code, "", { state: { ...ps5, stage: "compute" } });
    expect(spirvOf(save(sharpEmuListing(compute.code)), "0801234500-ab12.cs.ir.txt")).toEqual(expected);
  });

  test("hex text, an assembler's object, and code with padding and data after it", () => {
    const { code, state } = compute;
    const words = [...wordsOf(code)].map((word) => `0x${digits(word, 8)}`).join(", ");
    const expected = spirvOf(code, "", { state });
    expect(spirvOf(Buffer.from(words), "", { state })).toEqual(expected);
    expect(spirvOf(assembleObject(`.long ${words}`, "gfx1013"), "", { state })).toEqual(expected);
    expect(spirvOf(padded(code, 0xff, 0xff, 0xff, 0xff, 7), "", { state })).toEqual(expected);
  });

  const registers = ({ state }, first) => ({ [first]: state.rsrc1, [first + 1]: state.rsrc2 });
  const [x, y, z] = compute.state.workgroupSize;
  const { psInputEna, psInputAddr } = fragment.state;

  test.each([
    [compute, { type: 0, sh: { ...registers(compute, 0x212), 519: x, 520: y, 521: z } }, { workgroupSize: [x, y, z] }],
    [vertex, { type: 2, sh: registers(vertex, 0x8a) }, { ngg: true }],
    [
      fragment,
      {
        type: 1,
        sh: registers(fragment, 0x0a),
        context: { 435: psInputEna, 436: psInputAddr, 438: 1 },
        inputs: [(3 << 8) | 9],
      },
      { psInputEna, psInputAddr, psInControl: 1, waveSize: 64, psInputCntl: [3] },
    ],
  ])("PS5 package %#, as one file and as a pair", ({ code, state: { stage, rsrc1, rsrc2 } }, layout, more) => {
    const header = ps5Header({ code, ...layout });
    const state = { ...ps5, stage, rsrc1, rsrc2, scratchBytes: 0, ...more };
    expect(loadShader(code, "a.code", { ps5Header: header }).entries[0].state).toEqual(state);
    expect(spirvOf(ps5Package(header, code), "a.elf")).toEqual(spirvOf(code, "", { state }));
  });

  test("damaged packages and listings say what is wrong", () => {
    const { code } = compute;
    const header = ps5Header({ type: 0, code, sh: registers(compute, 0x212) });
    expectFailure(() => loadShader(code.subarray(8), "", { ps5Header: header }), 1, /the code is truncated/);
    expectFailure(() => loadShader(code, "", { ps5Header: header.subarray(0, 0x64) }), 1, /header is truncated/);
    expectFailure(() => loadShader(header), 1, /header without its code/);
    expectFailure(() => loadShader(code, "", { ps5Header: ps5Header({ type: 5, code }) }), 3, /half of a merged stage/);
    const gap = sharpEmuListing(code).replace(/0x0008 .*\n/, "");
    expectFailure(
      () => loadShader(Buffer.from(gap)),
      1,
      /line 4 of the listing is at 0x10, but the line before ends at 0x8/,
    );
  });
});

describe("Maxwell", () => {
  const compute = nakCompile(kernel, "compute", pipelineLayout([kernel]));
  const fragment = nakCompile(pair.frag, "fragment", pipelineLayout([pair.frag]));
  const headless = fragment.code.subarray(0x50);
  const state = { isa: "maxwell", stage: "fragment" };

  test.each(["00ab_FS_12cd.ash", "0100aa_12cd_fragment.ash"])("yuzu's %s has no header, and padding", (name) => {
    expect(spirvOf(padded(headless), name)).toEqual(spirvOf(headless, "", { state: { ...state, header: false } }));
  });

  test("Ryujinx's full dump and its code alone", () => {
    expect(spirvOf(fragment.code, "Full/Shader0001.bin")).toEqual(spirvOf(fragment.code, "", { state }));
    expect(spirvOf(headless, "Code/Shader0001.bin")).toEqual(
      spirvOf(headless, "", { state: { ...state, header: false } }),
    );
  });

  test("a deko3d module with two programs", () => {
    const stageData = [...compute.state.workgroupSize, 256, 32];
    const bank = bytesOf(Uint32Array.of(1, 2));
    const module = dksh([
      { type: 1, code: fragment.code },
      { type: 5, code: compute.code, bank, stageData },
    ]);
    const expected = spirvOf(compute.code, "", { state: { ...compute.state, sharedBytes: 256, localBytes: 32 } });
    expect(spirvOf(module, "", { entry: "compute" })).toEqual(expected);
    expect(spirvOf(module, "", { entry: "fragment" })).toEqual(spirvOf(fragment.code, "", { state }));
    expect([...loadShader(module).entries[1].state.readConstantBank(1, 4, 4)]).toEqual([2, 0, 0, 0]);
    expectFailure(() => loadShader(module.subarray(0, 300)), 1, /DKSH file is truncated/);
    expectFailure(() => loadShader(module, "", { state: { isa: "rdna2" } }), 2, /holds maxwell code/);
  });

  test("content counts before a name", () => {
    expect(loadShader(compute.code, "exec_cs_1000.bin").entries[0].state).toEqual({ isa: "maxwell" });
  });
});

test.each([
  ["prose", Buffer.from("Added a feed of dumps.\n")],
  ["a list of hashes", Buffer.from("deadbeef\ncafef00d\n")],
  ["another machine's program", readFileSync("/bin/true")],
  ["zeros", new Uint8Array(256)],
  ["nothing", new Uint8Array()],
])("%s is no shader", (_, bytes) => {
  expect(() => loadShader(bytes, "file.bin")).toThrow(NoShader);
});
