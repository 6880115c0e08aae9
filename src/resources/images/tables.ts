/**
 * Descriptors that the code picks from a table by a run-time index. The table becomes an array binding.
 *
 *   descriptor(scalarLoad(table + 0x140 + i * 0x60)[0..7])   →   tableDescriptor(i + 3), of slots at table + 0x20
 */

import { ASSUMED, assume } from "../../host/assumptions.js";
import type { DescriptorSource } from "../../host/reflection.js";
import type { Builder } from "../../ir/builder.js";
import { DESCRIPTOR } from "../../ir/guest.js";
import { possibleBits } from "../../ir/identities/integer.js";
import type { Inst } from "../../ir/inst.js";
import { op } from "../../ir/ops/index.js";
import { unsupported } from "../../support/errors.js";
import { type ResourceContext, withLiteral } from "../context.js";
import { splitAddress, sumOf, termsOf } from "../trace/addresses.js";
import { asScalarLoads } from "../trace/descriptor-words.js";
import type { Pointer } from "../trace/origin-table.js";
import { Residents, type Role } from "./residents.js";

/** Descriptors are aligned to this, so it serves as the stride where the code shows none. */
const DESCRIPTOR_ALIGNMENT = 16;

export interface Table {
  source: DescriptorSource;
  count: number;
  /** Origins of the words of one slot that the code is likely to use, which stands for all. Empty for a pool. */
  typical: number[];
}

/** An offset as `first + index * stride`. */
interface Indexing {
  index: Inst;
  stride: number;
  first: number;
}

export class DescriptorTables {
  private readonly tables: Table[] = [];
  private readonly residents: Residents;

  constructor(private readonly cx: ResourceContext) {
    this.residents = new Residents(cx);
  }

  of(tableDescriptor: Inst): Table {
    return this.tables[op.tableDescriptor.of(tableDescriptor)]!;
  }

  locate(b: Builder, descriptor: Inst, role: Role): Inst {
    if (!this.cx.host.profile.features.descriptorIndexing) {
      throw unsupported(`the ${role} is chosen at run time, which needs bindless descriptors`, {
        offset: b.offset,
        advice: "Use a host with descriptorIndexing. WebGPU has nothing like it.",
      });
    }
    const words = descriptor.args;
    return words.length === 1 ? this.locateHandle(b, words[0]!, role) : this.locateWords(b, words, role);
  }

  private locateHandle(b: Builder, handle: Inst, role: Role): Inst {
    const [bank, offset] = handle.args as [Inst, Inst];
    if (handle.op === op.bankLoad && bank.op === op.constant) {
      const indexing = indexingOf(b, termsOf(offset), 4);
      const { stride, first } = indexing;
      const place = { bank: Number(bank.data), offset: first };
      const typical = [this.cx.origins.add({ op: "bank", ...place })];
      return this.slot(b, { kind: "bank-table", ...place, offset: first % stride, stride }, typical, indexing);
    }
    const index = this.cx.rules.images!.poolIndex!(b, handle, role);
    return this.slot(b, { kind: "pool" }, [], { index, stride: 1, first: 0 });
  }

  private locateWords(b: Builder, words: Inst[], role: Role): Inst {
    const { origins } = this.cx;
    const [start, next] = asScalarLoads(b.fn, words.slice(0, 2)).map((word) => this.addressOf(word));
    const sameLoad = start && next && start.pointer[0] === next.pointer[0] && next.word === start.word + 1;
    if (!sameLoad) return this.resident(b, words, role);
    const indexing = indexingOf(b, [...start.terms, b.u32(4 * start.word)], DESCRIPTOR_ALIGNMENT);
    const { stride, first } = indexing;
    const typical = words.map((_, word) => origins.load(start.pointer, first + 4 * word));
    const address = origins.exportPointer(start.pointer);
    return this.slot(
      b,
      { kind: "table", address, offset: first % stride, stride, wordCount: words.length },
      typical,
      indexing,
    );
  }

  /** Where a word was loaded from, if that is a pointer that the host can find plus a run-time offset. */
  private addressOf(word: Inst): { pointer: Pointer; terms: Inst[]; word: number } | undefined {
    const { tracer } = this.cx;
    const [base, offset] = word.args as [Inst, Inst];
    const index = op.scalarLoad.of(word);
    if (word.op === op.scalarLoad) {
      const split = splitAddress(tracer, base);
      return split && { ...split, word: index };
    }
    const pointer =
      word.op === op.scalarBufferLoad ? (tracer.all(base.args.slice(0, 2)) as Pointer | undefined) : undefined;
    return pointer && { pointer, terms: termsOf(offset), word: index };
  }

  /** The last resort: the shader looks its words up among the descriptors that the host has made resident. */
  private resident(b: Builder, words: Inst[], role: Role): Inst {
    const index = this.residents.lookUp(b, role, words);
    const { origins, state } = this.cx;
    const typical = state.resident?.[`${role}s`]?.[0]?.map((word) => origins.constant(word)) ?? [];
    return this.slot(b, { kind: "resident", wordCount: words.length }, typical, { index, stride: 1, first: 0 });
  }

  /** The array starts as early as the table might, since an index may be negative. */
  private slot(b: Builder, source: DescriptorSource, typical: number[], { index, stride, first }: Indexing): Inst {
    const skipped = Math.floor(first / stride);
    const { bindlessCount } = this.cx.host;
    const count = Math.min((possibleBits(index) >>> 0) + skipped + 1, bindlessCount);
    if (count === bindlessCount) {
      assume(
        this.cx.assumptions,
        ASSUMED.bindlessCount,
        count,
        "the code does not show how many descriptors it may choose from",
      );
    }
    const key = (table: Table) => JSON.stringify(table);
    const table = { source, count, typical };
    let id = this.tables.findIndex((other) => key(other) === key(table));
    if (id < 0) id = this.tables.push(table) - 1;
    const clamped = withLiteral(b, op.umin, withLiteral(b, op.iadd, index, skipped), count - 1);
    return b.emit(op.tableDescriptor, DESCRIPTOR, [clamped], id);
  }
}

function indexingOf(b: Builder, terms: readonly Inst[], leastStride: number): Indexing {
  const constant =
    Number(
      sumOf(
        b,
        terms.filter((term) => term.op === op.constant),
      ).data,
    ) | 0;
  const offset = sumOf(
    b,
    terms.filter((term) => term.op !== op.constant),
  );
  const [scaled, factor] = offset.args as [Inst, Inst];
  const isScaled = (offset.op === op.imul || offset.op === op.shl) && factor.op === op.constant;
  const stride = !isScaled ? 0 : offset.op === op.imul ? Number(factor.data) : 2 ** Number(factor.data);
  if (stride >= leastStride && stride < 2 ** 16 && constant >= 0) return { index: scaled, stride, first: constant };
  const whole = withLiteral(b, op.iadd, offset, Math.min(constant, 0));
  return {
    index: withLiteral(b, op.lshr, whole, Math.log2(leastStride)),
    stride: leastStride,
    first: Math.max(constant, 0),
  };
}
