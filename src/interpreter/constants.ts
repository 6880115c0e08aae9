/** The values of a module's constants, specialisation constants included. */

import { type Value, wrap } from "../ir/bits.js";
import { annotationValue, Global } from "../ir/module.js";
import { derivedValue } from "../ir/spirv-rows.js";
import { isScalar, scalarOf, type Type } from "../ir/types.js";
import { Decoration, SpvOp } from "../spirv-binary/enums.js";
import { opcodeName } from "../spirv-binary/grammar.js";
import { unsupported } from "../support/errors.js";
import { getOrMake } from "../support/maps.js";

export class Constants {
  private readonly known = new Map<Global, Value>();

  constructor(private readonly specialization: ReadonlyMap<number, number> = new Map()) {}

  /** The length of an array; 0 for a runtime array. */
  readonly lengthOf = (count: number | Global | null): number =>
    Number(count instanceof Global ? this.valueOf(count) : count);

  /** A value whose every scalar has the low bits of `pattern`. */
  filled(type: Type, pattern: bigint): Value {
    if (isScalar(type)) return wrap(pattern, type.bits);
    if (type.kind === "struct") return type.members.map((member) => this.filled(member.type, pattern));
    return "element" in type ? new Array(this.lengthOf(type.count)).fill(this.filled(type.element, pattern)) : 0;
  }

  valueOf(global: Global): Value {
    return global.kind === "constant" ? global.value! : getOrMake(this.known, global, () => this.evaluate(global));
  }

  private evaluate(global: Global): Value {
    const { type } = global;
    const chosen = this.specialization.get(annotationValue(global.decorations, Decoration.SpecId) ?? -1);
    if (chosen !== undefined) return type.kind === "bool" ? Number(chosen !== 0) : wrap(chosen, scalarOf(type).bits);
    const value = derivedValue(global, (arg) => this.valueOf(arg)) ?? global.value;
    if (value === null && global.opcode === SpvOp.SpecConstantOp) {
      throw unsupported(`the interpreter cannot specialise a constant by ${opcodeName(global.operands[0] as number)}`);
    }
    // What is left has no value at all, as debug information has none.
    return value ?? this.filled(type, 0n);
  }
}
