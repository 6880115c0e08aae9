/** Shortens a listing for as long as hardware promises its result and it fails in the same way. */
import { check } from "../conformance/harness/suite.js";
import { assembleAll } from "../corpus/lock-step/assemble.js";
import { GUESTS, type Listing } from "../corpus/lock-step/listing.js";
import { Undefined } from "../corpus/lock-step/machine.js";
import { modelled } from "../corpus/lock-step/programs.js";
import { type Host, requireLockStep } from "./check.js";

/** Up to this length, every two lines are tried together, as a token and its use must be. */
const PAIRS_UP_TO = 32;

/** Undefined where it passes, or where nothing promises its result. */
export function faultOf(listing: Listing, host: Host): { cause: string; detail?: string } | undefined {
  const wanted = modelled(listing);
  if (wanted instanceof Undefined) return undefined;
  const { cause, detail } = check("", "", () => requireLockStep({ listing, wanted }, assembleAll([listing])[0]!, host));
  return cause === undefined ? undefined : { cause, detail };
}

export function shrink(start: Listing, host: Host): Listing {
  const kindOf = (listing: Listing): string | undefined => faultOf(listing, host)?.cause.replace(/\d+/g, "");
  const kind = kindOf(start);
  let best = start;
  const took = (change: Partial<Listing>): boolean => {
    const isSame = kindOf({ ...best, ...change }) === kind;
    if (isSame) best = { ...best, ...change };
    return isSame;
  };
  const tookPair = (): boolean =>
    best.lines.some((_, first, lines) =>
      lines.some((_, second) => first < second && took({ lines: lines.toSpliced(second, 1).toSpliced(first, 1) })),
    );
  if (best.threads > GUESTS[best.guest]) took({ threads: GUESTS[best.guest] });
  took({ alias: undefined });
  for (let length = Infinity; best.lines.length < length; ) {
    length = best.lines.length;
    for (let count = 16; count >= 1; count = count > 4 ? count / 2 : count - 1) {
      for (let at = best.lines.length - count; at >= 0; at--) {
        if (took({ lines: best.lines.toSpliced(at, count) })) at -= count - 1;
      }
    }
    if (best.lines.length === length && length <= PAIRS_UP_TO) tookPair();
  }
  return best;
}
