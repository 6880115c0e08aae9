/** Storage for a shader's own variables, and pointers to what the host has bound. */

import type { Scalar } from "../ir/bits.js";
import { annotationValue, type Global } from "../ir/module.js";
import type { PointerType, Type } from "../ir/types.js";
import { Decoration, StorageClass } from "../spirv-binary/enums.js";
import { badInput, bug } from "../support/errors.js";
import { type Layout, type Layouts, MemoryPointer } from "./layout.js";
import { ByteMemory, type Memory } from "./memory.js";
import { type Cell, type Handle, POISON, type Pointer } from "./values.js";

/** A buffer's bytes, or an image or sampler. */
export type Resource = Uint8Array | Handle;

export interface BoundResources {
  readonly bindings: readonly { set: number; binding: number; resources: readonly Resource[] }[];
  readonly pushConstants?: Uint8Array;
}

const poisoned = (size: number): ByteMemory => new ByteMemory(new Uint8Array(size).fill(Number(POISON & 0xffn)));

/** A variable that holds poison. */
export function newVariable(layout: Layout): MemoryPointer {
  return new MemoryPointer(poisoned(layout.size), 0, layout);
}

/** A workgroup's memory. No host checks its range, so in a translation an access outside it is our fault. */
export class SharedMemory implements Memory {
  private memory = poisoned(0);

  constructor(private readonly isTranslated: boolean) {}

  reserve(size: number): void {
    if (size > this.memory.bytes.length) this.memory = poisoned(size);
  }

  read(offset: number, bytes: number): Scalar {
    return this.holding(offset, bytes).read(offset, bytes);
  }

  write(offset: number, bytes: number, value: Scalar): void {
    this.holding(offset, bytes).write(offset, bytes, value);
  }

  private holding(offset: number, bytes: number): Memory {
    if (!this.isTranslated || (offset >= 0 && offset + bytes <= this.memory.bytes.length)) return this.memory;
    throw bug(`an access to shared memory lies outside its variable, at ${offset}`);
  }
}

/** Points at a descriptor that is no buffer, or at an array of descriptors of any kind. */
class DescriptorPointer implements Pointer {
  constructor(
    private readonly name: string,
    private readonly pointee: Handle | Pointer[],
  ) {}

  part(index: number): Pointer {
    const element = (this.pointee as Pointer[])[index];
    if (element === undefined)
      throw badInput(`the shader reaches element ${index} of ${this.name}, which is not bound`);
    return element;
  }

  load(): Cell {
    return this.pointee;
  }

  store(): void {
    throw badInput(`the shader stores to the descriptor at ${this.name}`);
  }
}

/** The pointer that a variable of push constants, or one with a binding, stands for. */
export function bindVariable(variable: Global, bound: BoundResources, layouts: Layouts): Pointer {
  const { storage, pointee } = variable.type as PointerType;
  const set = annotationValue(variable.decorations, Decoration.DescriptorSet) ?? 0;
  const binding = annotationValue(variable.decorations, Decoration.Binding);
  const name = `set ${set}, binding ${binding}`;
  const pointTo = (resource: Resource, type: Type): Pointer =>
    resource instanceof Uint8Array
      ? new MemoryPointer(new ByteMemory(resource), 0, layouts.of(type))
      : new DescriptorPointer(name, resource);

  if (storage === StorageClass.PushConstant) return pointTo(bound.pushConstants ?? new Uint8Array(), pointee);
  const resources = bound.bindings.find((entry) => entry.set === set && entry.binding === binding)?.resources ?? [];
  if (resources.length === 0) throw badInput(`the shader uses ${name}, where nothing is bound`);
  if (pointee.kind !== "array") return pointTo(resources[0]!, pointee);
  const elements = resources.map((resource) => pointTo(resource, pointee.element));
  return new DescriptorPointer(name, elements);
}
