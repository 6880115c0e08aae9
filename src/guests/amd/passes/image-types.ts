/** The shapes of the images that an access may meet, found as the resources pass will find their descriptors. */

import type { Compilation } from "../../../driver/compilation.js";
import { holds } from "../../../host/draw/known.js";
import type { Builder } from "../../../ir/builder.js";
import type { Inst } from "../../../ir/inst.js";
import { op } from "../../../ir/ops/index.js";
import { splitAddress, termsOf } from "../../../resources/trace/addresses.js";
import { asScalarLoads } from "../../../resources/trace/descriptor-words.js";
import { indexingOf } from "../../../resources/trace/indexing.js";
import { OriginTable } from "../../../resources/trace/origin-table.js";
import { Tracer } from "../../../resources/trace/tracer.js";
import { wordsOf } from "../../../support/bytes.js";
import { times } from "../../../support/lists.js";
import { getOrMake } from "../../../support/maps.js";
import { FIRST_IMAGE_TYPE, IMAGE_SHAPES } from "../descriptors/layouts.js";

/** The type is the top of the fourth word. */
const [TYPE_WORD, TYPE_SHIFT] = [3, 28];

export class ImageTypes {
  private readonly tracer: Tracer;
  private readonly found = new Map<Inst, (typeof IMAGE_SHAPES)[number][]>();

  constructor(private readonly c: Compilation) {
    this.tracer = new Tracer(new OriginTable(c.state, c.shader.code, undefined));
  }

  /** Empty where the state leads to no image. */
  of(b: Builder, typeWord: Inst): (typeof IMAGE_SHAPES)[number][] {
    return getOrMake(this.found, typeWord, () => {
      const types = new Set(this.values(b, typeWord).map((word) => word >>> TYPE_SHIFT));
      return IMAGE_SHAPES.filter((_, index) => types.has(FIRST_IMAGE_TYPE + index));
    });
  }

  private values(b: Builder, word: Inst): number[] {
    const { tracer, c } = this;
    const words = new Set([word]);
    const values: number[] = [];
    for (const each of words) {
      const [load] = asScalarLoads(c.fn, [each]) as [Inst];
      const [first, second] = each.args as [Inst, Inst];
      const origin = tracer.word(load);
      if (origin !== undefined) values.push(tracer.origins.known(origin) ?? 0);
      else if (each.op === op.phi) for (const arg of each.args) words.add(arg);
      else if (each.op === op.select || each.op === op.masked) for (const arg of each.args.slice(1)) words.add(arg);
      else if (each.op === op.readFirstLane || each.op === op.readLane) words.add(first);
      else if ((each.op === op.bitAnd || each.op === op.bitOr) && second.op === op.constant) words.add(first);
      else if (each.op !== op.undef) values.push(...(this.inTable(b, load) ?? this.resident()));
    }
    return values;
  }

  private resident(): number[] {
    return this.c.state.resident?.images?.map((words) => words[TYPE_WORD]!) ?? [];
  }

  private inTable(b: Builder, load: Inst): number[] | undefined {
    const { tracer, c } = this;
    const [base, offset] = load.args as [Inst, Inst];
    const split = load.op === op.scalarLoad ? splitAddress(tracer, base) : undefined;
    const pointer = load.op === op.scalarBufferLoad ? tracer.all(base.args.slice(0, 2)) : split?.pointer;
    const address = pointer && tracer.origins.knownAddress([pointer[0]!, pointer[1]!]);
    if (address === undefined) return undefined;
    const { first, stride, last } = indexingOf(b, [
      ...(split?.terms ?? termsOf(offset)),
      b.u32(4 * op.scalarLoad.of(load)),
    ]);
    const start = address + (last === undefined ? first % stride : first) - 4 * TYPE_WORD;
    return times(Math.min((last ?? Infinity) + 1, c.host.bindlessCount), (index) => {
      const bytes = c.state.readMemory?.(start + index * stride, 4 * TYPE_WORD + 4);
      const slot = bytes ? [...wordsOf(bytes)] : [];
      return holds(c.shader.guest.descriptors!, "image", slot) ? slot[TYPE_WORD]! : 0;
    });
  }
}
