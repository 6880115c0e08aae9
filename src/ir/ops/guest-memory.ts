/**
 * The guest's view of memory, which the resources pass lowers to bindings and pointers.
 *
 * An access takes a predicate, an address, then its data. The address is a 64-bit integer for global and flat memory
 * and a byte offset for shared and scratch memory. For a buffer it is four operands: descriptor, index, offset and
 * scalar offset. Loads give a word, zero-extended, or a vector of words; stores take one operand for each word.
 */
import { Effect, family, type Op, row } from "../op.js";

export type AtomicKind =
  | "exchange"
  | "add"
  | "sub"
  | "smin"
  | "umin"
  | "smax"
  | "umax"
  | "and"
  | "or"
  | "xor"
  /** Counts up to the value, then starts at 0 again. */
  | "increment"
  /** Counts down to 0, then starts at the value again. */
  | "decrement"
  | "fadd"
  | "fmin"
  | "fmax"
  /** value - memory. */
  | "reverseSub"
  /** Subtracts, stopping at 0. */
  | "clampedSub"
  // The rest take a second operand.
  /** The new value, then the one expected. */
  | "compareExchange"
  | "fcompareExchange"
  /** (memory & ~first) | second. */
  | "maskOr"
  /** Subtracts the first where that does not borrow, and else adds the second. */
  | "wrap";

/** Who else an access is kept in step with. Each level includes those before it. */
export const Coherence = {
  /** Its workgroup, through barriers and fences. */
  workgroup: 1,
  /** The whole device. */
  device: 2,
  /** It may be a signal by itself, which others write or wait for at this very time. */
  volatile: 3,
} as const;
export type Coherence = (typeof Coherence)[keyof typeof Coherence];

/** What an access to a buffer or an image asks of the caches. Most ask nothing. */
export interface MemoryOrder {
  readonly coherent?: Coherence;
  /** The code waits for its result before it goes on to other coherent accesses, which acquires. */
  readonly awaited?: boolean;
  /** A hint that the data is not worth keeping in a cache. */
  readonly streaming?: boolean;
}

export interface MemoryAccess extends MemoryOrder {
  /** 1, 2, 4, 8, 12 or 16. For a formatted access, four for each component. */
  readonly bytes: number;
  /** The code promises that what it loads does not change while it runs. */
  readonly invariant?: boolean;
  /** An atomic's operands and result are integers of `bytes` bytes, whatever its kind. */
  readonly atomic?: AtomicKind;
  /** A buffer access that converts texels: the format's number, or where to find it. */
  readonly format?: number | "descriptor";
  /** A buffer access whose instruction has an index, for guests that check those in another way. */
  readonly indexed?: boolean;
  /** Its components are 16 bits wide, each in the low half of a word. */
  readonly halves?: boolean;
  /** Where an invocation carries several lanes, which of them this is. Each has its own scratch memory. */
  readonly slot?: number;
  /** A lane's own memory beside its scratch memory, such as the registers that it indexes. */
  readonly array?: { readonly name: string; readonly bytes: number };
}

export type MemorySpace = "buffer" | "global" | "flat" | "shared" | "scratch";

/** The high words of the flat addresses that lead to shared and scratch memory. They lie above all guest memory. */
export const APERTURE = { shared: 0x1_0000, scratch: 0x2_0000 } as const;

function load(address: string, effects = 0): Op<MemoryAccess> {
  return row({ type: `bool ${address} -> given`, effects: Effect.Predicated | Effect.Reads | effects });
}

function store(address: string, effects = 0): Op<MemoryAccess> {
  return row({ type: `bool ${address} ... -> void`, effects: Effect.Predicated | Effect.Writes | effects });
}

function atomic(address: string, effects = 0): Op<MemoryAccess> {
  const both = Effect.Predicated | Effect.Reads | Effect.Writes | Effect.Varies;
  return row({ type: `bool ${address} int ... -> given`, effects: both | effects });
}

const IN_BUFFER = "any int int int";

export const guestMemoryOps = family({
  /** A user register, by its index in the state's `userData`. */
  userData: row<number>({ type: "-> given" }),
  /** A word that the host supplies. Its data is a `HostWord`, such as `threads.x` or `codeAddress.low`. */
  hostWord: row<string>({ type: "-> given" }),
  /** A word of a constant bank: bank, byte offset. Out of range it is 0. */
  bankLoad: row({ type: "int int -> same" }),
  /** The words of a buffer, image or sampler descriptor, or a handle alone. */
  descriptor: row({ type: "int ... -> given" }),
  /** A word that the host works out for each draw. Its data is a row of the resources pass's table of origins. */
  origin: row<number>({ type: "-> given" }),
  /** The descriptor in a table that the host can find: its index, then its words. Its data numbers the table. */
  tableDescriptor: row<number>({ type: "int int ... -> given" }),
  /** One word of a load by the whole wave. Its data is the word's index from the address, whose low bits count as 0. */
  scalarLoad: row<number>({ type: "int -> given", effects: Effect.Reads }),
  /** The same from a descriptor and a byte offset. */
  scalarBufferLoad: row<number>({ type: "any int -> given", effects: Effect.Reads }),
  // The same two for a word that may change while the shader runs. The address is the word's own.
  coherentScalarLoad: row<MemoryOrder>({ type: "int -> given", effects: Effect.Reads | Effect.Unique }),
  coherentScalarBufferLoad: row<MemoryOrder>({ type: "any int -> given", effects: Effect.Reads | Effect.Unique }),

  // A descriptor can make a buffer private to each lane, so even a load from one address varies.
  bufferLoad: load(IN_BUFFER, Effect.Varies),
  bufferStore: store(IN_BUFFER),
  bufferAtomic: atomic(IN_BUFFER),
  globalLoad: load("int"),
  globalStore: store("int"),
  globalAtomic: atomic("int"),
  flatLoad: load("int", Effect.Shared | Effect.Varies),
  flatStore: store("int", Effect.Shared),
  flatAtomic: atomic("int", Effect.Shared),
  sharedLoad: load("int", Effect.Shared),
  sharedStore: store("int", Effect.Shared),
  sharedAtomic: atomic("int", Effect.Shared),
  scratchLoad: load("int", Effect.Varies),
  scratchStore: store("int"),
  scratchAtomic: atomic("int"),
  /** Orders the accesses before it against those after it. Its data is SPIR-V's scope. */
  memoryFence: row<number>({ type: "bool -> void", effects: Effect.Predicated | Effect.Reads | Effect.Writes }),
});
