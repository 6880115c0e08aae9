/** Spells atomics, barriers and subgroup operations. */
import type { Inst } from "../../ir/inst.js";
import type { Op } from "../../ir/op.js";
import { op } from "../../ir/ops/index.js";
import { storageOf } from "../../ir/pointers.js";
import { pointeeOf, type ScalarType, scalarOf } from "../../ir/types.js";
import { GroupOperation, MemorySemantics, Scope, StorageClass } from "../../spirv-binary/enums.js";
import { classOf, nameOf } from "../../spirv-binary/grammar.js";
import { atom, call, type Expression, prefix } from "../text/expression.js";
import { literalParts, type Operands } from "./operands.js";
import { notInGlsl } from "./ops.js";
import type { Spelling, Spelt } from "./spelling.js";

const { Acquire, Release, AcquireRelease, SequentiallyConsistent, WorkgroupMemory, UniformMemory, ImageMemory } =
  MemorySemantics;

const STORAGES = {
  Buffer: UniformMemory,
  Shared: WorkgroupMemory,
  Image: ImageMemory,
  Output: MemorySemantics.OutputMemory,
};
const ORDERS = ["Acquire", "Release", "AcquireRelease", "MakeAvailable", "MakeVisible", "Volatile"] as const;

function numberAt({ inst }: Operands, index: number): number {
  const parts = literalParts(inst.args[index]!);
  if (!parts) throw notInGlsl("scopes or semantics that are no constants", inst);
  return Number(parts[0]);
}

function scope(spelling: Spelling, value: number): Expression {
  return atom(spelling.needing("KHR_memory_scope_semantics", `gl_Scope${nameOf(Scope, value).replace("KHR", "")}`));
}

/** GLSL takes the kinds of storage and the order apart, and neither without the other. */
function semantics(stated: number): Expression[] {
  const bits = stated & SequentiallyConsistent ? stated | AcquireRelease : stated;
  const storages = Object.entries(STORAGES).flatMap(([name, bit]) => (bits & bit ? `gl_StorageSemantics${name}` : []));
  const orders = storages.length > 0 && bits & (Acquire | Release | AcquireRelease);
  const flags = ORDERS.filter((name) => bits & MemorySemantics[name] && (orders || name === "Volatile"));
  return [
    atom(orders ? storages.join(" | ") : "gl_StorageSemanticsNone"),
    atom(flags.map((name) => `gl_Semantics${name}`).join(" | ") || "gl_SemanticsRelaxed"),
  ];
}

/** Undefined for a fence that orders nothing. */
export function spellBarrier(operands: Operands): Spelt | undefined {
  const { inst, spelling } = operands;
  const numbers = inst.args.map((_, index) => numberAt(operands, index));
  const order = semantics(numbers.at(-1)!);
  const scopes = (): Expression[] => numbers.slice(0, -1).map((value) => scope(spelling, value));
  if (inst.op === op.memoryBarrier)
    return order[0]!.text.endsWith("None") ? undefined : call("memoryBarrier", [...scopes(), ...order]);
  const isPlain = numbers.join() === [Scope.Workgroup, Scope.Workgroup, AcquireRelease | WorkgroupMemory].join();
  return isPlain ? call("barrier", []) : call("controlBarrier", [...scopes(), ...order]);
}

/** The sign that an operation gives to integers that have none of their own. */
function signOf({ name }: Op): boolean | undefined {
  return /S(Min|Max)/.test(name) ? true : /U(Min|Max)/.test(name) ? false : undefined;
}

