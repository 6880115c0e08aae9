/** The registers through which one piece hands values to the next. A value of several words has numbered ones. */
import type { Builder } from "../ir/builder.js";
import type { Inst } from "../ir/inst.js";
import { op } from "../ir/ops/index.js";
import { type Type, U32, VOID } from "../ir/types.js";
import { BuiltIn } from "../spirv-binary/enums.js";
import { fromWords, toWords } from "./words.js";

export type Register =
  // The scheduler's.
  | ("next" | "link" | "depth" | "frame" | "action" | "resume" | "launchId" | "launchSize" | "record" | "payload")
  // The ray.
  | ("scene" | "sceneIndex" | "rayFlags" | "cullMask" | "hitOffset" | "hitStride" | "missIndex")
  | ("origin" | "direction" | "tMin" | "tMax")
  // The hit, or during the traversal the candidate for it.
  | ("instance" | "customIndex" | "primitive" | "geometry" | "hitKind" | "attributes")
  | ("objectOrigin" | "objectDirection" | "objectToWorld" | "worldToObject")
  // Within the traversal.
  | ("verdict" | "anyHitGroup" | "reported" | "keptKind" | "keptAttributes");

export const BUILT_IN_REGISTERS: Readonly<Record<number, Register>> = {
  [BuiltIn.LaunchIdKHR]: "launchId",
  [BuiltIn.LaunchSizeKHR]: "launchSize",
  [BuiltIn.IncomingRayFlagsKHR]: "rayFlags",
  [BuiltIn.CullMaskKHR]: "cullMask",
  [BuiltIn.WorldRayOriginKHR]: "origin",
  [BuiltIn.WorldRayDirectionKHR]: "direction",
  [BuiltIn.RayTminKHR]: "tMin",
  [BuiltIn.RayTmaxKHR]: "tMax",
  [BuiltIn.InstanceId]: "instance",
  [BuiltIn.InstanceCustomIndexKHR]: "customIndex",
  [BuiltIn.PrimitiveId]: "primitive",
  [BuiltIn.RayGeometryIndexKHR]: "geometry",
  [BuiltIn.HitKindKHR]: "hitKind",
  [BuiltIn.ObjectRayOriginKHR]: "objectOrigin",
  [BuiltIn.ObjectRayDirectionKHR]: "objectDirection",
  [BuiltIn.ObjectToWorldKHR]: "objectToWorld",
  [BuiltIn.WorldToObjectKHR]: "worldToObject",
};

/** What an any-hit shader leaves in `verdict`. */
export const Verdict = { Accept: 0, Ignore: 1, Terminate: 2 } as const;

/** The name of a register's first word is the register's own. */
export function wordName(register: Register, word: number): string {
  return word === 0 ? register : `${register}.${word}`;
}

export function registerOf(inst: Inst): { register: Register; word: number } {
  const [register, word = "0"] = op.readRegister.of(inst).split(".");
  return { register: register as Register, word: Number(word) };
}

export function readWord(b: Builder, register: Register, word: number): Inst {
  return b.emit(op.readRegister, U32, [], wordName(register, word));
}

export function writeWord(b: Builder, register: Register, word: number, value: Inst): void {
  b.emit(op.writeRegister, VOID, [value], wordName(register, word));
}

export function read(b: Builder, register: Register, type: Type = U32): Inst {
  return fromWords(b, type, (word) => readWord(b, register, word));
}

export function write(b: Builder, register: Register, value: Inst | number): void {
  const words = typeof value === "number" ? [b.u32(value)] : toWords(b, value);
  for (const [index, word] of words.entries()) writeWord(b, register, index, word);
}
