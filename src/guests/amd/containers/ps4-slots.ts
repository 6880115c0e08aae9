/** A PS4 shader's usage slots, which say what its user SGPRs hold. Each is a type, an API slot, a register and flags. */
import { bit, bits } from "../isa/instruction.js";

const USER_SGPRS = 16;
const Type = { resource: 0, constantBuffer: 2, writable: 4, resourceTable: 0x0a, firstPointer: 0x12 } as const;
/** The API slot at which a shader reads its embedded constants. */
const EMBEDDED = 15;

const registerOf = (slot: number): number => bits(slot, 16, 8);

function wordsIn(slot: number): number {
  const type = bits(slot, 0, 8);
  if (type === Type.resource || type === Type.writable) return bit(slot, 24) ? 8 : 4;
  if (type === Type.resourceTable) return bits(slot, 24, 8) + 1;
  return type < Type.writable ? 4 : type >= Type.firstPointer ? 2 : 1;
}

/** A slot past the user SGPRs lies in the extended user data, which the code loads itself. */
export function userSgprsIn(slots: readonly number[]): number {
  const ends = slots.filter((slot) => registerOf(slot) < USER_SGPRS).map((slot) => registerOf(slot) + wordsIn(slot));
  return Math.min(Math.max(0, ...ends), USER_SGPRS);
}

/** The first of the user SGPRs that describe the embedded constants, if they are there. */
export function embeddedRegister(slots: readonly number[]): number | undefined {
  const slot = slots.find((each) => bits(each, 0, 16) === ((EMBEDDED << 8) | Type.constantBuffer));
  return slot !== undefined && registerOf(slot) < USER_SGPRS ? registerOf(slot) : undefined;
}
