/** The numbers and the vertex data of a shader test's script. */
import { viewOf } from "../bytes.js";
import { ATTRIBUTE_BYTES } from "../scenes/scene.js";
import type { Component } from "../scenes/uniforms.js";
import { parseReal } from "./cl-arguments.js";

/** The script needs a part of OpenGL that the replayer does not have. */
export class Unreplayable extends Error {}

export function numbersIn(text: string): number[] {
  return text
    .split(/[\s(),;]+/)
    .filter((word) => word !== "")
    .map(parseReal);
}

/** A float that is written in hexadecimal without an exponent is a bit pattern. */
export function parseComponent(text: string, isFloat: boolean): Component {
  if (/^0x[\da-f]+$/i.test(text)) return BigInt(text);
  return !isFloat && /^-?\d+$/.test(text) ? BigInt(text) : parseReal(text);
}

export interface VertexColumn {
  name: string;
  /** The array element or matrix column. */
  slot: number;
  bytes: Uint8Array;
}

/** A table whose head names columns as `name/type/count` or `name/type/glsltype/column`. */
export function parseVertexData([head = "", ...lines]: readonly string[]): VertexColumn[] {
  const rows = lines.map((line) => line.split(/\s+/));
  let first = 0;
  return (head.match(/\S+/g) ?? []).map((title) => {
    const [name = "", type = "", shape = "", column = "0"] = title.split("/");
    if (!["float", "int", "uint"].includes(type)) throw new Unreplayable(`vertex data of type ${type}`);
    const count = Number(/\d$/.exec(shape)?.[0] ?? 1);
    const bytes = new Uint8Array(rows.length * ATTRIBUTE_BYTES);
    const view = viewOf(bytes);
    for (const [vertex, row] of rows.entries()) {
      for (const [index, fallback] of ["0", "0", "0", "1"].entries()) {
        const value = parseComponent(index < count ? row[first + index]! : fallback, type === "float");
        const offset = vertex * ATTRIBUTE_BYTES + 4 * index;
        if (typeof value === "number") view.setFloat32(offset, value, true);
        else view.setUint32(offset, Number(value), true);
      }
    }
    first += count;
    const [, base = name, element = "0"] = /^(\w+)\[(\d+)\]$/.exec(name) ?? [];
    const columns = Number(/mat(\d)/.exec(shape)?.[1] ?? 1);
    return { name: base, slot: Number(element) * columns + Number(column), bytes };
  });
}
