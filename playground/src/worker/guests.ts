/** The worker's build has this in place of src/guests/list.ts, so that a guest is fetched when it is first needed. */
import type { Guest } from "../../../src/guests/guest.js";

export const guests: Guest[] = [];

const FOLDERS: Readonly<Record<string, () => Promise<Record<string, Guest>>>> = {
  amd: () => import("../../../src/guests/amd/index.js"),
  maxwell: () => import("../../../src/guests/maxwell/index.js"),
  spirv: () => import("../../../src/guests/spirv/index.js"),
};

/** An example names its guest's folder. Any other file is shown to all the guests, in their order, as by the command. */
export async function loadGuests(folder = ""): Promise<void> {
  const own = await FOLDERS[folder]?.();
  if (own) guests.push(...Object.values(own).filter((guest) => !guests.includes(guest)));
  else guests.splice(0, Infinity, ...(await import("../../../src/guests/list.js")).guests);
}
