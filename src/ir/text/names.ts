/** The names that the text form gives to what is declared outside a function. */
import { Func } from "../func.js";
import { Variable } from "../inst.js";
import { Global } from "../module.js";
import type { ArrayType, OpaqueType, StructType, Type } from "../types.js";

export type NominalType = ArrayType | StructType | OpaqueType;
export type Named = NominalType | Global | Func | Variable;

/** Whether a name can stand in the text without quotes. */
export function isPlainName(name: string): boolean {
  return /^[A-Za-z_][\w.]*$/.test(name);
}

function sigilOf(thing: Named): string {
  if (thing instanceof Global) return "@";
  if (thing instanceof Func) return "&";
  return thing instanceof Variable ? "^" : "$";
}

/** Gives each thing its own name where that is plain and free, and else a number. */
export class Names {
  /** The nominal types met so far, which the printer has to declare. */
  readonly types: NominalType[] = [];
  private readonly given = new Map<Named, string>();
  private readonly taken = new Set<string>();
  private numbered = 0;

  of(thing: Named): string {
    let name = this.given.get(thing);
    if (name === undefined) {
      const sigil = sigilOf(thing);
      name = `${sigil}${thing.name}`;
      if (thing.name === null || !isPlainName(thing.name) || this.taken.has(name)) name = `${sigil}${this.numbered++}`;
      this.given.set(thing, name);
      this.taken.add(name);
      if (sigil === "$") this.types.push(thing as NominalType);
    }
    return name;
  }
}

/** For each kind of type, a field that only a type of that kind has. */
const TELLING_FIELD: Readonly<Record<Type["kind"], string>> = {
  void: "kind",
  bool: "signed",
  int: "signed",
  float: "signed",
  vector: "element",
  matrix: "element",
  array: "decorations",
  struct: "members",
  pointer: "pointee",
  image: "multisampled",
  sampler: "kind",
  sampledImage: "image",
  opaque: "operands",
};

/** Tells a type from the other objects that an instruction's data may hold. */
export function isType(data: object): data is Type {
  const field = "kind" in data ? TELLING_FIELD[data.kind as Type["kind"]] : undefined;
  if (field === undefined || data instanceof Global) return false;
  return field === "kind" ? Object.keys(data).length === 1 : field in data;
}
