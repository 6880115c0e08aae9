/** Gives each region of shared memory a home: a variable of its own, a part of aliased blocks, or a part of a buffer. */
import type { Builder } from "../../ir/builder.js";
import { loadBuiltIn } from "../../ir/built-ins.js";
import type { Inst } from "../../ir/inst.js";
import { annotation, type Global } from "../../ir/module.js";
import { OpSet } from "../../ir/op.js";
import { op } from "../../ir/ops/index.js";
import { storageOf } from "../../ir/pointers.js";
import { rewriteOps } from "../../ir/rewrite.js";
import { type ArrayType, arrayType, intType, type PointerType, U8, U16, U32, U64, vectorType } from "../../ir/types.js";
import { BuiltIn, Decoration, MemorySemantics, StorageClass } from "../../spirv-binary/enums.js";
import { alignUp } from "../../support/bytes.js";
import { getOrMake } from "../../support/maps.js";
import { arrayBlock } from "../bindings.js";
import { type ResourceContext, withLiteral } from "../context.js";
import { StorageBuffer } from "../memory/bound-memory.js";
import { type Element, type Memory, sizeOf } from "../memory/memory.js";
import { alignmentIn, type Region, WIDEST } from "./regions.js";

/** An offset into a region, divided by a power of two. */
export interface Position {
  index(bytes: number): Inst;
  /** Which word of a vector of that many bytes it lies in. */
  word(bytes: number): Inst;
}

export interface Home extends Pick<Memory, "unit" | "allows"> {
  isBuffer?: boolean;
  pointer(b: Builder, at: Position, type: Element): Inst;
}

export const roomFor = (regions: readonly Region[]): number =>
  regions.reduce((sum, { bytes }) => sum + alignUp(bytes, WIDEST), 0);

/** Each region's part of a memory that they have together. */
function oneAfterAnother(regions: readonly Region[], homeAt: (place: number) => Home): Home[] {
  let end = 0;
  return regions.map((region) => {
    end += roomFor([region]);
    return homeAt(end - roomFor([region]));
  });
}

export function onChip(cx: ResourceContext, regions: readonly Region[]): Home[] {
  if (regions.some((region) => gainsByViews(cx, region))) return inAliasedBlocks(cx, regions);
  return regions.map((region, index) => {
    const unit = intType(8 * region.unit);
    const element = region.element > region.unit ? vectorType(unit, region.element / region.unit) : unit;
    const type = arrayType(element, region.bytes / region.element);
    const variable = cx.module.addVariable(StorageClass.Workgroup, type, regions.length > 1 ? `lds${index}` : "lds");
    return {
      unit,
      allows: (type) => type === element,
      pointer: (b, at, type) =>
        b.accessChain(variable, at.index(region.element), ...(type === element ? [] : [at.word(region.element)])),
    };
  });
}

function hasViewsOf({ host }: ResourceContext, type: Element): boolean {
  const { features } = host.profile;
  if (type === U8) return features.shaderInt8 && features.workgroupMemoryExplicitLayout8BitAccess === true;
  if (type === U16) return features.shaderInt16 && features.workgroupMemoryExplicitLayout16BitAccess === true;
  return type !== U64 || features.shaderSharedInt64Atomics;
}

/** Blocks hide from the driver which accesses lie apart, so they are for regions that one type does not serve. */
function gainsByViews(cx: ResourceContext, { start, unit, element, reaches }: Region): boolean {
  if (!cx.host.profile.features.workgroupMemoryExplicitLayout) return false;
  if (unit < 4 && !hasViewsOf(cx, intType(8 * unit))) return false;
  return reaches.some((reach) => {
    const grain = Math.min(reach.bytes, alignmentIn(start, reach));
    return (
      grain > element ||
      (grain < unit && (grain >= 4 || (reach.kind === "store" && hasViewsOf(cx, intType(8 * grain)))))
    );
  });
}

function inAliasedBlocks(cx: ResourceContext, regions: readonly Region[]): Home[] {
  const { module, fn } = cx;
  const others = module.globals.filter((global) => storageOf(global) === StorageClass.Workgroup);
  const places = new Map<Global, number>();
  let bytes = roomFor(regions);
  for (const other of others) {
    places.set(other, bytes / 4);
    bytes += alignUp(4 * (((other.type as PointerType).pointee as ArrayType).count as number), WIDEST);
  }
  const views = new Map<Element, Global>();
  const viewAs = (type: Element): Global =>
    getOrMake(views, type, () => {
      const block = arrayBlock(type, sizeOf(type), bytes / sizeOf(type));
      return module.addVariable(StorageClass.Workgroup, block, "lds", [annotation(Decoration.Aliased)]);
    });
  // Beside a block, all shared memory must be in blocks. What earlier passes declared is arrays of words.
  rewriteOps(fn, op.accessChain, ({ args: [base, index] }, b) => {
    const place = base!.op === op.global ? places.get(op.global.of(base!)) : undefined;
    return place === undefined
      ? undefined
      : b.accessChain(viewAs(U32), b.u32(0), withLiteral(b, op.iadd, index!, place));
  });
  module.globals = module.globals.filter((global) => !places.has(global));
  return oneAfterAnother(regions, (place) => ({
    unit: U32,
    allows: (type) => hasViewsOf(cx, type),
    pointer: (b, at, type) =>
      b.accessChain(viewAs(type), b.u32(0), withLiteral(b, op.iadd, at.index(sizeOf(type)), place / sizeOf(type))),
  }));
}

const BARRIERS = new OpSet([op.controlBarrier, op.memoryBarrier]);
const UVEC3 = vectorType(U32, 3);

/** Each workgroup of the host's dispatch has its own part, and what orders shared memory now orders buffers too. */
export function inBuffer(cx: ResourceContext, regions: readonly Region[]): Home[] {
  if (regions.length === 0) return [];
  const { module, fn } = cx;
  for (const { args } of fn.withOp(BARRIERS)) {
    const semantics = args.at(-1)!.data as number;
    if (semantics & MemorySemantics.WorkgroupMemory)
      args[args.length - 1] = fn.constant(U32, semantics | MemorySemantics.UniformMemory);
  }
  const bytesPerGroup = roomFor(regions);
  const buffer = new StorageBuffer(cx, "shared", { kind: "shared", bytesPerGroup }, { written: true, aliased: false });
  const groupOf = (b: Builder): Inst => {
    const [id, count] = [BuiltIn.WorkgroupId, BuiltIn.NumWorkgroups].map((which) =>
      loadBuiltIn(b, module, which, UVEC3),
    );
    const step = (outer: Inst, axis: number): Inst =>
      b.op(op.iadd, b.op(op.imul, outer, b.extract(count!, axis)), b.extract(id!, axis));
    return step(step(b.extract(id!, 2), 1), 0);
  };
  return oneAfterAnother(regions, (place) => ({
    unit: U32,
    isBuffer: true,
    allows: (type) => buffer.allows(type),
    pointer: (b, at, type) => {
      const start = withLiteral(b, op.iadd, withLiteral(b, op.imul, groupOf(b), bytesPerGroup), place);
      return buffer.pointer(b, b.op(op.iadd, start, at.index(1)), type);
    },
  }));
}
