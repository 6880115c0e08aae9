/** Memory behind a storage or uniform buffer binding. */

import type { HostFeatures } from "../../host/options.js";
import type { BufferResource, BufferSource } from "../../host/reflection.js";
import type { Builder } from "../../ir/builder.js";
import type { Inst } from "../../ir/inst.js";
import { annotation, type Global } from "../../ir/module.js";
import { op } from "../../ir/ops/index.js";
import { type StructType, U8, U16, U32, U64, vectorType } from "../../ir/types.js";
import { Decoration, Scope, StorageClass } from "../../spirv-binary/enums.js";
import { arrayBlock } from "../bindings.js";
import { bitField, type ResourceContext, withLiteral } from "../context.js";
import { type Element, elementIndex, type Memory, sizeOf } from "./memory.js";

const ROW = vectorType(U32, 4);
const ROW_BYTES = 16;

export interface BufferTraits {
  written: boolean;
  aliased: boolean;
}

/** Whether the host can access storage buffers, and memory at device addresses, as this type. */
export function hostAllows(features: HostFeatures, type: Element): boolean {
  if (type === U8) return features.storageBuffer8BitAccess;
  if (type === U16) return features.storageBuffer16BitAccess;
  return type !== U64 || features.shaderBufferInt64Atomics;
}

/** Each type that it is accessed as is a variable of its own on the one binding. */
export class StorageBuffer implements Memory {
  readonly unit = U32;
  readonly scope = Scope.Device;
  readonly forgiving: boolean;
  private readonly resource: BufferResource;
  private readonly views = new Map<Element, Global>();

  constructor(
    private readonly cx: ResourceContext,
    pattern: string,
    source: BufferSource,
    private readonly traits: BufferTraits,
  ) {
    const { bindings, host } = cx;
    this.forgiving = host.profile.features.robustBufferAccess2;
    const { name, set, binding } = bindings.take("buffers", pattern);
    this.resource = { name, set, binding, readonly: !traits.written, aliased: traits.aliased, source };
    bindings.ssbos.push(this.resource);
  }

  allows(type: Element): boolean {
    const { features } = this.cx.host.profile;
    return features.aliasedBindings && hostAllows(features, type);
  }

  pointer(b: Builder, offset: Inst, type: Element): Inst {
    return b.accessChain(this.viewAs(type), b.u32(0), elementIndex(b, offset, type));
  }

  unitPointer(b: Builder, index: Inst): Inst {
    return b.accessChain(this.viewAs(U32), b.u32(0), index);
  }

  private viewAs(type: Element): Global {
    return this.views.get(type) ?? this.addView(type);
  }

  private addView(type: Element): Global {
    const { written, aliased } = this.traits;
    const block: StructType = arrayBlock(type, sizeOf(type), null);
    const { decorations } = block.members[0]!;
    // Drivers cache what is not writable, which another binding's writes would get round.
    const hostMayAlias = this.cx.host.profile.features.aliasedBindings;
    if (!written && !(aliased && hostMayAlias)) decorations.push(annotation(Decoration.NonWritable));
    const view = this.cx.bindings.declare(this.resource, StorageClass.StorageBuffer, block);
    this.views.set(type, view);
    if (aliased || (written && this.views.size > 1)) {
      for (const each of this.views.values()) {
        if (!each.decorations.some(({ kind }) => kind === Decoration.Aliased)) {
          each.decorations.push(annotation(Decoration.Aliased));
        }
      }
    }
    return view;
  }
}

export class UniformBuffer implements Memory {
  readonly unit = U32;
  readonly scope = undefined;
  readonly forgiving = true;
  private readonly variable: Global;
  private readonly rows: number;

  constructor(cx: ResourceContext, pattern: string, source: BufferSource, bytes: number) {
    const { bindings } = cx;
    this.rows = Math.max(Math.ceil(bytes / ROW_BYTES), 1);
    const slot = bindings.take("buffers", pattern);
    const { name, set, binding } = slot;
    bindings.ubos.push({
      name,
      set,
      binding,
      readonly: true,
      aliased: false,
      block_size: this.rows * ROW_BYTES,
      source,
    });
    this.variable = bindings.declare(slot, StorageClass.Uniform, arrayBlock(ROW, ROW_BYTES, this.rows));
  }

  allows(type: Element): boolean {
    return type === ROW;
  }

  pointer(b: Builder, offset: Inst, type: Element): Inst {
    const row = withLiteral(b, op.umin, elementIndex(b, offset, ROW), this.rows - 1);
    if (type === ROW) return b.accessChain(this.variable, b.u32(0), row);
    return b.accessChain(this.variable, b.u32(0), row, bitField(b, offset, 2, 2));
  }
}
