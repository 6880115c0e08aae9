/** Every word that a stage takes or gives has a number: that of its vector, and its place in that. */
import { f32ToBits } from "../ir/bits.js";
import { F32, type ScalarType, U32 } from "../ir/types.js";
import { BuiltIn } from "../spirv-binary/enums.js";
import { times } from "../support/lists.js";

export type Word = number;

/** The first vector of each kind. A location, or a built-in's number, is added to it. */
export const Vector = {
  location: 0,
  /** The location of a fragment's output that is no colour, but the alpha that covers. */
  coverageAlpha: 0xff,
  patch: 0x100,
  secondSource: 0x200,
  /** What linking makes of a built-in. */
  derived: 0x300,
  /** A vector for each word that transform feedback takes. */
  captured: 0x400,
  builtIn: 0x1000,
} as const;

/** An array of distances is the longest. */
const WORDS_IN_VECTOR = 8;

export const wordAt = (vector: number, component = 0): Word => vector * WORDS_IN_VECTOR + component;
export const builtInWord = (builtIn: number, component = 0): Word => wordAt(Vector.builtIn + builtIn, component);
export const wordsAt = (vector: number, count = 4): Word[] => times(count, (component) => wordAt(vector, component));
export const vectorOfWord = (word: Word): number => Math.floor(word / WORDS_IN_VECTOR);
export const componentOfWord = (word: Word): number => word % WORDS_IN_VECTOR;

export function builtInOf(word: Word): number | undefined {
  const builtIn = vectorOfWord(word) - Vector.builtIn;
  return builtIn < 0 ? undefined : builtIn;
}

export function isOfPatch(word: Word): boolean {
  const builtIn = builtInOf(word);
  if (builtIn !== undefined) return builtIn === BuiltIn.TessLevelOuter || builtIn === BuiltIn.TessLevelInner;
  return (vectorOfWord(word) & ~0xff) === Vector.patch;
}

export const POSITION = wordsAt(Vector.builtIn + BuiltIn.Position);

/** What the hardware reads where nothing was written: (0, 0, 0, 1), no distance, and every sample. */
export function defaultBits(word: Word): number {
  const builtIn = builtInOf(word) ?? BuiltIn.Position;
  if (builtIn === BuiltIn.SampleMask) return -1;
  return builtIn === BuiltIn.Position && componentOfWord(word) === 3 ? f32ToBits(1) : 0;
}

export interface Shape {
  element: ScalarType;
  /** Absent for an array as long as the words that are used. */
  count?: number;
  isArray?: boolean;
}

const INDEX: Shape = { element: U32, count: 1 };

/** The built-ins that linking has to do with. Any other stays the variable that it is. */
export const BUILT_IN_SHAPES: Readonly<Partial<Record<number, Shape>>> = {
  [BuiltIn.Position]: { element: F32, count: 4 },
  [BuiltIn.PointSize]: { element: F32, count: 1 },
  [BuiltIn.ClipDistance]: { element: F32, isArray: true },
  [BuiltIn.CullDistance]: { element: F32, isArray: true },
  [BuiltIn.TessLevelOuter]: { element: F32, count: 4, isArray: true },
  [BuiltIn.TessLevelInner]: { element: F32, count: 2, isArray: true },
  [BuiltIn.FragCoord]: { element: F32, count: 4 },
  [BuiltIn.PointCoord]: { element: F32, count: 2 },
  [BuiltIn.FragDepth]: { element: F32, count: 1 },
  [BuiltIn.SampleMask]: { ...INDEX, isArray: true },
  [BuiltIn.FragStencilRefEXT]: INDEX,
  [BuiltIn.Layer]: INDEX,
  [BuiltIn.ViewportIndex]: INDEX,
  [BuiltIn.ViewportMaskNV]: INDEX,
  [BuiltIn.PrimitiveId]: INDEX,
  [BuiltIn.InvocationId]: INDEX,
  [BuiltIn.VertexIndex]: INDEX,
  [BuiltIn.InstanceIndex]: INDEX,
  [BuiltIn.BaseInstance]: INDEX,
};

/** The words that masks name, of which there is one for each location. */
export function wordsInMasks(masks: readonly number[]): Word[] {
  return masks.flatMap((mask, location) => wordsAt(location).filter((_, component) => (mask >> component) & 1));
}