export function spellAtomic(operands: Operands): Spelt {
  const { inst, spelling } = operands;
  const row = inst.op;
  const pointer = inst.args[0]!;
  const type = pointeeOf(pointer) as ScalarType;
  const isTexel = storageOf(pointer) === StorageClass.Image;
  if (type.kind === "float")
    spelling.needing(
      row === op.atomicFMin || row === op.atomicFMax || type.bits === 16
        ? "EXT_shader_atomic_float2"
        : "EXT_shader_atomic_float",
      null,
    );
  else if (type.bits === 64 && !isTexel) spelling.needing("EXT_shader_atomic_int64", null);
  if ((signOf(row) ?? type.signed) !== type.signed) {
    if (isTexel) throw notInGlsl("image atomics in another signedness than the texels have", inst);
    const [name, reach, order] = operands.all as [Spelt, Spelt, Spelt];
    const types = [
      `spirv_by_reference ${spelling.type(type)}`,
      ...[1, 2].map((at) => spelling.type(operands.typeAt(at))),
      spelling.type(type),
    ];
    return operands.verbatim(undefined, [name, reach, order, operands.as(3, type)], types);
  }
  const swaps = row === op.atomicCompareExchange;
  const values = inst.args
    .map((_, index) => index)
    .slice(swaps ? 4 : 3)
    .map((index) => operands.as(index, type))
    .reverse();
  const steps = row === op.atomicIncrement || row === op.atomicDecrement;
  if (steps) values.push(spelling.constant(type, type.bits === 64 ? 1n : 1));
  if (row === op.atomicSub || row === op.atomicDecrement) values[0] = prefix("-", values[0]!);
  const verb = swaps
    ? "CompSwap"
    : steps || row === op.atomicSub
      ? "Add"
      : row.name.replace(/^atomic[SUF]?(?=[A-Z])/, "");
  const orders = (swaps ? [2, 3] : [2]).map((index) => numberAt(operands, index));
  const reach = numberAt(operands, 1);
  const isWideEnough = reach === Scope.Device || storageOf(pointer) === StorageClass.Workgroup;
  const isPlain = isWideEnough && orders.every((bits) => bits === 0) && row !== op.atomicLoad && row !== op.atomicStore;
  const rest = isPlain ? [] : [scope(spelling, reach), ...orders.flatMap(semantics)];
  return operands.result(
    call(`${isTexel ? "imageAtomic" : "atomic"}${verb}`, [operands.at(0), ...values, ...rest]),
    type.signed,
  );
}

const SUBGROUP_EXTENSIONS: readonly (readonly [RegExp, string])[] = [
  [/Elect/, "basic"],
  [/Quad/, "quad"],
  [/Ballot|Broadcast/, "ballot"],
  [/All|Any/, "vote"],
  [/Up|Down/, "shuffle_relative"],
  [/Shuffle/, "shuffle"],
  [/Clustered/, "clustered"],
  [/./, "arithmetic"],
];

const SCANS: Readonly<Record<number, string>> = {
  [GroupOperation.Reduce]: "",
  [GroupOperation.InclusiveScan]: "Inclusive",
  [GroupOperation.ExclusiveScan]: "Exclusive",
  [GroupOperation.ClusteredReduce]: "Clustered",
};

function subgroupName(operands: Operands): string {
  const { op: row, data } = operands.inst;
  if (row === op.quadSwap) return `QuadSwap${["Horizontal", "Vertical", "Diagonal"][numberAt(operands, 2)]}`;
  if (row === op.quadBroadcast) return "QuadBroadcast";
  const name = row.name.slice("subgroup".length).replace(/[LM]sb/, (end) => end.toUpperCase());
  if (!Array.isArray(data)) return name;
  const scan = SCANS[data[0]];
  if (scan === undefined) throw notInGlsl("partitioned subgroup operations", operands.inst);
  return row === op.subgroupBallotBitCount
    ? `Ballot${scan}BitCount`
    : scan + name.replace(/^([IFSU]|Bit)(?=[A-Z])/, "");
}

export function isSubgroupOperation(inst: Inst): boolean {
  return classOf(inst.op.spirv) === "Non-Uniform";
}

export function spellSubgroupOperation(operands: Operands): Spelt {
  const { inst, spelling } = operands;
  const name = subgroupName(operands);
  spelling.needing(`KHR_shader_subgroup_${SUBGROUP_EXTENSIONS.find(([test]) => test.test(name))![1]}`, null);
  const value = inst.args[1] && scalarOf(inst.args[1].type);
  if (value && value.bits !== 32 && value.bits !== 1 && (value.kind === "int" || value.bits === 16))
    spelling.needing(`EXT_shader_subgroup_extended_types_${value.kind}${value.bits}`, null);
  const signed = !name.includes("Ballot") && (signOf(inst.op) ?? value?.signed ?? false);
  const args = inst.args
    .slice(1, inst.op === op.quadSwap ? 2 : 3)
    .map((_, index) => operands.signed(index + 1, index === 0 && signed));
  return operands.result(call(`subgroup${name}`, args), signed);
}
