/** Identifiers that GLSL takes and that hide nothing of its own, whatever the names that they are made of. */
import { getOrMake } from "../../support/maps.js";
import { type Identifiers, identifierFrom } from "../text/names.js";

const WORDS = new Set(
  `active asm attribute bool break buffer case cast centroid class coherent common const continue default defined demote
  discard do double else enum extern external false filter fixed flat float for goto half highp if in inline inout input int
  interface invariant layout long lowp main mediump namespace noinline nonprivate noperspective out output packed partition
  patch precise precision public readonly resource restrict return sample shared short sizeof smooth static struct
  subroutine superp switch template this true typedef uint uniform union unsigned using varying void volatile while
  writeonly VULKAN
  abs acos acosh all any asin asinh atan atanh barrier bitCount ceil clamp controlBarrier cos cosh cross degrees determinant
  distance dot equal exp exp2 faceforward findLSB findMSB floor fma fract frexp ftransform inverse inversesqrt isinf isnan
  ldexp length log log2 matrixCompMult max min mix mod modf normalize not notEqual outerProduct pow radians reflect refract
  round roundEven sign sin sinh smoothstep sqrt step tan tanh transpose trunc uaddCarry usubBorrow imulExtended umulExtended
  allInvocations allInvocationsEqual anyInvocation nmin nmax nclamp mulHigh copySign`.split(/\s+/),
);

/** The families of types, qualifiers and built-in functions, with those of extensions. */
const FAMILIES = new RegExp(
  `^(${[
    "(gl|GL|spirv|Op)(_|[A-Z]).*",
    "([biudfh]|[iuf](8|16|32|64))?(vec|mat)\\d.*",
    "(u?int|float)\\d+_t",
    "(f16|[iu](64)?)?(sampler|texture|image|subpassInput)([123]D.*|[A-Z].*)?",
    "(atomic|subgroup|sparse|bitfield|interpolateAt|texel|memoryBarrier|groupMemory|rayQuery|clock|shadow[12])(_|[A-Z]).*",
    "(un)?pack(\\d+|[A-Z].*)|(dFd[xy]|fwidth)(Fine|Coarse)?|(less|greater)Than.*|memoryBarrier|subpassLoad|noise\\d",
    "(Emit|End)(Stream)?(Vertex|Primitive)|.*BitsTo.*|.*coherent|shadercall.*|(min|max|mid)3",
    "splitFloat_.*|.*[a-z\\d](EXT|ARB|AMD|NV|KHR|INTEL)",
  ].join("|")})$`,
);

/** One scope. An identifier is chosen first as if the user had named nothing, so that renaming one moves no other. */
export class GlslIdentifiers implements Identifiers {
  private readonly given = new Map<object, string>();
  private readonly usual = new Pool();
  private readonly final = new Pool();
  private readonly wanted: ReadonlySet<string>;

  /** `renames` go by the identifier that a thing would have. */
  constructor(private readonly renames: ReadonlyMap<string, string> = new Map()) {
    this.wanted = new Set([...renames.values()].map(safe));
  }

  of(thing: object, name: string | null | undefined, stem: string): string {
    return getOrMake(this.given, thing, () => {
      const cleaned = safe(name ?? "");
      return cleaned === "" ? this.fresh(stem) : this.renamed(this.usual.take(cleaned));
    });
  }

  fresh(stem: string): string {
    return this.renamed(this.usual.numbered(stem, 0));
  }

  private renamed(usual: string): string {
    const chosen = safe(this.renames.get(usual) ?? "");
    return this.final.take(chosen || (this.wanted.has(usual) ? `${usual}_2` : usual));
  }
}

function safe(name: string): string {
  const identifier = identifierFrom(name);
  return isReserved(identifier) ? `_${identifier}` : identifier;
}

function isReserved(identifier: string): boolean {
  return WORDS.has(identifier) || FAMILIES.test(identifier);
}

class Pool {
  private readonly taken = new Set<string>();
  private readonly counters = new Map<string, number>();

  /** `color`, then `color2`. */
  take(name: string): string {
    if (this.taken.has(name)) return this.numbered(/\d$/.test(name) ? `${name}_` : name, 2);
    this.taken.add(name);
    return name;
  }

  numbered(stem: string, first: number): string {
    let number = this.counters.get(stem) ?? first;
    while (this.taken.has(stem + number) || isReserved(stem + number)) number++;
    this.counters.set(stem, number + 1);
    this.taken.add(stem + number);
    return stem + number;
  }
}
