/** The fields that GCN has in other places than RDNA2, or lacks. */
import { bit, bits, type Instruction } from "./instruction.js";
import { type Encoding, Trait, withTrait } from "./opcode.js";
import { isVgpr, Operand } from "./operands.js";

/** In the first word and in the second. */
const RESERVED_BITS: Partial<Record<Encoding, readonly [number, number]>> = {
  DS: [0x0001_0000, 0],
  FLAT: [0x0200_ffff, 0x00ff_0000],
  MUBUF: [0x0202_0000, 0x0020_0000],
  MTBUF: [0, 0x0020_0000],
  MIMG: [0x0000_00ff, 0xfc00_0000],
};

const onlyOnPro = withTrait(Trait.pro);

/** There is no `null`, no aperture and no 1/2π. */
function isReserved(operand: number): boolean {
  return (
    operand === Operand.null ||
    (operand > Operand.minusSixteen && operand < Operand.firstFloat) ||
    (operand >= Operand.lastFloat && operand < Operand.vccz)
  );
}

/** SMRD's offset is a literal where its field would name one. */
export const hasLiteralOffset = ({ word0, opcode }: Instruction): boolean =>
  bits(word0, 0, 9) === Operand.literal && opcode.sources.length > 0;

function operandsAreValid(inst: Instruction): boolean {
  const { encoding, word0, word1, opcode } = inst;
  if (encoding === "SMEM") return bits(word0, 0, 9) >= Operand.literal || (!bit(word0, 7) && !isReserved(word0 & 127));
  if (encoding === "MUBUF" || encoding === "MTBUF") {
    const addressesTwice = bit(word0, 15) && bits(word0, 12, 2) !== 0;
    return !addressesTwice && !isReserved(bits(word1, 24, 8));
  }
  if (opcode.traits & Trait.pro || opcode.sources[1] === "attr") return true;
  // `v_readlane` reads a VGPR, and `v_writelane` a scalar.
  const isVector = isVgpr(inst.src0) || inst.src0 === Operand.ldsDirect;
  if (opcode.traits & Trait.lane && isVector !== Boolean(opcode.traits & Trait.sdst)) return false;
  if (opcode.results.length > 0 && (inst.dst === Operand.null || inst.carryOut === Operand.null)) return false;
  for (let index = 0; index < opcode.sources.length; index++) {
    const operand = inst.source(index);
    if (isReserved(operand) || (operand === Operand.literal && encoding === "VOP3")) return false;
  }
  return true;
}

/** Mends what was read as RDNA2 has it, and says whether GCN has such an instruction. */
export function settleGfx7(inst: Instruction): boolean {
  const { word0, word1, encoding } = inst;
  const { results, sources, traits } = inst.opcode;
  if (encoding === "VOP3") {
    // Integers do not saturate, and the bit is part of a carry's register.
    inst.clamp = bit(word0, 11) && results[1] !== "mask" && sources.concat(results).some((kind) => kind[0] === "f");
    inst.opSel = results.length === 2 && !(traits & Trait.exec) ? 0 : bits(word0, 12, 4);
    if (traits & Trait.exec) [inst.carryOut, inst.abs] = [bits(word0, 0, 8), bits(word0, 8, 3)];
  } else if (traits & Trait.lane) {
    inst.src1 -= Operand.firstVgpr;
  }
  if (inst.extension !== "none" || inst.opSel !== 0) inst.opcode = onlyOnPro(inst.opcode);
  const reserved = RESERVED_BITS[encoding];
  return !(reserved && (word0 & reserved[0] || word1 & reserved[1])) && operandsAreValid(inst);
}
