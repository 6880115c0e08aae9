import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { loadShader } from "../../src/driver/load.js";
import { compile } from "../../src/index.js";
import { digits } from "../../tools/corpus/containers.js";
import { ps4Code, ps4Gles, ps4Sb, ps4Shdr, shadPs4Dump } from "../../tools/corpus/ps4-files.js";
import { buildCommand, readTree, runCommand, writeTree } from "../support/command.js";
import { expectFailure } from "../support/failures.js";
import { FETCH, gcn, PIXEL, VERTEX } from "../support/gcn.js";
import { scratchFolder } from "../support/scratch.js";
import { TEXT_FORMS } from "../support/text-forms.js";
import { assemble, bytesOf, validateSpirv, wordsOf } from "../support/toolchain.js";

const KERNEL = {
  stage: "compute",
  code: gcn("v_add_i32 v1, vcc, s4, v0\nbuffer_store_dword v1, v0, s[0:3], 0 idxen\ns_endpgm"),
  slots: [[4, 0, 0, 0]],
  registers: [0xc0041, 0x88, 16, 4, 1],
};
const slotsOf = ({ slots }) => [...wordsOf(Uint8Array.from(slots.flat()))];
const stateOf = (bytes) => loadShader(bytes).entries[0].state;

const STATES = [
  [KERNEL, { rsrc1: 0xc0041, rsrc2: 0x88, workgroupSize: [16, 4, 1] }],
  [
    VERTEX,
    {
      rsrc1: 0xc0042,
      vsOutCntl: 0,
      vertexInputs: [
        { location: 0, register: 4, components: 2 },
        { location: 1, register: 8, components: 2 },
      ],
      paramLocations: [1, 0, ...Array.from({ length: 30 }, (_, index) => 2 + index)],
    },
  ],
  [PIXEL, { colorExportFormat: 4, psInputAddr: 2, dbShaderControl: 0x50, cbShaderMask: 15, psInputCntl: [0, 0x401] }],
];

describe.each(STATES)("shader %#", (shader, fields) => {
  const known = { isa: "gcn", stage: shader.stage, usageSlots: slotsOf(shader) };

  test("its footer gives the stage and the slots", () => {
    expect(stateOf(ps4Code(shader))).toEqual(known);
    validateSpirv(compile(ps4Code(shader)).spirv);
  });

  test.each([
    ["ps4-shdr", ps4Shdr],
    ["ps4-sb", ps4Sb],
    ["ps4-gles", ps4Gles],
  ])("as %s it compiles to what its code and state do", (format, write) => {
    const loaded = loadShader(write(shader));
    expect(loaded.format).toBe(format);
    expect(loaded.entries[0].state).toMatchObject({ ...known, ...fields });
    const bare = compile(shadPs4Dump(shader), { state: loaded.entries[0].state });
    expect(compile(write(shader)).spirv).toEqual(bare.spirv);
  });
});

test.each(Object.entries(TEXT_FORMS))("a file's words as text, saved as %s", (_, save) => {
  const text = [...wordsOf(ps4Shdr(KERNEL))].map((word) => `0x${digits(word, 8)}`).join(",\n");
  expect(compile(save(text)).spirv).toEqual(compile(ps4Shdr(KERNEL)).spirv);
});

test("a dump of memory with several shaders has an entry for each", () => {
  const dump = Buffer.concat([ps4Code(KERNEL), Buffer.alloc(20), ps4Code(PIXEL)]);
  const { entries } = loadShader(dump);
  expect(entries.map(({ state }) => state.stage)).toEqual(["compute", "fragment"]);
  expect(compile(dump, { entry: entries[1].name }).spirv).toEqual(compile(ps4Code(PIXEL)).spirv);
});

test("damaged files, and other stages, say what is wrong", () => {
  expectFailure(() => compile(ps4Sb(PIXEL).subarray(0, 200)), 1, /truncated/);
  expectFailure(() => compile(ps4Code(PIXEL).subarray(16)), 1, /lacks its start/);
  expectFailure(() => compile(ps4Code(VERTEX, 5)), 3, /GCN geometry shaders/);
  expectFailure(() => compile(ps4Code(VERTEX, 8)), 3, /GCN tess-evaluation shaders/);
  expectFailure(() => compile(ps4Sb(KERNEL), { state: { isa: "rdna2" } }), 2, /gcn/i);
});

