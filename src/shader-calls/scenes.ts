/**
 * The acceleration structures that a pipeline traces rays into. A register cannot hold one, so a trace leaves the
 * number of its source, with an array index or an address, and the traversal makes the handle again from those.
 */

import type { Builder } from "../ir/builder.js";
import { type Inst, InstFlag } from "../ir/inst.js";
import { annotationValue, type Global } from "../ir/module.js";
import { opaqueOpcode } from "../ir/ops/core.js";
import { op } from "../ir/ops/index.js";
import { pathOf } from "../ir/pointers.js";
import { pointeeOf, type Type, U32, vectorType } from "../ir/types.js";
import { Decoration, SpvOp } from "../spirv-binary/enums.js";
import { unsupported } from "../support/errors.js";
import { read, write } from "./registers.js";
import { indexWord } from "./words.js";

interface Source {
  key: string;
  type: Type;
  /** None for a device address. */
  variable?: Global;
}

export class Scenes {
  readonly sources: Source[] = [];

  /** Leaves in registers what it takes to find `handle` again. */
  select(b: Builder, handle: Inst): void {
    let origin = handle;
    while (origin.op === op.copy) origin = origin.args[0]!;
    const access = origin.op === op.load ? pathOf(origin.args[0]!) : undefined;
    if (opaqueOpcode(origin) === SpvOp.ConvertUToAccelerationStructureKHR) {
      b.fn.changeOp(origin, op.opaquePure);
      write(b, "sceneIndex", origin.args[0]!);
      write(b, "scene", this.numberOf({ key: "address", type: handle.type }));
    } else if (access?.global && access.indexes.length < 2) {
      const variable = access.global;
      const place = [Decoration.DescriptorSet, Decoration.Binding].map((kind) =>
        annotationValue(variable.decorations, kind),
      );
      if (access.indexes[0]) write(b, "sceneIndex", indexWord(b, access.indexes[0]));
      write(b, "scene", this.numberOf({ key: `${place} ${lengthOf(variable)}`, type: handle.type, variable }));
    } else {
      throw unsupported("a trace's acceleration structure comes from neither a descriptor nor an address", {
        offset: b.offset,
      });
    }
  }

  handleOf(b: Builder, { type, variable }: Source): Inst {
    if (!variable) {
      const conversion = { opcode: SpvOp.ConvertUToAccelerationStructureKHR, operands: [null] };
      return b.emit(op.opaquePure, type, [read(b, "sceneIndex", vectorType(U32, 2))], conversion);
    }
    if (pointeeOf(variable).kind !== "array") return b.load(variable);
    const pointer = b.accessChain(variable, read(b, "sceneIndex"));
    const handle = b.load(pointer);
    // Invocations from different calls trace together here, whatever each call promised.
    for (const inst of [pointer, handle]) inst.flags |= InstFlag.NonUniform;
    return handle;
  }

  private numberOf(source: Source): number {
    const known = this.sources.findIndex(({ key }) => key === source.key);
    return known >= 0 ? known : this.sources.push(source) - 1;
  }
}

function lengthOf(variable: Global): unknown {
  const type = pointeeOf(variable);
  return type.kind === "array" && type.count;
}
