/** How each instruction family is lifted. Control flow is not here: it shapes the blocks. */
import { FLOW_MNEMONICS } from "../flow/transfers.js";
import { byLayout } from "../isa/layout.js";
import type { Mnemonic } from "../isa/rows.js";
import { fragmentLifts } from "../stages/fragment.js";
import { vertexLifts } from "../stages/vertex.js";
import { additionLifts } from "./add.js";
import { bitLifts } from "./bits.js";
import { comparisonLifts } from "./compare.js";
import type { Lift } from "./context.js";
import { conversionLifts } from "./convert.js";
import { floatLifts } from "./float.js";
import { halfLifts } from "./half.js";
import { memoryLifts } from "./memory.js";
import { multiplicationLifts } from "./multiply.js";
import { surfaceLifts } from "./surface.js";
import { systemLifts } from "./system.js";
import { textureLifts } from "./texture.js";
import { videoLifts } from "./video.js";
import { warpLifts } from "./warp.js";

export const LIFTS = new Map(
  [
    floatLifts,
    halfLifts,
    conversionLifts,
    additionLifts,
    multiplicationLifts,
    comparisonLifts,
    bitLifts,
    videoLifts,
    warpLifts,
    memoryLifts,
    textureLifts,
    surfaceLifts,
    systemLifts,
    vertexLifts,
    fragmentLifts,
  ].flatMap((lifts) => Object.entries(lifts) as [Mnemonic, Lift][]),
);

export const liftOf = byLayout(({ mnemonic }) => LIFTS.get(mnemonic));

const TRAPS = "it belongs to the driver's trap handler";
const UNDOCUMENTED = "no open source says what it computes";
const BARRIER_STATE = "the host's barriers have no state to read or write";

/** Why each remaining family is refused. */
export const REFUSALS: Readonly<Partial<Record<Mnemonic, string>>> = {
  RTT: TRAPS,
  GETCRSPTR: TRAPS,
  SETCRSPTR: TRAPS,
  GETLMEMBASE: TRAPS,
  SETLMEMBASE: TRAPS,
  B2R: BARRIER_STATE,
  R2B: BARRIER_STATE,
  IDP: "only Pascal runs it",
  IMADSP: UNDOCUMENTED,
  VABSDIFF4: UNDOCUMENTED,
  STP: UNDOCUMENTED,
  TXA: UNDOCUMENTED,
};

export function isTranslated(mnemonic: Mnemonic): boolean {
  return LIFTS.has(mnemonic) || FLOW_MNEMONICS.includes(mnemonic);
}
