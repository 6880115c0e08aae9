/** What the search for races must know of a buffer's descriptor, before the buffer has a binding. */

import { texelBytes } from "../../../host/texel-format.js";
import type { BufferLayoutRules } from "../../../resources/rules.js";
import type { OriginTable } from "../../../resources/trace/origin-table.js";
import { ABSENT, BUFFER_FIELDS, type Layouts, RangeCheck } from "../descriptors/layouts.js";

type Words = readonly (number | undefined)[];
type Name = keyof typeof BUFFER_FIELDS;

/** In the state at hand. The resources pass specialises on each field that is read so. */
function known(origins: OriginTable, words: Words, name: Name): number | undefined {
  const [word, offset, bits] = BUFFER_FIELDS[name];
  const value = words[word] === undefined ? undefined : origins.known(words[word]);
  return value === undefined ? undefined : (value >>> offset) & (2 ** bits - 1);
}

function field(origins: OriginTable, words: Words, name: Name): number {
  const [word, offset, bits] = BUFFER_FIELDS[name];
  return origins.applyTo("and", origins.applyTo("shr", words[word]!, offset), 2 ** bits - 1);
}

/** The generations have these fields in the same places, if at all. */
export const bufferLayoutOf = ({ buffer, bufferFormats }: Layouts): BufferLayoutRules => ({
  isPrivate: (origins, words) => known(origins, words, "addThreadId") === 1,
  isSwizzled: (origins, words) => known(origins, words, "swizzled") === 1,

  texelBytes(origins, words, format) {
    const texel = bufferFormats.all[(format === "descriptor" ? known(origins, words, "format") : format) ?? 0];
    return texel?.channels.length ? texelBytes(texel) : undefined;
  },

  stride: (origins, words) => field(origins, words, "stride"),

  size(origins, words, reach) {
    const byStride = buffer.rangeCheck === ABSENT;
    const guess = reach.isIndexed ? RangeCheck.Index : RangeCheck.Bytes;
    const mode = byStride ? RangeCheck.Index : (known(origins, words, "rangeCheck") ?? guess);
    const records = words[2]!;
    if (known(origins, words, "swizzled") === 1 || mode === RangeCheck.NotEmpty) return undefined;
    if (mode === RangeCheck.Bytes) return records;
    const stride = origins.applyTo("max", field(origins, words, "stride"), 1);
    const whole = origins.apply("mul", records, stride);
    if (reach.bytes === 0 || (byStride && (known(origins, words, "stride") ?? Number(reach.isIndexed)) === 0))
      return whole;
    if (reach.bytes >= 2 ** 31) return undefined;
    return origins.apply("add", origins.apply("sub", whole, stride), origins.applyTo("max", stride, reach.bytes));
  },
});
