/** The fields of an RDNA2 buffer descriptor. Those that decide what code is emitted are specialised on. */

import { texelFormatCode } from "../../guests/amd/descriptors/formats.js";
import { BUFFER_FIELDS, RangeCheck, wrongKind } from "../../guests/amd/descriptors/layouts.js";
import type { Builder } from "../../ir/builder.js";
import type { Inst } from "../../ir/inst.js";
import { bitField, type Lowering } from "../lowering.js";
import { IDENTITY_SELECTS } from "./texels.js";

type Name = keyof typeof BUFFER_FIELDS;

const FLOAT_FORMATS = ["R32_SFLOAT", "R32G32_SFLOAT", "R32G32B32_SFLOAT", "R32G32B32A32_SFLOAT"];

/** What the code suggests of a descriptor that the state does not hold. */
export interface BufferHints {
  indexed: boolean;
  /** The most components that a formatted access takes. */
  components: number;
}

export class BufferFields {
  /** Undefined for a word that is only known at run time. */
  readonly origins: readonly (number | undefined)[];

  constructor(
    private readonly lowering: Lowering,
    descriptor: Inst,
    private readonly hints: BufferHints,
  ) {
    this.origins = descriptor.args.map((word) => lowering.tracer.word(word));
    const last = this.origins[3];
    if (last !== undefined && (lowering.origins.known(last) ?? 0) >>> BUFFER_FIELDS.type[1] !== 0) {
      throw wrongKind(this.chain, "a buffer", "an image");
    }
  }

  get chain(): string {
    return this.lowering.origins.describe(this.origins.find((origin) => origin !== undefined)!);
  }

  /** A field's value, on which the output depends from now on. Undefined where only the running shader can tell. */
  fixed(name: Name): number | undefined {
    const [word, offset, bits] = BUFFER_FIELDS[name];
    const origin = this.origins[word];
    if (origin === undefined) return undefined;
    const { origins } = this.lowering;
    if (origins.known(origin) === undefined) this.reportGuess(name);
    return origins.specialize(name, origin, (2 ** bits - 1) << offset, this.guess(name) << offset) >>> offset;
  }

  /** A field's value in the state at hand, on which the output does not depend. */
  known(name: Name): number | undefined {
    const origin = this.origin(name);
    return origin === undefined ? undefined : this.lowering.origins.known(origin);
  }

  /** A field in the shader: a constant where it can be specialised on. */
  value(b: Builder, descriptor: Inst, name: Name): Inst {
    const fixed = this.fixed(name);
    const [word, offset, bits] = BUFFER_FIELDS[name];
    return fixed === undefined ? bitField(b, descriptor.args[word]!, offset, bits) : b.u32(fixed);
  }

  /** A field as an origin, where its word has one. */
  origin(name: Name): number | undefined {
    const [word, offset, bits] = BUFFER_FIELDS[name];
    const whole = this.origins[word];
    const { origins } = this.lowering;
    return whole === undefined
      ? undefined
      : origins.applyTo("and", origins.applyTo("shr", whole, offset), 2 ** bits - 1);
  }

  private guess(name: Name): number {
    if (name === "rangeCheck") return this.hints.indexed ? RangeCheck.Index : RangeCheck.Bytes;
    if (name === "format") return texelFormatCode(this.guessedFormat)!;
    return name === "channelSelect" ? IDENTITY_SELECTS : 0;
  }

  private get guessedFormat(): string {
    return FLOAT_FORMATS[this.hints.components - 1] ?? FLOAT_FORMATS[3]!;
  }

  private reportGuess(name: Name): void {
    if (name !== "rangeCheck" && name !== "format") return;
    const kind = this.hints.indexed ? "an aligned buffer of records" : "an aligned buffer of bytes";
    const value = name === "format" ? this.guessedFormat : kind;
    this.lowering.assume(
      "memory",
      value,
      `the ${name === "format" ? "format of the " : ""}descriptor at ${this.chain} was not given`,
    );
  }
}
