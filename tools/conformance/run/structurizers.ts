import { type Structurizer, STRUCTURIZERS as TABLE } from "../../../src/structure/index.js";

/** Every structurizer's name, `auto` first. */
export const STRUCTURIZERS = Object.keys(TABLE) as Structurizer[];
