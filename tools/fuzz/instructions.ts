/** Programs of one random instruction, whose results are kept alive. They take every opcode to the back end cheaply. */
import { Decoder } from "../../src/guests/amd/isa/decode.js";
import type { Chip } from "../../src/guests/amd/isa/opcode.js";
import { allLayouts } from "../../src/guests/maxwell/isa/layout.js";
import { FORMS, randomWords } from "../conformance/gcn/encodings.js";
import { OPCODE_SLOTS } from "../conformance/rdna2/encodings.js";
import { bytesOf } from "../corpus/bytes.js";
import { assemble } from "../corpus/llvm-mc.js";
import { assembleMaxwell, offsetOf } from "../corpus/maxwell-assembler.js";
import { Random } from "../corpus/random.js";

/** The longest instruction that `OPCODE_SLOTS` makes. */
const RDNA2_GAP_WORDS = 5;

/** After the two words of the load. */
const RDNA2_GAP_OFFSET = 8;

const RDNA2_ENDS = {
  compute: ["buffer_load_dwordx4 v[0:3], v0, s[8:11], 0 offen", "buffer_store_dwordx4 v[0:3], off, s[8:11], 0"],
  fragment: ["buffer_load_dwordx4 v[0:3], off, s[8:11], 0", "exp mrt0 v0, v1, v2, v3 done vm"],
};

export function amdFrame(stage: keyof typeof RDNA2_ENDS, cpu: Chip = "gfx1030"): Uint8Array {
  const [fill, keep] = RDNA2_ENDS[stage];
  return assemble(
    `${fill}
    .rept ${RDNA2_GAP_WORDS}\ns_nop 0\n.endr\nv_cndmask_b32 v0, v0, v3, vcc\nv_xor_b32 v1, s0, v1\n${keep}\ns_endpgm`,
    { cpu },
  );
}

/** Mostly draws the registers that the frame fills and keeps. */
class LowRegisters extends Random {
  override between(low: number, high: number): number {
    const isRegister = low === 0 && (high === 255 || high === 105);
    return super.between(low, isRegister && this.chance(0.9) ? 3 : high);
  }
}

export function withRdna2Instruction(frame: Uint8Array, random: Random): Uint8Array {
  const words = random.pick(OPCODE_SLOTS)(new LowRegisters(random.word()));
  const code = frame.slice();
  code.set(bytesOf(Uint32Array.from(words.slice(0, RDNA2_GAP_WORDS))), RDNA2_GAP_OFFSET);
  return code;
}

export function withGcnInstruction(frame: Uint8Array, random: Random): Uint8Array {
  const code = frame.slice();
  const words = bytesOf(Uint32Array.from(randomWords(random.pick(FORMS), new LowRegisters(random.word()))));
  code.set(words.subarray(0, new Decoder(Buffer.concat([words], 12), "gfx700").tryDecode(0)?.size), RDNA2_GAP_OFFSET);
  return code;
}

/** Few bits are set, since a low register is the likeliest to be valid and to be read. */
function sparse(random: Random): number {
  return random.word() & random.word() & (random.chance(0.5) ? random.word() : -1);
}

const MAXWELL_GAP = 2;

/** `keep` is what the stage does with R0 to R3. */
export function maxwellFrame(keep: string): Uint8Array {
  return assembleMaxwell(`LDC.64 R0, c[0x0][0x0]; LDC.64 R2, c[0x0][0x8]; NOP; @P0 MOV R0, R3, 0xf; ${keep}; EXIT`);
}

export function withMaxwellInstruction(frame: Uint8Array, random: Random): Uint8Array {
  const code = frame.slice();
  const view = new DataView(code.buffer, offsetOf(MAXWELL_GAP));
  const unconditional = 0x70000;
  view.setUint32(0, (sparse(random) & (random.chance(0.7) ? 0xf03f0301 : -1)) | unconditional, true);
  view.setUint32(4, (random.pick(allLayouts()).opcode << 16) | (sparse(random) & 0x7ffff), true);
  return code;
}
