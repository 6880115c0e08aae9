/** Whether two things that a shader reaches in guest memory lie apart, which compiling and each draw must judge alike. */
import { ADDRESS_SPACE } from "../guests/state.js";
import { type DrawInputs, guestAddress } from "./origins.js";

/** The guest memory that a descriptor or a pointer leads to. All are origins. */
export interface Extent {
  address: [low: number, high: number];
  /** In bytes. Without it, or where its origin has no value, it may be all of its allocation. */
  size?: number;
  /** As a buffer's. It stands in for an allocation that the host does not give. */
  sizeHint?: number;
}

export const ALL_MEMORY = { address: 0, size: ADDRESS_SPACE };

/** True also where an address is not given, since nothing then shows an overlap. */
export function lieApart(
  extents: readonly [Extent, Extent],
  word: (origin: number) => number | undefined,
  { allocationAt }: DrawInputs,
): boolean {
  const [first, second] = extents.map(({ address, size, sizeHint }) => {
    const [low, high] = address.map(word);
    if (low === undefined || high === undefined) return undefined;
    const start = guestAddress(low, high);
    const rangeOf = (origin: number | undefined): typeof ALL_MEMORY | undefined => {
      const bytes = origin === undefined ? undefined : word(origin);
      return bytes === undefined ? undefined : { address: start, size: bytes };
    };
    return rangeOf(size) ?? allocationAt?.(start) ?? rangeOf(sizeHint) ?? ALL_MEMORY;
  });
  if (first === undefined || second === undefined) return true;
  return Math.max(first.address, second.address) >= Math.min(first.address + first.size, second.address + second.size);
}
