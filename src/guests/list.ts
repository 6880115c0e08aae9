/** The list of guests, apart from what reads it, so that the playground can start with none and fetch each later. */
import { GCN, RDNA2 } from "./amd/index.js";
import type { Guest } from "./guest.js";
import { MAXWELL } from "./maxwell/index.js";
import { SPIRV } from "./spirv/index.js";

export const guests: Guest[] = [SPIRV, RDNA2, MAXWELL, GCN];
