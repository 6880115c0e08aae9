/** Makes identifiers of the names that came with a shader, whatever characters those hold. */

const MAX_LENGTH = 48;

export class Names {
  private readonly given = new Map<object, string>();
  private readonly taken = new Set<string>();
  private readonly counters = new Map<string, number>();

  /** With `numberAll`, every name ends in an underscore and a number, as no word of WGSL does. */
  constructor(private readonly numberAll: boolean) {}

  /** The identifier of a thing. The first call chooses it, from the name if there is one, and else from `stem`. */
  of(thing: object, name: string | null | undefined, stem: string): string {
    let identifier = this.given.get(thing);
    if (identifier === undefined) {
      const cleaned = name ? identifierFrom(name) : "";
      const isFree = cleaned !== "" && !this.numberAll && !this.taken.has(cleaned);
      identifier = isFree ? cleaned : this.fresh(cleaned === "" ? stem : `${cleaned}_`);
      this.taken.add(identifier);
      this.given.set(thing, identifier);
    }
    return identifier;
  }

  /** `stem` with the next free number. */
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
