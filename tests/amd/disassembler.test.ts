import { describe, expect, test } from "vitest";
import { disassembleAmd } from "../../src/guests/amd/disassemble.js";
import { Decoder } from "../../src/guests/amd/isa/decode.js";
import { allOpcodes } from "../../src/guests/amd/isa/opcodes.js";
import { difference, everyOpcode, TARGETS } from "../../tools/conformance/rdna2/agreement.js";
import { Random } from "../../tools/corpus/random.js";
import { assemble } from "../support/toolchain.js";

test("every opcode prints as llvm-mc prints it", () => {
  const unseen = new Set(allOpcodes());
  for (const target of TARGETS.slice(0, 2)) {
    const samples = everyOpcode(target, new Random(1), 2);
    expect(samples.map((sample) => difference(target, sample)).filter(Boolean)).toEqual([]);
    for (const { bytes } of samples) unseen.delete(new Decoder(bytes, target.cpu).decode(0).opcode);
  }
  expect([...unseen].map(({ name }) => name)).toEqual([]);
});

describe("a listing", () => {
  const list = (code, state = {}) =>
    disassembleAmd(code, { name: "main", offset: 0, state, assumptions: [] }).map(({ text }) => text);

  test("shows dead code, and data where nothing decodes", () => {
    const code = assemble("s_branch 3\n v_nop\n .long 0xffffffff, 0x7e0002ff\n s_endpgm\n .long 0xfc000000");
    expect(list(code)).toEqual([
      "s_branch 3",
      "v_nop",
      ".long 0xffffffff",
      ".long 0x7e0002ff",
      "s_endpgm",
      ".long 0xfc000000",
    ]);
  });

  test("takes the width of masks from the code where the state has none", () => {
    const source = ["v_cmp_eq_u32_e32 vcc_lo, 0, v0", "s_and_saveexec_b32 s0, vcc_lo", "s_endpgm"];
    expect(list(assemble(source.join("\n"), { waveSize: 32 }))).toEqual(source);
  });

  test("reads the shared opcode numbers as the PS5's beside v_mac_f32", () => {
    const source = ["v_mac_legacy_f32_e32 v0, v1, v2", "v_mac_f32_e32 v0, v1, v2", "s_endpgm"];
    const code = assemble(source.join("\n"), { cpu: "gfx1013" });
    expect(list(code)).toEqual(source);
    expect(list(code, { target: "gfx1030" })[0]).toBe("v_fmac_legacy_f32_e32 v0, v1, v2");
  });

  test("refuses an unknown opcode that is reached", () => {
    expect(() => list(assemble("v_nop\n .long 0xfc000000"))).toThrow(/unknown opcode in word 0xfc000000/);
  });
});
