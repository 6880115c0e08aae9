/** The shader binding tables: how the host lays them out, and how the lowered code looks an entry up. */

import type { Builder } from "../ir/builder.js";
import type { Inst } from "../ir/inst.js";
import { op } from "../ir/ops/index.js";
import { badUsage } from "../support/errors.js";
import type { Linkage } from "./linkage.js";
import { write } from "./registers.js";
import { plus } from "./words.js";

type Table = "misses" | "hitGroups" | "callables";

/** Word indexes in the buffer's header. Each table has a byte offset, a stride in bytes and a count. */
export const HEADER = { launchSize: 0, raygen: 3, misses: 4, hitGroups: 7, callables: 10 } as const;
const HEADER_BYTES = 64;

/** A record's data follows its handle, which is as large as drivers make theirs. */
export const HANDLE_BYTES = 32;

export interface TableRecord {
  /** The index among the pipeline's shaders or groups of this kind. Without one the record runs nothing. */
  index?: number;
  /** What the shader reads as its shader record. */
  data?: Uint8Array;
}

export interface TableContents {
  launchSize: readonly [number, number, number];
  /** The ray-generation shader's record. */
  raygenData?: Uint8Array;
  misses?: readonly TableRecord[];
  hitGroups?: readonly TableRecord[];
  callables?: readonly TableRecord[];
}

/** The contents of the buffer at `layout.tables`. */
export function packTables(contents: TableContents): Uint8Array {
  const regions = [[{ index: 0, data: contents.raygenData }], contents.misses, contents.hitGroups, contents.callables];
  const header = [...contents.launchSize];
  let end = HEADER_BYTES;
  const placed = regions.flatMap((records: readonly TableRecord[] = [], region) => {
    const longest = records.reduce((most, { data }) => Math.max(most, data?.length ?? 0), 0);
    const [start, stride] = [end, HANDLE_BYTES * (1 + Math.ceil(longest / HANDLE_BYTES))];
    header.push(...(region === 0 ? [start] : [start, stride, records.length]));
    end += stride * records.length;
    return records.map((record, index) => ({ ...record, at: start + index * stride }));
  });
  const bytes = new Uint8Array(end);
  const words = new Uint32Array(bytes.buffer);
  words.set(header);
  for (const { index, data = [], at } of placed) {
    if (index !== undefined && !(Number.isInteger(index) && index >= 0))
      throw badUsage(`${index} is no shader's index`);
    words[at / 4] = index === undefined ? 0 : index + 1;
    bytes.set(data, at + HANDLE_BYTES);
  }
  return bytes;
}

/** What a lookup finds. `group` counts only where the entry exists and is not empty. */
export interface Entry {
  exists: Inst;
  isEmpty: Inst;
  group: Inst;
}

export class Tables {
  /** Unless the host binds tables, entry n of each is the pipeline's nth shader or group of that kind. */
  constructor(
    private readonly linkage: Linkage,
    private readonly sizes: Readonly<Record<Table, number>>,
    readonly areBound: boolean,
  ) {}

  /** Also leaves the place of the entry's data in the `record` register. */
  lookUp(b: Builder, table: Table, index: Inst): Entry {
    const groups = this.sizes[table];
    if (!this.areBound) {
      const exists =
        index.op === op.constant ? b.bool((index.data as number) < groups) : b.op(op.ult, index, b.u32(groups));
      return { exists, isEmpty: b.bool(false), group: index };
    }
    const [start, stride, count] = [0, 1, 2].map((field) => this.linkage.tableWord(b, b.u32(HEADER[table] + field)));
    const inRange = b.op(op.ult, index, count!);
    const record = b.select(inRange, b.op(op.iadd, start!, b.op(op.imul, index, stride!)), b.u32(0));
    const handle = this.linkage.tableWord(b, b.op(op.lshr, record, b.u32(2)));
    write(b, "record", plus(b, record, HANDLE_BYTES));
    const exists = b.and(inRange, b.op(op.ule, handle, b.u32(groups)));
    return { exists, isEmpty: b.op(op.ieq, handle, b.u32(0)), group: b.op(op.isub, handle, b.u32(1)) };
  }
}
