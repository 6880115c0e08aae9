/**
 * Descriptors that the code picks from a table by a run-time index. The table becomes an array binding.
 *
 *   descriptor(scalarLoad(table + 0x140 + i * 0x60)[0..7])   →   tableDescriptor(i + 3), of slots at table + 0x20
 */

import { ASSUMED, assume } from "../../host/assumptions.js";
import type { DescriptorSource, ImageShape, SpecializedTable, TableSource } from "../../host/reflection.js";
import { goesOn, reachable, readSlot } from "../../host/slots.js";
import type { Builder } from "../../ir/builder.js";
import { DESCRIPTOR } from "../../ir/guest.js";
import type { Inst } from "../../ir/inst.js";
import { op } from "../../ir/ops/index.js";
import { unsupported } from "../../support/errors.js";
import { times } from "../../support/lists.js";
import { type ResourceContext, withLiteral } from "../context.js";
import { splitAddress, termsOf } from "../trace/addresses.js";
import { slotLoadOf } from "../trace/descriptor-words.js";
import { greatest, type Indexing, indexingOf } from "../trace/indexing.js";
import { Residents, type Role } from "./residents.js";

export interface Table {
  source: DescriptorSource;
  count: number;
  /** Origins of the words of one slot that the code is likely to use. Empty for a pool. */
  typical: number[];
  /** Where it lies in the state at hand. */
  address?: number;
  /** The array is as long as the state's table, and the code may reach further. */
  open?: boolean;
  /** The index may lie past the array. */
  short?: boolean;
}

/** The descriptors that an access may reach, and what the output takes all of them to have in common. */
export interface Slots {
  words: number[][];
  entry: SpecializedTable;
}

export class DescriptorTables {
  private readonly tables: Table[] = [];
  private readonly residents: Residents;
  private readonly slots = new Map<string, Slots>();
  /** By index: the length of an array of images, which holds for the samplers beside them too. */
  private readonly lengths = new Map<Inst, number>();

  constructor(private readonly cx: ResourceContext) {
    this.residents = new Residents(cx);
  }

  get specialized(): SpecializedTable[] {
    return [...this.slots.values()].map(({ entry }) => entry).filter((entry) => entry.open || entry.fields.length > 0);
  }

  of(tableDescriptor: Inst): Table {
    return this.tables[op.tableDescriptor.of(tableDescriptor)]!;
  }

  /** Images of a shape, or else samplers. */
  slotsOf(tableDescriptor: Inst, shape: ImageShape | undefined): Slots {
    const key = `${tableDescriptor.data} ${shape}`;
    if (!this.slots.has(key)) {
      const { state, descriptors } = this.cx;
      const { source, count, address, open } = this.of(tableDescriptor);
      const all =
        source.kind === "table"
          ? times(address === undefined ? 0 : count, (index) => readSlot(state, source, address!, index))
          : (state.resident?.[shape ? "images" : "samplers"]?.map((words) => [...words]) ?? []);
      const entry = { source, count, ...(shape && { shape }), ...(open && { open }), fields: [] };
      this.slots.set(key, { words: reachable(all, descriptors!, shape), entry });
    }
    return this.slots.get(key)!;
  }

  locate(b: Builder, descriptor: Inst, role: Role): Inst {
    if (!this.cx.host.profile.features.descriptorIndexing) {
      throw unsupported(`the ${role} is chosen at run time, which needs bindless descriptors`, {
        offset: b.offset,
        advice: "Use a host with descriptorIndexing. WebGPU has nothing like it.",
      });
    }
    const words = descriptor.args;
    const [table, index] =
      words.length === 1 ? this.locateHandle(b, words[0]!, role) : this.locateWords(b, words, role);
    let id = this.tables.findIndex((other) => JSON.stringify(other) === JSON.stringify(table));
    if (id < 0) id = this.tables.push(table) - 1;
    return b.emit(op.tableDescriptor, DESCRIPTOR, [index, ...words], id);
  }

  private locateHandle(b: Builder, handle: Inst, role: Role): [Table, Inst] {
    const [bank, offset] = handle.args as [Inst, Inst];
    if (handle.op === op.bankLoad && bank.op === op.constant) {
      const indexing = indexingOf(b, termsOf(offset));
      const typical = [this.cx.origins.add({ op: "bank", bank: Number(bank.data), offset: indexing.first })];
      const { index, stride, first, last } = fromStart(b, indexing);
      const source = { kind: "bank-table", bank: Number(bank.data), offset: first, stride } as const;
      return [{ source, ...this.arrayFor(last), typical }, index];
    }
    const index = this.cx.rules.images!.poolIndex!(b, handle, role);
    return [{ source: { kind: "pool" }, ...this.arrayFor(greatest(index)), typical: [] }, index];
  }

  private locateWords(b: Builder, words: Inst[], role: Role): [Table, Inst] {
    const { origins, tracer } = this.cx;
    const { load, patches } = slotLoadOf(b.fn, words) ?? {};
    const [base, offset] = (load?.args ?? []) as [Inst, Inst];
    const split = load?.op === op.scalarLoad ? splitAddress(tracer, base) : undefined;
    const pointer = load?.op === op.scalarBufferLoad ? tracer.all(base.args.slice(0, 2)) : split?.pointer;
    if (!load || !pointer) return this.resident(b, words, role);

    const [low, high] = pointer as [number, number];
    const indexing = indexingOf(b, [...(split?.terms ?? termsOf(offset)), b.u32(4 * op.scalarLoad.of(load))]);
    const typical = words.map((_, word) => origins.load([low, high], indexing.first + 4 * word));
    const { index, stride, first, last } = fromStart(b, indexing);
    const source: TableSource = {
      kind: "table",
      address: origins.exportPointer([low, high]),
      offset: first,
      stride,
      wordCount: words.length,
      ...(patches!.length > 0 && { patches }),
    };
    const address = origins.knownAddress([low, high]);
    const bound = (last ?? Infinity) + 1;
    const grows = role === "image" && this.cx.growsTables;
    let count = this.lengthFor(last);
    while (grows && count < bound && address !== undefined) {
      if (!goesOn(this.cx.state, this.cx.descriptors!, source, address, count)) break;
      count = Math.min(2 * count, bound);
    }
    if (role === "image") this.lengths.set(indexing.index, count);
    else count = Math.min(Math.max(count, this.lengths.get(indexing.index) ?? 0), bound);
    return [{ source, count, typical, address, open: grows && count < bound, short: count < bound }, index];
  }

  /** The last resort: the shader looks its words up among the descriptors that the host has made resident. */
  private resident(b: Builder, words: Inst[], role: Role): [Table, Inst] {
    const source = { kind: "resident", wordCount: words.length } as const;
    return [{ source, count: this.lengthFor(undefined), typical: [] }, this.residents.lookUp(b, role, words)];
  }

  private arrayFor(last = Infinity): Pick<Table, "count" | "short"> {
    const count = this.lengthFor(last);
    return { count, short: count <= last };
  }

  private lengthFor(last = Infinity): number {
    const { host, assumptions } = this.cx;
    if (last < host.bindlessCount) return last + 1;
    const reason =
      "the code does not show how many descriptors it may choose from, and memory does not say where a table ends";
    return assume(assumptions, ASSUMED.bindlessCount, host.bindlessCount, reason);
  }
}

/** Where an index may be negative, the array starts as early as the table might. */
function fromStart(b: Builder, indexing: Indexing): Indexing {
  const { index, stride, first, last } = indexing;
  if (last !== undefined) return indexing;
  return { index: withLiteral(b, op.iadd, index, Math.floor(first / stride)), stride, first: first % stride };
}
