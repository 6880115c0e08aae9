/** A function whose pure values have a block and no order yet, so that a pass can add them anywhere. */

import { floatReader, floatWriter } from "../../../ir/bits.js";
import type { Func } from "../../../ir/func.js";
import { type Block, type Inst, InstFlag, resolve, resolveArgs } from "../../../ir/inst.js";
import type { Op } from "../../../ir/op.js";
import { op } from "../../../ir/ops/index.js";
import { partCount, type ScalarType, scalarOf, type Type, vectorType } from "../../../ir/types.js";
import { getOrMake } from "../../../support/maps.js";
import { literalParts } from "../operands.js";
import { glslOp } from "../ops.js";
import type { GlslStage } from "../stage.js";
import { floats, schedule } from "./schedule.js";

export const isPrecise = (inst: Inst): boolean => (inst.flags & InstFlag.Precise) !== 0;

/** With what has replaced them resolved. */
export function argsOf(inst: Inst): Inst[] {
  resolveArgs(inst);
  return inst.args;
}

/** The components of a constant of floats. */
export function numbersOf(value: Inst): number[] | undefined {
  const { kind, bits } = scalarOf(value.type);
  if (kind !== "float" || value.op === op.undef) return undefined;
  argsOf(value);
  return literalParts(value)?.map(floatReader(bits));
}

/** A component or several, as their vector and their indexes. */
export function selectionOf(value: Inst): [vector: Inst, components: readonly number[]] | undefined {
  const isSelection = value.op === glslOp.pick || (value.op === op.extract && value.args[0]!.type.kind === "vector");
  return isSelection ? [argsOf(value)[0]!, glslOp.pick.of(value)] : undefined;
}

export class Graph {
  readonly fn: Func;
  private readonly counts = new Map<Inst, number>();
  private readonly known = new Map<string, Inst>();
  private readonly keys = new Map<Inst, string>();
  private readonly typeIds = new Map<Type, number>();

  constructor(readonly stage: GlslStage) {
    this.fn = stage.c.fn;
    this.fn.forEachInst((inst) => {
      this.retain(inst.args);
      if (inst.op === glslOp.pick || inst.op === op.extract)
        this.remember(inst, this.keyOf(inst.block!, inst.op, inst.type, inst.args, inst.data, 0));
    });
  }

  useCount(value: Inst): number {
    return this.counts.get(value) ?? 0;
  }

  /** Whether it has not been replaced, and is needed. */
  isLive(inst: Inst): boolean {
    return inst.forward === null && (this.useCount(inst) > 0 || !floats(inst));
  }

  /** Visits the live instructions of each block, and those that are added to it meanwhile. */
  forEach(visit: (inst: Inst) => void): void {
    for (const { insts } of this.fn.blocks) for (const inst of insts) if (this.isLive(inst)) visit(inst);
  }

  /** A pure value in a block, or the same one that was made there before. */
  make(block: Block, row: Op, type: Type, operands: readonly Inst[], data: unknown = null, flags = 0): Inst {
    const args = operands.map(resolve);
    const key = data === null || Array.isArray(data) ? this.keyOf(block, row, type, args, data, flags) : undefined;
    const known = key && this.known.get(key);
    if (known) return resolve(known);
    const inst = this.fn.createWith(row, type, args, data, -1);
    Object.assign(inst, { block, flags });
    block.insts.push(inst);
    this.retain(args);
    if (key) this.remember(inst, key);
    return inst;
  }

  private keyOf(block: Block, row: Op, type: Type, args: readonly Inst[], data: unknown, flags: number): string {
    const typeId = getOrMake(this.typeIds, type, () => this.typeIds.size);
    return [block.id, row.index, typeId, flags, args.map(({ id }) => id), data].join(" ");
  }

  private remember(inst: Inst, key: string): void {
    this.known.set(key, inst);
    this.keys.set(inst, key);
  }

  /** They lie in the vector's own block, so that the same components are one value everywhere. */
  select(vector: Inst, components: readonly number[]): Inst {
    const [whole, inner] = selectionOf(resolve(vector)) ?? [resolve(vector)];
    const picked = inner ? components.map((index) => inner[index]!) : components;
    if (picked.length === partCount(whole.type) && picked.every((index, at) => index === at)) return whole;
    const element = scalarOf(whole.type);
    const block = whole.block ?? this.fn.blocks[0]!;
    if (picked.length === 1) return this.make(block, op.extract, element, [whole], picked);
    return this.make(block, glslOp.pick, vectorType(element, picked.length), [whole], picked);
  }

  component(vector: Inst, index: number): Inst {
    const isBuilt = vector.op === op.construct && vector.args.length === partCount(vector.type);
    return isBuilt ? argsOf(vector)[index]! : this.select(vector, [index]);
  }

  /** `numbers` are its components, or one for them all. */
  constant(block: Block, type: Type, numbers: readonly number[]): Inst {
    const element = scalarOf(type) as ScalarType;
    const parts = numbers.map((number) => this.fn.constant(element, floatWriter(element.bits)(number)));
    return type.kind === "vector"
      ? this.make(block, parts.length > 1 ? op.construct : glslOp.splat, type, parts)
      : parts[0]!;
  }

  setArgs(inst: Inst, args: Inst[]): void {
    const old = argsOf(inst);
    inst.args = args.map(resolve);
    this.retain(inst.args);
    this.release(old);
  }

  /** What only `old` needed dies with it, and `heir` stands for all that in the listing. */
  replace(old: Inst, value: Inst, heir = value): void {
    const replacement = resolve(value);
    if (replacement === old) return;
    const args = argsOf(old);
    this.counts.set(replacement, this.useCount(replacement) + this.useCount(old));
    this.counts.set(old, 0);
    old.forward = replacement;
    const { standsFor } = this.stage;
    const gone = [old, ...this.release(args)].flatMap((inst) => [inst, ...(standsFor.get(inst) ?? [])]);
    if (heir.block !== null)
      standsFor.set(heir, [...(standsFor.get(heir) ?? []), ...gone.filter(({ offset }) => offset >= 0)]);
  }

  /** Puts the function in order again. */
  finish(): void {
    schedule(this.fn);
  }

  private retain(args: readonly Inst[]): void {
    for (const arg of args) this.counts.set(arg, this.useCount(arg) + 1);
  }

  private release(args: readonly Inst[]): Inst[] {
    const dead: Inst[] = [];
    const pending = args.map(resolve);
    for (const value of pending) {
      this.counts.set(value, this.useCount(value) - 1);
      if (this.useCount(value) > 0 || value.block === null || value.op === op.phi || !floats(value)) continue;
      dead.push(value);
      this.known.delete(this.keys.get(value)!);
      pending.push(...argsOf(value));
    }
    return dead;
  }
}