describe("bare code", () => {
  const isaOf = (code, name, state) => loadShader(code, name, { state }).isa;
  const BOTH = "v_add_i32 v1, vcc, v0, v0\nbuffer_store_dword v1, v0, s[0:3], 0 offen\ns_endpgm";

  test("is told by its encodings, its token, its name or its state", () => {
    const load = "s_load_dword s0, s[2:3], 0\ns_endpgm";
    expect(isaOf(gcn(load))).toBe("gcn");
    expect(isaOf(assemble(load))).toBe("rdna2");
    expect(isaOf(assemble("v_mul_f32 v1, v0, v0\nv_fmac_f32 v2, v0, v1\ns_endpgm"))).toBe("rdna2");
    expect(isaOf(assemble("ds_write_b32 v0, v0\ns_endpgm"))).toBe("rdna2");
    expect(isaOf(shadPs4Dump(KERNEL))).toBe("gcn");
    expect(isaOf(gcn(BOTH), "cs_0x00000000cafe1234_0.bin")).toBe("gcn");
    expect(isaOf(gcn(BOTH), "", { waveSize: 32 })).toBe("rdna2");
    expect(isaOf(gcn(BOTH), "", { isa: "gcn" })).toBe("gcn");
  });

  test("that means two things is asked about", () => {
    expect(expectFailure(() => compile(gcn(BOTH)), 2, /reads as GCN .* and as RDNA2/).details.advice).toMatch(/--isa/);
  });

  test("of the other generation than the one that was stated is bad input", () => {
    const load = "s_load_dword s0, s[2:3], 0\ns_endpgm";
    expectFailure(() => compile(gcn(load), { state: { isa: "rdna2" } }), 1, /GCN|unknown opcode/);
    expectFailure(() => compile(assemble(load), { state: { isa: "gcn" } }), 1, /unknown opcode/);
  });
});

test.each([
  ["v_add_f16", assemble("v_add_f16 v0, v1, v2")],
  ["v_pk_add_f16", assemble("v_pk_add_f16 v0, v1, v2")],
  ["v_or_b32", assemble("v_or_b32_sdwa v0, v1, v2 src0_sel:BYTE_1")],
])("the PS4 Pro's %s is refused by name", (name, code) => {
  const shader = ps4Code({ stage: "compute", code: Buffer.concat([code, gcn("s_endpgm")]) });
  expectFailure(() => compile(shader), 3, RegExp(`${name} .* PS4 Pro`));
});

test("in shadPS4's folder, each variant of a vertex shader gets the fetch shader beside it", () => {
  const command = buildCommand();
  const hash = "0x00000000cafe1234";
  const folder = writeTree(scratchFolder(), {
    [`dumps/vs_${hash}_0.bin`]: shadPs4Dump(VERTEX),
    [`dumps/vs_${hash}_1.bin`]: shadPs4Dump(VERTEX),
    [`dumps/vs_${hash}.fetch.bin`]: FETCH,
    [`dumps/fs_${hash}_0.bin`]: shadPs4Dump(PIXEL),
    [`dumps/fs_${hash}_0.txt`]: "s_endpgm is how shadPS4 lists it",
  });
  const run = (...args) => runCommand(command, args, { cwd: folder });
  expect(run("compile", "dumps", "-o", "out", "--jobs", "1").status).toBe(0);
  const outputs = Object.keys(readTree(join(folder, "out"))).filter((path) => path.endsWith(".spv"));
  expect(outputs).toHaveLength(3);
  const wanted = compile(shadPs4Dump(VERTEX), { state: { stage: "vertex", fetchShader: [...wordsOf(FETCH)] } });
  for (const path of outputs.filter((each) => each.startsWith("vs"))) {
    expect(new Uint8Array(readFileSync(join(folder, "out", path)))).toEqual(bytesOf(wanted.spirv));
  }
  expect(run("disasm", `dumps/vs_${hash}.fetch.bin`).stdout).toMatch(/buffer_load_format_xy v\[8:9\]/);
  expect(run("compile", `dumps/vs_${hash}.fetch.bin`, "-o", "a.spv").stderr).toMatch(/fetch shader/);
});
