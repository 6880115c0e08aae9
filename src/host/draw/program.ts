/**
 * The draw program: the work of a draw as a flat list of rows, derived from a reflection. `evaluate.ts` runs it for
 * `resolveBindings`, and include/wavelift/resolver.hpp for native hosts. Neither knows a guest or a kind of resource.
 *
 * A row is an operation and four registers, `d a b c`. A register holds an integer below 2^53, or is missing, and so is
 * whatever is computed from a missing one. Constants, counts and tables lie in registers too. Results are written as
 * words to an output, in the layouts of `records.ts`.
 */
import { DRAW_VALUES } from "../draw-values.js";

/** In the order of the native `Op`. Most write `d`. */
export enum Op {
  // Of `a` and `b`, modulo 2^32.
  add,
  sub,
  mul,
  and,
  or,
  xor,
  shl,
  shr,
  sar,
  // Of the whole of `a` and `b`.
  min,
  max,
  less,
  equal,
  plus,
  times,
  roundDown,
  /** `a >> b & c`. */
  field,
  /** `a` unless `c` is 0, and then `b`. The other may be missing. */
  select,
  /** `a` unless it is missing, and then `b`. */
  orElse,
  /** Entry `a` of the table whose first register is numbered `b`, and whose last entry, `c`, stands for all later ones. */
  lookUp,
  /** `c` bytes past the guest address whose halves are `a` and `b`. */
  address,
  /** The bits of the float that is the signed word `a` over `b`. */
  toFloat,
  /** `c` words of user data from `a` on, to the registers from `d` on. */
  userData,
  /** Likewise, of guest memory at `a`. Each is missing on its own. */
  load,
  /** Likewise, but all are missing where any is. */
  loadAll,
  /** Likewise, of resident descriptor `a`: an image if `b` is 0, and else a sampler. */
  resident,
  /** How many of those there are, by `b`. */
  residentCount,
  /** The word at `a` in constant bank `b`. */
  bank,
  /** Half `b` of entry `a` of `HOST_VALUES`. */
  host,
  /** Word `a` of the output. */
  get,
  /** Writes the `b` registers of list `a` to the output at `c`. One that is missing gives 0, and raises the note, if any. */
  put,
  /** Writes `a` as two words at `c`, with all bits set if it is missing. */
  putWide,
  /** Runs routine `d` on the `b` registers of list `a`, with its output at `c`. It depends on nothing else. */
  call,
  /** Goes on at row `b` if `a` is 0 or missing. */
  jumpUnless,
  // These raise their note.
  /** If any of the `b` registers of list `a` is missing. */
  need,
  /** Unless `a & b` equals `c`. */
  expect,
  /** If the ranges from `a` to `b` and from `c` to `d` overlap. */
  apart,
  /** Start and end of the allocation that holds `a`, to `d` and the next. Where the host does not say, of all memory. */
  allocation,
}

/** The words of a row: its operation, its note or 0, and its registers. */
export const ROW_WORDS = 6;

/** The fields of `DrawInputs` that `Op.host` reads, in the order of the native `wavelift_value` and then `wavelift_fixed`. */
export const HOST_VALUES = [
  "codeAddress",
  "gdsAddress",
  "texturePool",
  "samplerPool",
  "borderColors",
  "translationBase",
  "threads.x",
  "threads.y",
  "threads.z",
  "firstGroup.x",
  "firstGroup.y",
  "firstGroup.z",
  ...DRAW_VALUES,
] as const;

export type HostValue = (typeof HOST_VALUES)[number];

/** A register's value, as it is when a note is raised. */
export type Peek = (register: { register: number }) => number | undefined;

/** The binding that a routine is called for. */
export interface Subject {
  name: string;
  /** How errors name its descriptor. */
  chain(): string;
}

/** What a row says when its check fails. */
export type Note = {
  /** For native hosts, which get no values in their messages. */
  text: string;
} /** Both make the shader stale. The misfits of descriptors are listed last. */ & (
  | { kind: "stale" | "misfit"; explain(peek: Peek, subject: Subject): string }
  /** The shader is stale, and the rest of the program may lead nowhere. */
  | { kind: "other-code"; explain(peek: Peek): string }
  | { kind: "fault"; explain(peek: Peek, subject: Subject): Error }
  /** Of a `call`, whose routine raises the notes. */
  | { kind: "subject"; subject: Subject }
);

export interface Routine {
  rows: Uint32Array;
  /** As they are at the start. A routine that is called finds its arguments in the first ones. */
  registers: Float64Array;
  /** Numbers of registers, of which a row takes a run. */
  lists: Uint32Array;
  /** Counted from 1. */
  notes: readonly Note[];
  callees: readonly Routine[];
  outputWords: number;
  /** No run goes back over more rows than this. */
  repeats: number;
}
