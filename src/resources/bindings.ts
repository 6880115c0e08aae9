/** Hands out sets and bindings, declares the variables on them, and keeps the reflection's lists. */
import type { HostOptions } from "../host/options.js";
import type { BindingSlot, BufferResource, ImageResource, PushConstant, SamplerResource } from "../host/reflection.js";
import { annotation, type Global, type Module } from "../ir/module.js";
import { arrayType, type StructType, structType, type Type } from "../ir/types.js";
import { Decoration } from "../spirv-binary/enums.js";

export class Bindings {
  readonly ssbos: BufferResource[] = [];
  readonly ubos: BufferResource[] = [];
  readonly sampledImages: ImageResource[] = [];
  readonly storageImages: ImageResource[] = [];
  readonly samplers: SamplerResource[] = [];
  readonly pushConstants: PushConstant[] = [];
  private readonly next: Partial<Record<keyof HostOptions["bindings"], number>> = {};
  private readonly counts = new Map<string, number>();

  constructor(
    private readonly module: Module,
    private readonly host: HostOptions,
    private readonly taken = new Set<string>(),
  ) {}

  /** The first free slot of a class. A name that ends in `#` is numbered. */
  take(kind: keyof HostOptions["bindings"], name: string): BindingSlot {
    const { set, binding: first } = this.host.bindings[kind];
    let binding = this.next[kind] ?? first;
    while (this.taken.has(`${set}.${binding}`)) binding++;
    this.taken.add(`${set}.${binding}`);
    this.next[kind] = binding + 1;
    if (!name.endsWith("#")) return { name, set, binding };
    const count = this.counts.get(name) ?? 0;
    this.counts.set(name, count + 1);
    return { name: name.slice(0, -1) + count, set, binding };
  }

  declare({ name, set, binding }: BindingSlot, storage: number, type: Type): Global {
    const place = [annotation(Decoration.DescriptorSet, set), annotation(Decoration.Binding, binding)];
    return this.module.addVariable(storage, type, name, place);
  }
}

/** A block that holds one array, of no fixed length where `count` is null. */
export function arrayBlock(element: Type, stride: number, count: number | null): StructType {
  const array = arrayType(element, count, { decorations: [annotation(Decoration.ArrayStride, stride)] });
  const member = { type: array, name: "data", decorations: [annotation(Decoration.Offset, 0)] };
  return structType([member], { decorations: [annotation(Decoration.Block)] });
}
