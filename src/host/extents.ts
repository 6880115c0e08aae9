/** Whether two things that a shader reaches in guest memory lie apart, which compiling and each draw must judge alike. */
import { ADDRESS_SPACE } from "../guests/state.js";
import { type DrawInputs, guestAddress } from "./origins.js";

/** The guest memory that a descriptor or a pointer leads to. All are origins. */
export interface Extent {
  address: [low: number, high: number];
  /** In bytes. Without it, or where its origin has no value, it may be all of its allocation. */
  size?: number;
}

export const ALL_MEMORY = { address: 0, size: ADDRESS_SPACE };

/** True also where an address is not given, since nothing then shows an overlap. */
export function lieApart(
  extents: readonly [Extent, Extent],
  word: (origin: number) => number | undefined,
  { allocationAt }: DrawInputs,
): boolean {
  const [first, second] = extents.map(({ address, size }) => {
    const [low, high] = address.map(word);
    if (low === undefined || high === undefined) return undefined;
    const start = guestAddress(low, high);
    const bytes = size === undefined ? undefined : word(size);
    return bytes === undefined ? (allocationAt?.(start) ?? ALL_MEMORY) : { address: start, size: bytes };
  });
  if (first === undefined || second === undefined) return true;
  return Math.max(first.address, second.address) >= Math.min(first.address + first.size, second.address + second.size);
}
