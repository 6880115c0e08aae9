/** Knows bare code, and the names under which emulators dump it. */

import type { BareCode } from "../../guest.js";
import { S_CODE_END, S_ENDPGM } from "../isa/encodings.js";
import type { AmdState } from "../state.js";
import { tellGenerations } from "./evidence.js";

const PS5: AmdState = { target: "gfx1013" };
/** A PS5's "gs" is the hardware's stage, which also runs its vertex shaders, so there the code decides. */
const STAGE = "(?:gs|geom|geometry|([a-z]+))";

const COMMON = { end: "s_endpgm", nop: Uint8Array.of(0x00, 0x00, 0x80, 0xbf), granule: 4 };

const swapped = (path: string, from: string, to: string): string | undefined =>
  path.endsWith(from) ? path.slice(0, -from.length) + to : undefined;

export const RDNA2_CODE: BareCode<AmdState> = {
  ...COMMON,
  findEnd: (words) => Math.min(words.indexOf(S_ENDPGM) >>> 0, words.indexOf(S_CODE_END) >>> 0) | 0,
  tellApart: tellGenerations,
  dumpNames: [
    { source: "KytyPS5", pattern: RegExp(`/\\w+_new_shader_${STAGE}_\\w+\\.bin$`), state: PS5 },
    { source: "prosper", pattern: RegExp(`/(?:exec|success)_${STAGE}_\\w+\\.bin$`), state: PS5 },
    { source: "SharpEmu", pattern: RegExp(`/\\w+-\\w+\\.${STAGE}\\.ir\\.txt$`), state: PS5 },
  ],
  pair: { headerOf: (path) => swapped(path, ".code", ".header"), codeOf: (path) => swapped(path, ".header", ".code") },
};

/** shadPS4 names a fetch shader as a vertex shader's, whichever stage called it, and leaves the variant out. */
const SHAD_PS4 = /(?<![^/\\])[vel]s(_0x[0-9a-f]+)(?:_\d+)?\.bin$/i;

export const GCN_CODE: BareCode<AmdState> = {
  ...COMMON,
  // It ends as RDNA2's code does, whose `tellApart` finds it.
  findEnd: () => -1,
  dumpNames: [
    { source: "shadPS4", pattern: /\/([a-z]s)_0x[0-9a-f]+(?:_\d+)?\.bin$/, state: {} },
    { source: "shadPS4", pattern: /\/(vs)_0x[0-9a-f]+(?:_\d+)?\.(?:copy|fetch)\.bin$/, state: {} },
  ],
  pair: {
    headerOf: (path) => (SHAD_PS4.test(path) ? path.replace(SHAD_PS4, "vs$1.fetch.bin") : undefined),
    isHeader: (path) => /(?<![^/\\])vs_0x[0-9a-f]+\.fetch\.bin$/i.test(path),
  },
};
