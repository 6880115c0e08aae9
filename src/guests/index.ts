/** The list of guests. Nothing else outside their folders names one. */
import { GCN, RDNA2 } from "./amd/index.js";
import type { AmdState } from "./amd/state.js";
import { type Guest, isMachineCode } from "./guest.js";
import { MAXWELL } from "./maxwell/index.js";
import type { MaxwellState } from "./maxwell/state.js";
import { SPIRV } from "./spirv/index.js";

const guests: Guest[] = [SPIRV, RDNA2, MAXWELL, GCN];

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
