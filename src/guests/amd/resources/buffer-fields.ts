/** The fields of a buffer descriptor. Those that decide what code is emitted are specialised on. */

import { assume } from "../../../host/assumptions.js";
import { wrongKind } from "../../../host/descriptors.js";
import type { Builder } from "../../../ir/builder.js";
import { hasBits } from "../../../ir/identities/rule.js";
import type { Inst } from "../../../ir/inst.js";
import { op } from "../../../ir/ops/index.js";
import { bitField, type ResourceContext, withLiteral } from "../../../resources/context.js";
import type { BufferAccess, BufferUse } from "../../../resources/rules.js";
import { IDENTITY_SELECTS } from "../../../resources/texels.js";
import { AMD_ASSUMED } from "../assumptions.js";
import { ABSENT, BUFFER_FIELDS, type Layouts, RangeCheck } from "../descriptors/layouts.js";

type Name = keyof typeof BUFFER_FIELDS;

const FLOAT_FORMATS = ["R32_SFLOAT", "R32G32_SFLOAT", "R32G32B32_SFLOAT", "R32G32B32A32_SFLOAT"];

export class BufferFields {
  /** Undefined for a word that is only known at run time. */
  readonly origins: readonly (number | undefined)[];

  constructor(
    private readonly cx: ResourceContext,
    descriptor: Inst,
    private readonly use: BufferUse,
    readonly layouts: Layouts,
  ) {
    this.origins = descriptor.args.map((word) => cx.tracer.word(word));
    const last = this.origins[3];
    if (last !== undefined && (cx.origins.known(last) ?? 0) >>> BUFFER_FIELDS.type[1] !== 0) {
      throw wrongKind(this.chain, "a buffer", "an image");
    }
  }

  get chain(): string {
    return this.cx.origins.describe(this.origins.find((origin) => origin !== undefined)!);
  }

  /** A field's value, on which the output depends from now on. Undefined where only the running shader can tell. */
  fixed(name: Name): number | undefined {
    const [word, offset, bits] = this.layouts.buffer[name];
    const origin = this.origins[word];
    if (origin === undefined) return undefined;
    const { origins } = this.cx;
    if (origins.known(origin) === undefined) this.reportGuess(name);
    return origins.specialize(name, origin, (2 ** bits - 1) << offset, this.guess(name) << offset) >>> offset;
  }

  /** A field's value in the state at hand, on which the output does not depend. */
  known(name: Name): number | undefined {
    const origin = this.origin(name);
    return origin === undefined ? undefined : this.cx.origins.known(origin);
  }

  /** A field in the shader: a constant where it can be specialised on. */
  value(b: Builder, descriptor: Inst, name: Name): Inst {
    const fixed = this.fixed(name);
    const [word, offset, bits] = this.layouts.buffer[name];
    return fixed === undefined ? bitField(b, descriptor.args[word]!, offset, bits) : b.u32(fixed);
  }

  /** Whether a field is not 0, which is all of it that the output depends on from now on. */
  private isSet(name: "stride" | "dataFormat", guess: boolean): boolean | undefined {
    const origin = this.origin(name);
    if (origin === undefined) return undefined;
    const { origins } = this.cx;
    if (name === "stride" && origins.known(origin) === undefined) this.reportGuess("rangeCheck");
    return origins.specialize(name, origins.applyTo("min", origin, 1), 1, Number(guess)) === 1;
  }

  /** Whether the stride chooses the range check, as on GCN: bytes where it is 0, and else records. */
  get checksByStride(): boolean {
    return this.layouts.buffer.rangeCheck === ABSENT;
  }

  /** A `RangeCheck`, or where the stride chooses it, the laxest that any access may have. */
  rangeCheck(): number | undefined {
    if (!this.checksByStride) return this.fixed("rangeCheck");
    const hasStride = this.use.vector ? this.isSet("stride", this.use.indexed) : true;
    return hasStride === undefined ? undefined : hasStride ? RangeCheck.Index : RangeCheck.Bytes;
  }

  /** The `RangeCheck` of one access, in the shader. */
  rangeCheckOf(b: Builder, { address, scalar, indexed }: BufferAccess): Inst {
    if (!this.checksByStride) return this.value(b, address[0]!, "rangeCheck");
    const byRecords = b.u32(indexed || !hasBits(address[1]!, 0) ? RangeCheck.IndexAndOffset : RangeCheck.Index);
    return scalar
      ? byRecords
      : b.select(this.test(b, address[0]!, "stride", this.use.indexed), byRecords, b.u32(RangeCheck.Bytes));
  }

  isBound(b: Builder, { address, scalar }: BufferAccess): Inst {
    return scalar || this.layouts.buffer.dataFormat === ABSENT
      ? b.bool(true)
      : this.test(b, address[0]!, "dataFormat", true);
  }

  private test(b: Builder, descriptor: Inst, name: "stride" | "dataFormat", guess: boolean): Inst {
    const isSet = this.isSet(name, guess);
    const [word, offset, bits] = this.layouts.buffer[name];
    return isSet === undefined
      ? withLiteral(b, op.ine, bitField(b, descriptor.args[word]!, offset, bits), 0)
      : b.bool(isSet);
  }

  /** A field as an origin, where its word has one. */
  origin(name: Name): number | undefined {
    const [word, offset, bits] = this.layouts.buffer[name];
    const whole = this.origins[word];
    const { origins } = this.cx;
    return whole === undefined
      ? undefined
      : origins.applyTo("and", origins.applyTo("shr", whole, offset), 2 ** bits - 1);
  }

  private guess(name: Name): number {
    if (name === "rangeCheck") return this.use.indexed ? RangeCheck.Index : RangeCheck.Bytes;
    if (name === "format") return this.layouts.bufferFormats.codeOf(this.guessedFormat)!;
    return name === "channelSelect" ? IDENTITY_SELECTS : 0;
  }

  private get guessedFormat(): string {
    return FLOAT_FORMATS[this.use.components - 1] ?? FLOAT_FORMATS[3]!;
  }

  private reportGuess(name: Name): void {
    if (name !== "rangeCheck" && name !== "format") return;
    const kind = this.use.indexed ? "an aligned buffer of records" : "an aligned buffer of bytes";
    const value = name === "format" ? this.guessedFormat : kind;
    assume(
      this.cx.assumptions,
      AMD_ASSUMED.bufferDescriptor,
      value,
      `the ${name === "format" ? "format of the " : ""}descriptor at ${this.chain} was not given`,
    );
  }
}
