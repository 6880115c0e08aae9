/** The guests and their states. Only this and `list.ts` name one outside its folder. */
import type { AmdState } from "./amd/state.js";
import { type Guest, isMachineCode } from "./guest.js";
import { guests } from "./list.js";
import type { MaxwellState } from "./maxwell/state.js";

export type Isa = "rdna2" | "maxwell" | "gcn";

/** What the hardware is told beside the code, for any guest. */
export interface MachineState extends AmdState, MaxwellState {
  isa?: Isa;
}

/** In the order in which they are shown a file. */
export const GUESTS: readonly Guest[] = guests;

export function registerGuest(guest: Guest): void {
  guests.push(guest);
}

export function guestNamed(name: string | undefined): Guest | undefined {
  return guests.find((guest) => guest.name === name);
}

/** Those that `--isa` can name. */
export function machineGuests(): Guest[] {
  return guests.filter(isMachineCode);
}
