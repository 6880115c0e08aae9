/** Where the parts of a type lie in memory: as its decorations say, and else packed in order. */

import type { Scalar } from "../ir/bits.js";
import { type Annotation, annotationValue, type Global } from "../ir/module.js";
import type { MatrixType, StructType, Type } from "../ir/types.js";
import { Decoration, StorageClass } from "../spirv-binary/enums.js";
import { unsupported } from "../support/errors.js";
import { getOrMake } from "../support/maps.js";
import type { AddressSpace, Memory } from "./memory.js";
import type { Cell, Pointer } from "./values.js";

export interface Layout {
  readonly size: number;
  load(memory: Memory, offset: number): Cell;
  store(memory: Memory, offset: number, value: Cell): void;
}

class ScalarLayout implements Layout {
  constructor(readonly size: number) {}

  load(memory: Memory, offset: number): Cell {
    return memory.read(offset, this.size);
  }

  store(memory: Memory, offset: number, value: Cell): void {
    memory.write(offset, this.size, value as Scalar);
  }
}

export class CompositeLayout implements Layout {
  constructor(
    readonly size: number,
    readonly count: number,
    readonly part: (index: number) => Layout,
    readonly offsetOf: (index: number) => number,
  ) {}

  load(memory: Memory, offset: number): Cell {
    const parts: Cell[] = [];
    for (let i = 0; i < this.count; i++) parts.push(this.part(i).load(memory, offset + this.offsetOf(i)));
    return parts;
  }

  store(memory: Memory, offset: number, value: Cell): void {
    for (let i = 0; i < this.count; i++) this.part(i).store(memory, offset + this.offsetOf(i), (value as Cell[])[i]!);
  }
}

/** A vector, matrix or array. */
function sequence(element: Layout, count: number, stride = element.size): Layout {
  const offsetOf = (index: number): number => index * stride;
  return new CompositeLayout(count * stride, count, () => element, offsetOf);
}

export class MemoryPointer implements Pointer {
  constructor(
    readonly memory: Memory,
    readonly offset: number,
    readonly layout: Layout,
  ) {}

  part(index: number): MemoryPointer {
    const layout = this.layout as CompositeLayout;
    return new MemoryPointer(this.memory, this.offset + layout.offsetOf(index), layout.part(index));
  }

  load(): Cell {
    return this.layout.load(this.memory, this.offset);
  }

  store(value: Cell): void {
    this.layout.store(this.memory, this.offset, value);
  }
}

/** The address in a physical pointer. A null pointer is the number 0. */
export function addressOf(pointer: Cell): bigint {
  return pointer instanceof MemoryPointer ? BigInt.asUintN(64, BigInt(pointer.offset)) : 0n;
}

export class Layouts {
  private readonly known = new Map<Type, Layout>();

  constructor(
    private readonly addresses: AddressSpace,
    private readonly lengthOf: (count: number | Global | null) => number,
  ) {}

  of(type: Type): Layout {
    return getOrMake(this.known, type, () => this.build(type, []));
  }

  pointerAt(address: Scalar, pointee: Type): MemoryPointer {
    return new MemoryPointer(this.addresses, Number(address), this.of(pointee));
  }

  /** A matrix takes its layout from the decorations of the struct member that holds it, through any arrays. */
  private build(type: Type, ofMember: readonly Annotation[]): Layout {
    switch (type.kind) {
      case "bool":
        return new ScalarLayout(4);
      case "int":
      case "float":
        return new ScalarLayout(type.bits / 8);
      case "vector":
        return sequence(this.of(type.element), type.count);
      case "matrix":
        return this.matrix(type, ofMember);
      case "array": {
        const stride = annotationValue(type.decorations, Decoration.ArrayStride);
        return sequence(this.build(type.element, ofMember), this.lengthOf(type.count), stride);
      }
      case "struct":
        return this.struct(type);
      default:
        if (type.kind === "pointer" && type.storage === StorageClass.PhysicalStorageBuffer) {
          return {
            size: 8,
            load: (memory, offset) => this.pointerAt(memory.read(offset, 8), type.pointee),
            store: (memory, offset, pointer) => memory.write(offset, 8, addressOf(pointer)),
          };
        }
        throw unsupported(`the interpreter cannot keep a value of ${type.kind} type in memory`, {
          advice: "Run the shader on Vulkan.",
        });
    }
  }

  private matrix({ element: column, count }: MatrixType, ofMember: readonly Annotation[]): Layout {
    const stride = annotationValue(ofMember, Decoration.MatrixStride);
    if (annotationValue(ofMember, Decoration.RowMajor) === undefined) {
      return sequence(this.of(column), count, stride);
    }
    const scalar = this.of(column.element);
    return sequence(sequence(scalar, column.count, stride), count, scalar.size);
  }

  private struct({ members }: StructType): Layout {
    const layouts = members.map((member) => this.build(member.type, member.decorations));
    const offsets: number[] = [];
    let end = 0;
    for (const [index, member] of members.entries()) {
      offsets.push(annotationValue(member.decorations, Decoration.Offset) ?? end);
      end = offsets[index]! + layouts[index]!.size;
    }
    const size = Math.max(0, ...layouts.map((layout, index) => offsets[index]! + layout.size));
    const part = (index: number): Layout => layouts[index]!;
    return new CompositeLayout(size, members.length, part, (index) => offsets[index]!);
  }
}
