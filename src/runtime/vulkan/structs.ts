/** Packs plain objects into Vulkan's structs, and back, by the generated layouts. 64-bit and little-endian. */

import { viewOf } from "../../support/bytes.js";
import { bug } from "../../support/errors.js";
import { STRUCTS } from "./abi.js";

type Structs = typeof STRUCTS;
export type StructName = keyof Structs;
type Fields<Name extends StructName> = Structs[Name]["fields"];
type TypeOf<Field> = Field extends readonly [number, infer Type, ...unknown[]] ? Type : never;

/** What may be given for a type in the generated notation. */
export type Input<Type> = Type extends "*char"
  ? string | readonly string[] | null
  : Type extends `*${infer Item}`
    ? Input<Item> | readonly Input<Item>[] | ArrayBufferView | bigint | null
    : Type extends `${infer Item}[${number}]`
      ? readonly Input<Item>[]
      : Type extends StructName
        ? { [Key in keyof Fields<Type>]?: Input<TypeOf<Fields<Type>[Key]>> }
        : Type extends "u64"
          ? bigint | number
          : number | boolean;

/** What reading that type gives. */
export type Output<Type> = Type extends `char[${number}]`
  ? string
  : Type extends `${infer Item}[${number}]`
    ? Output<Item>[]
    : Type extends StructName
      ? { [Key in keyof Fields<Type>]: Output<TypeOf<Fields<Type>[Key]>> }
      : Type extends "u64" | `*${string}`
        ? bigint
        : number;

interface Layout {
  size: number;
  sType?: number;
  fields: Record<string, readonly [offset: number, type: string, countField?: string]>;
}

const LAYOUTS: Record<string, Layout | undefined> = STRUCTS;

interface Scalar {
  size: number;
  read(view: DataView, at: number): number | bigint;
  write(view: DataView, at: number, value: number): void;
}

const SCALARS: Record<string, Scalar> = {
  u8: { size: 1, read: (v, at) => v.getUint8(at), write: (v, at, x) => v.setUint8(at, x) },
  u16: { size: 2, read: (v, at) => v.getUint16(at, true), write: (v, at, x) => v.setUint16(at, x, true) },
  u32: { size: 4, read: (v, at) => v.getUint32(at, true), write: (v, at, x) => v.setUint32(at, x, true) },
  i32: { size: 4, read: (v, at) => v.getInt32(at, true), write: (v, at, x) => v.setInt32(at, x, true) },
  f32: { size: 4, read: (v, at) => v.getFloat32(at, true), write: (v, at, x) => v.setFloat32(at, x, true) },
  f64: { size: 8, read: (v, at) => v.getFloat64(at, true), write: (v, at, x) => v.setFloat64(at, x, true) },
  u64: { size: 8, read: (v, at) => v.getBigUint64(at, true), write: (v, at, x) => v.setBigUint64(at, BigInt(x), true) },
};

export function sizeOf(type: string): number {
  return LAYOUTS[type]?.size ?? SCALARS[type]!.size;
}

/** What a packed buffer points to. It must outlive the buffer, which only holds addresses. */
const pointees = new WeakMap<ArrayBufferView, ArrayBufferView[]>();

export class Packer {
  /** `addressOf` gives the native address of a view's first byte. */
  constructor(private readonly addressOf: (view: ArrayBufferView) => bigint) {}

  /** Packs one value or a list. `sType` and the fields that count items fill themselves in. */
  pack<Type extends string>(type: Type, value: Input<Type> | readonly Input<Type>[]): Uint8Array {
    const items: readonly unknown[] = Array.isArray(value) ? value : [value];
    // An explicit ArrayBuffer lies outside the moving heap.
    const bytes = new Uint8Array(new ArrayBuffer(Math.max(8, items.length * sizeOf(type))));
    const kept: ArrayBufferView[] = [];
    pointees.set(bytes, kept);
    const view = viewOf(bytes);
    for (const [i, item] of items.entries()) this.write(view, i * sizeOf(type), type, item, kept);
    return bytes;
  }

  /** The address of `value` as a pointer to `type`. Whatever that needs is added to `kept`. */
  pointer(type: string, value: unknown, kept: ArrayBufferView[]): bigint {
    if (value === null) return 0n;
    if (typeof value === "bigint" && type !== "u64") return value;
    let target: ArrayBufferView;
    if (ArrayBuffer.isView(value)) target = value;
    else if (typeof value === "string") target = new TextEncoder().encode(`${value}\0`);
    else if (type !== "char") target = this.pack(type, value as number);
    else
      target = this.pack(
        "u64",
        (value as string[]).map((text) => this.pointer(type, text, kept)),
      );
    kept.push(target);
    return this.addressOf(target);
  }

  private write(view: DataView, at: number, type: string, value: unknown, kept: ArrayBufferView[]): void {
    const layout = LAYOUTS[type];
    if (layout) this.writeStruct(view, at, type, value as Record<string, unknown>, kept);
    else if (type.startsWith("*")) view.setBigUint64(at, this.pointer(type.slice(1), value, kept), true);
    else if (!Array.isArray(value)) SCALARS[type]!.write(view, at, value as number);
    else {
      const item = type.slice(0, type.indexOf("["));
      for (const [i, element] of value.entries()) this.write(view, at + i * sizeOf(item), item, element, kept);
    }
  }

  private writeStruct(
    view: DataView,
    at: number,
    type: string,
    struct: Record<string, unknown>,
    kept: ArrayBufferView[],
  ): void {
    const { sType, fields } = LAYOUTS[type]!;
    if (sType !== undefined) view.setUint32(at, sType, true);
    for (const [name, value] of Object.entries(struct)) {
      if (value === undefined) continue;
      if (!fields[name]) throw bug(`${type} has no field ${name}`);
      const [offset, fieldType, countField] = fields[name];
      this.write(view, at + offset, fieldType, value, kept);
      if (countField && Array.isArray(value)) view.setUint32(at + fields[countField]![0], value.length, true);
    }
  }
}

export function unpack<Type extends string>(type: Type, bytes: Uint8Array, at = 0): Output<Type> {
  return read(viewOf(bytes), at, type) as Output<Type>;
}

function read(view: DataView, at: number, type: string): unknown {
  const layout = LAYOUTS[type];
  if (layout) {
    const fields = Object.entries(layout.fields);
    return Object.fromEntries(fields.map(([name, [offset, fieldType]]) => [name, read(view, at + offset, fieldType)]));
  }
  const [, item, length] = /^(\w+)\[(\d+)\]$/.exec(type) ?? [];
  if (!item) return SCALARS[type.startsWith("*") ? "u64" : type]!.read(view, at);
  if (item !== "char") return Array.from({ length: Number(length) }, (_, i) => read(view, at + i * sizeOf(item), item));
  const text = new Uint8Array(view.buffer, view.byteOffset + at, Number(length));
  return new TextDecoder().decode(text.subarray(0, text.indexOf(0)));
}
