/** Images and exports in LLVM's syntax. */

import { hex } from "../../../support/bytes.js";
import { times } from "../../../support/lists.js";
import { exportFields, imageAddress, imageFields } from "../isa/fields.js";
import { bit, type Instruction } from "../isa/instruction.js";
import { Trait } from "../isa/opcode.js";
import { imageDataDwords } from "../isa/writes.js";
import { flags, line, named, registers } from "./operands.js";

const DIMENSIONS: readonly (readonly [name: string, coordinates: number, gradientsPerAxis: number])[] = [
  ["1D", 1, 1],
  ["2D", 2, 2],
  ["3D", 3, 3],
  ["CUBE", 3, 2],
  ["1D_ARRAY", 2, 1],
  ["2D_ARRAY", 3, 2],
  ["2D_MSAA", 3, 2],
  ["2D_MSAA_ARRAY", 4, 2],
];

/** How many address registers an image instruction reads. */
function addressCount(inst: Instruction): number {
  const { dim, a16 } = imageFields(inst);
  const parts = inst.name.split("_");
  const count = (...suffixes: string[]): number => suffixes.filter((suffix) => parts.includes(suffix)).length;
  if (count("intersect")) return (a16 ? 8 : 11) + count("bvh64");
  const [, coordinates, perAxis] = DIMENSIONS[dim]!;
  const packable = count("resinfo") ? 1 : coordinates + count("l", "cl", "mip");
  const gradients = count("d", "cd") * 2 * (count("g16") ? Math.ceil(perAxis / 2) : perAxis);
  return count("o", "b", "c") + gradients + (a16 ? Math.ceil(packable / 2) : packable);
}

function addressText(inst: Instruction): string {
  const count = addressCount(inst);
  if (inst.addressWords.length === 0) return registers(imageAddress(inst, 0), count > 12 ? 16 : count);
  return `[${times(count, (index) => registers(imageAddress(inst, index))).join(", ")}]`;
}

export function imageText(inst: Instruction): string {
  const { name, traits } = inst.opcode;
  const { data, descriptor, sampler, dmask, dim, unorm, glc, slc, dlc, r128, a16, tfe, lwe, da, d16 } =
    imageFields(inst);
  const operands = [registers(data, imageDataDwords(inst)), addressText(inst)];
  if (name.includes("bvh")) return line(name, [...operands, registers(descriptor, 4)], flags({ a16 }));
  operands.push(registers(descriptor, 8), ...(traits & Trait.sampler ? [registers(sampler, 4)] : []));
  const shape = named("dmask", dmask, hex) + (inst.isGfx7 ? "" : ` dim:SQ_RSRC_IMG_${DIMENSIONS[dim]![0]}`);
  return line(name, operands, shape + flags({ unorm, glc, slc, dlc, r128, a16, tfe, lwe, da, d16 }));
}

function targetName(target: number): string {
  if (target < 8) return `mrt${target}`;
  if (target >= 12 && target <= 16) return `pos${target - 12}`;
  if (target >= 32) return `param${target - 32}`;
  return { 8: "mrtz", 9: "null", 20: "prim" }[target] ?? `invalid_target_${target}`;
}

export function exportText(inst: Instruction): string {
  const { target, enabled, sources, compressed, done, validMask } = exportFields(inst);
  const operands = sources.map((_, index) =>
    bit(enabled, index) ? registers(sources[compressed ? index >> 1 : index]!) : "off",
  );
  return line(`exp ${targetName(target)}`, operands, flags({ done, compr: compressed, vm: validMask }));
}
