/** What the parts of the resources pass share. */

import type { CommonState, Stage } from "../guests/state.js";
import type { Assumption } from "../host/assumptions.js";
import type { DescriptorRules } from "../host/descriptors.js";
import type { HostOptions } from "../host/options.js";
import { lowBits } from "../ir/bits.js";
import type { Builder } from "../ir/builder.js";
import type { Func } from "../ir/func.js";
import type { Inst } from "../ir/inst.js";
import type { Module } from "../ir/module.js";
import { op } from "../ir/ops/index.js";
import { U32 } from "../ir/types.js";
import { Bindings } from "./bindings.js";
import type { ResourceRules } from "./rules.js";
import { Alignment } from "./trace/alignment.js";
import type { OriginTable } from "./trace/origin-table.js";
import { Tracer } from "./trace/tracer.js";

export interface ResourceInputs {
  state: CommonState & { stage: Stage };
  /** The shader's file, with the constant tables that follow its code. */
  code: Uint8Array;
  host: HostOptions;
  rules: ResourceRules;
  origins: OriginTable;
  descriptors: DescriptorRules | undefined;
  /** The host has not stated `bindlessCount`, so an array of images is as long as the state's table. */
  growsTables?: boolean;
  /** The slots that other stages have. This one's are added. */
  takenSlots?: Set<string>;
  /** The host has stated its `sharedBytes`, so what goes beyond them must lie in a buffer. */
  statesSharedBytes?: boolean;
  /** The size of subgroup that the shader requires. */
  subgroupSize?: number;
}

export class ResourceContext {
  readonly state: CommonState;
  readonly stage: Stage;
  readonly code: Uint8Array;
  readonly host: HostOptions;
  readonly rules: ResourceRules;
  readonly descriptors: DescriptorRules | undefined;
  readonly growsTables: boolean;
  readonly statesSharedBytes: boolean;
  readonly subgroupSize: number | undefined;
  readonly origins: OriginTable;
  readonly tracer: Tracer;
  readonly bindings: Bindings;
  readonly alignment: Alignment;
  readonly assumptions: Assumption[] = [];

  constructor(
    readonly module: Module,
    readonly fn: Func,
    {
      state,
      code,
      host,
      rules,
      origins,
      descriptors,
      growsTables = false,
      takenSlots,
      statesSharedBytes = false,
      subgroupSize,
    }: ResourceInputs,
  ) {
    this.state = state;
    this.stage = state.stage;
    this.code = code;
    this.host = host;
    this.rules = rules;
    this.descriptors = descriptors;
    this.growsTables = growsTables;
    this.statesSharedBytes = statesSharedBytes;
    this.subgroupSize = subgroupSize;
    this.origins = origins;
    this.tracer = new Tracer(this.origins, fn.idBound + (fn.idBound >> 1));
    this.bindings = new Bindings(module, host, takenSlots);
    this.alignment = new Alignment(this.tracer, host.bufferPlacement === "specialize", rules.kernel);
  }

  /** The value of an origin in the shader: a constant, or a word that the host will pass. */
  value(b: Builder, origin: number): Inst {
    const constant = this.origins.constantOf(origin);
    return constant === undefined ? b.emit(op.origin, U32, [], origin) : b.u32(constant);
  }

  /** What is sure to divide the address of an access, as far as the access can gain from it. */
  alignmentOf(address: Inst, bytes: number): number {
    const natural = bytes === 12 ? 4 : bytes;
    return this.rules.alignsAccesses ? natural : this.alignment.of(address, natural);
  }

  /** The largest power of two, up to `wanted`, that divides an origin. Unknown, it is trusted to be a whole word. */
  divisorOf(field: string, origin: number, wanted: number): number {
    const { origins } = this;
    if (this.host.bufferPlacement === "any" && origins.variesByDraw(origin)) return 1;
    const value = (origins.known(origin) ?? 4) | wanted;
    const divisor = value & -value;
    origins.relyOnZero(field, origin, divisor - 1);
    return divisor;
  }
}

/** `body`'s values where the condition holds, and zeros elsewhere. */
export function onlyIf(b: Builder, condition: Inst, body: () => Inst[]): Inst[] {
  let values: Inst[] = [];
  const run = (): Inst[] => {
    values = body();
    return values;
  };
  // A false constant still builds the body, for the types of its values; the branch folds later.
  const test =
    condition.op === op.constant && !condition.data
      ? b.append(b.fn.create(op.copy, condition.type, [condition]))
      : condition;
  return b.ifElse(test, run, () => values.map((value) => b.fn.zero(value.type)));
}

/** The values of the case that `which` numbers. The last case also stands for any other number. */
export function oneOf(b: Builder, which: Inst, count: number, build: (index: number) => Inst[]): Inst[] {
  const between = (first: number, end: number): Inst[] => {
    if (end - first === 1) return build(first);
    const middle = (first + end) >> 1;
    return b.ifElse(
      b.op(op.ult, which, b.u32(middle)),
      () => between(first, middle),
      () => between(middle, end),
    );
  };
  return between(0, count);
}

/** A word combined with a literal. */
export function withLiteral(b: Builder, opcode: typeof op.iadd, value: Inst, literal: number): Inst {
  return b.op(opcode, value, b.u32(literal));
}

export function bitField(b: Builder, word: Inst, offset: number, bits: number): Inst {
  return withLiteral(b, op.bitAnd, withLiteral(b, op.lshr, word, offset), lowBits(bits));
}
