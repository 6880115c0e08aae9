/** Makes identifiers of the names that came with a shader, whatever characters those hold. */
import { getOrMake } from "../../support/maps.js";

const MAX_LENGTH = 48;

export interface Identifiers {
  /** The identifier of a thing. The first call chooses it, from the name if there is one, and else from `stem`. */
  of(thing: object, name: string | null | undefined, stem: string): string;
  /** `stem` with the next free number. */
  fresh(stem: string): string;
}

/** Every name ends in a number, after an underscore where it is the shader's own, as no word of WGSL does. */
export class Names implements Identifiers {
  private readonly given = new Map<object, string>();
  private readonly taken = new Set<string>();
  private readonly counters = new Map<string, number>();

  of(thing: object, name: string | null | undefined, stem: string): string {
    return getOrMake(this.given, thing, () => {
      const cleaned = name ? identifierFrom(name) : "";
      return this.fresh(cleaned === "" ? stem : `${cleaned}_`);
    });
  }

  fresh(stem: string): string {
    let number = this.counters.get(stem) ?? 0;
    while (this.taken.has(stem + number)) number++;
    this.counters.set(stem, number + 1);
    this.taken.add(stem + number);
    return stem + number;
  }
}

/** Empty where the name has no letter. glslang's mangled parameter types are left off. */
export function identifierFrom(name: string): string {
  const words = name.replace(/\(.*/s, "").replace(/[^A-Za-z0-9]+/g, "_");
  return words
    .replace(/^[^A-Za-z]+/, "")
    .slice(0, MAX_LENGTH)
    .replace(/_$/, "");
}
