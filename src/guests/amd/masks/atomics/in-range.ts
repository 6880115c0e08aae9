/**
 * Out of range, an aggregated atomic gives each lane its prefix, and a lane's own atomic gives 0. So one whose results are
 * used must be shown to be in range. For a buffer, the output is specialised on that.
 */
import { guestAccessOf } from "../../../../ir/guest.js";
import type { Inst } from "../../../../ir/inst.js";
import { rangeOf } from "../../../../resources/trace/ranges.js";
import type { Tracer } from "../../../../resources/trace/tracer.js";
import { BUFFER_FIELDS, RangeCheck } from "../../descriptors/layouts.js";

/** Gives what commits the output to it, or undefined. */
export function provenInRange(
  atomic: Inst,
  tracer: Tracer,
  sharedBytes: number,
  seen: (value: Inst) => Inst,
): (() => void) | undefined {
  const { space, address, bytes } = guestAccessOf(atomic)!;
  const greatest = (value: Inst): number =>
    rangeOf(value, undefined, (part, byOperands) => (seen(part) === part ? byOperands() : rangeOf(seen(part))))[1];
  // An address that leads nowhere is a fault, and no range check.
  if (space === "global") return () => {};
  if (space === "shared") return greatest(address[0]!) + bytes <= sharedBytes ? () => {} : undefined;
  const words = space === "buffer" ? tracer.all(address[0]!.args) : undefined;
  if (!words) return undefined;

  const { origins } = tracer;
  const [index, offset, scalarOffset] = address
    .slice(1)
    .map((part) => tracer.word(seen(part)) ?? origins.constant(greatest(part))) as [number, number, number];
  const field = (name: keyof typeof BUFFER_FIELDS): number => {
    const [word, shift, bits] = BUFFER_FIELDS[name];
    return origins.applyTo("and", origins.applyTo("shr", words[word]!, shift), 2 ** bits - 1);
  };
  const all = (...tests: number[]): number => tests.reduce((x, y) => origins.apply("and", x, y));
  const fits = (start: number, limit: number): number =>
    all(origins.apply("less", start, limit), origins.apply("less", origins.applyTo("add", start, bytes - 1), limit));
  const isSmall = (part: number): number => origins.applyTo("less", part, 2 ** 30);
  const inBytes = all(
    ...[offset, scalarOffset].map(isSmall),
    origins.applyTo("equal", index, 0),
    fits(origins.apply("add", offset, scalarOffset), words[2]!),
  );
  const inRecords = all(
    origins.apply("less", index, words[2]!),
    origins.applyTo("less", offset, 2 ** 30),
    fits(offset, field("stride")),
  );
  const isOfBytes = all(
    origins.applyTo("equal", field("rangeCheck"), RangeCheck.Bytes),
    origins.applyTo("equal", field("swizzled"), 0),
  );
  const isInRange = origins.select(isOfBytes, inBytes, inRecords);
  const isPlausible = [index, offset, scalarOffset].every((part) => (origins.known(part) ?? 0) < 2 ** 30);
  return isPlausible && origins.known(isInRange) !== 0
    ? () => void origins.specialize("size", isInRange, 1, 1)
    : undefined;
}
