/** Seeded programs whose result hardware promises, with that result. */
import { Random } from "../random.js";
import { GUESTS, type Listing, OWN_BYTES, startOf } from "./listing.js";
import { Undefined } from "./machine.js";
import { runMaxwell } from "./maxwell/model.js";
import { MaxwellWriter } from "./maxwell/writer.js";
import { runRdna2 } from "./rdna2/model.js";
import { Rdna2Writer } from "./rdna2/writer.js";
import type { Theme } from "./writer.js";

/** Seeds take these in turn. The two lengths have no common factor. */
const GUEST_TURNS: Listing["guest"][] = ["wave64", "wave32", "wave64", "maxwell", "wave32"];
const THEME_TURNS: Theme[] = [
  ...["masks", "memory", "lanes", "mixed", "atomics", "addresses"],
  ...["masks", "mixed", "lanes", "memory", "addresses", "atomics", "ranks"],
] as Theme[];

export const guestOf = (seed: number): Listing["guest"] => GUEST_TURNS[seed % GUEST_TURNS.length]!;
export const themeOf = (seed: number): Theme => THEME_TURNS[seed % THEME_TURNS.length]!;

/** The buffers that a listing leaves, or why nothing promises them. */
export function modelled(listing: Listing): Uint8Array[] | Undefined {
  try {
    return (listing.guest === "maxwell" ? runMaxwell : runRdna2)(listing);
  } catch (error) {
    if (error instanceof Undefined) return error;
    throw error;
  }
}

export interface LockStepProgram {
  listing: Listing;
  wanted: Uint8Array[];
}

/** Whether a quarter of the threads get as far as their results. */
function isWorthRunning({ listing, wanted }: LockStepProgram): boolean {
  const before = startOf(listing).buffers[0]!;
  const differs = (thread: number): boolean => wanted[0]![thread * OWN_BYTES] !== before[thread * OWN_BYTES];
  return Array.from({ length: listing.threads }, (_, thread) => thread).filter(differs).length >= listing.threads / 4;
}

/** The writers aim at defined programs. One that the model finds to be otherwise is dropped for the next. */
export function lockStepProgram(seed: number): LockStepProgram {
  const [random, guest] = [new Random(seed), guestOf(seed)];
  const lanes = GUESTS[guest];
  const threads = random.pick([
    lanes,
    lanes,
    lanes,
    24,
    ...(themeOf(seed) === "addresses" ? [] : [2 * lanes, 2 * lanes, lanes + 8, 96]),
  ]);
  const width = random.pick([undefined, undefined, undefined, 8]);
  const alias = random.pick([undefined, 0, 0, 16, 4 * threads]);
  for (;;) {
    const settings = { guest, threads, width, alias, data: random.between(0, 9999) };
    const lines = new (guest === "maxwell" ? MaxwellWriter : Rdna2Writer)(random, settings, themeOf(seed)).program();
    const listing = { ...settings, lines };
    const wanted = modelled(listing);
    if (!(wanted instanceof Undefined) && isWorthRunning({ listing, wanted })) return { listing, wanted };
  }
}
