/** Listings to machine code. */
import { viewOf } from "../bytes.js";
import { assemble } from "../llvm-mc.js";
import { assembleMaxwell } from "../maxwell-assembler.js";
import type { Listing } from "./listing.js";

/** A listing leaves out the waits that hardware needs, so that shrinking cannot lose one. */
function withWaits(line: string): string {
  if (line === "s_barrier") return "s_waitcnt lgkmcnt(0)\ns_waitcnt_vscnt null, 0\ns_barrier\nbuffer_gl0_inv";
  if (/^(s_load|ds_(read|bpermute|swizzle|\w+_rtn))/.test(line)) return `${line}\ns_waitcnt lgkmcnt(0)`;
  return /_load_| glc/.test(line) ? `${line}\ns_waitcnt vmcnt(0)` : line;
}

/** Each follows a word that holds its length, so that one run of LLVM's assembler serves all. */
function assembleRdna2(listings: readonly Listing[], waveSize: 32 | 64): Uint8Array[] {
  if (listings.length === 0) return [];
  const texts = listings.map(({ lines }, index) => {
    const text = [".long labelAfter - labelStart", "labelStart:", ...lines.map(withWaits), "s_endpgm", "labelAfter:"];
    return text.join("\n").replaceAll("label", `.L${index}_`);
  });
  const bytes = assemble(texts.join("\n"), { waveSize });
  let end = 0;
  return listings.map(() => {
    const start = end + 4;
    end = start + viewOf(bytes).getUint32(end, true);
    return bytes.slice(start, end);
  });
}

export function assembleAll(listings: readonly Listing[]): Uint8Array[] {
  const ofGuest = (name: string): Listing[] => listings.filter(({ guest }) => guest === name);
  const codes = {
    wave64: assembleRdna2(ofGuest("wave64"), 64),
    wave32: assembleRdna2(ofGuest("wave32"), 32),
    maxwell: ofGuest("maxwell").map(({ lines }) => assembleMaxwell(lines.join("\n"))),
  };
  return listings.map(({ guest }) => codes[guest].shift()!);
}
