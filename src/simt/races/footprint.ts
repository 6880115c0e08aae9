/** The bytes that an access touches in each thread, as far as the thread's place in its workgroup decides them. */
import type { Inst } from "../../ir/inst.js";
import { byteTable, intTable } from "../../support/tables.js";
import type { Access } from "./accesses.js";
import type { Addresses, Sum } from "./addresses.js";

export type Guard = readonly [condition: Inst, truth: boolean];

const SEVERAL = -1;
const FIRST_LANES = 3;

export class Footprint {
  readonly bytes: number;
  readonly sum: Sum | null;
  /** By thread: the known part of its address. */
  readonly known: Int32Array;
  /** The threads that may make the access. */
  readonly threads: number[] = [];
  readonly lowest: number = Infinity;
  readonly highest: number = -Infinity;
  /** How far each thread's address lies from the one before, or 0 where that varies. */
  readonly stride: number;

  /** `guards` are conditions that hold where the access is made. */
  constructor(
    addresses: Addresses,
    access: Access,
    readonly guards: readonly Guard[],
  ) {
    this.bytes = access.bytes;
    this.sum = access.offsets && addresses.sumOf(access.offsets);
    this.known = this.sum ? addresses.knownPart(this.sum) : intTable(addresses.workgroup.threads);
    this.stride = strideOf(this.known);
    const barred = barredThreads(addresses, guards);
    for (let thread = 0; thread < barred.length; thread++) {
      if (barred[thread]) continue;
      this.threads.push(thread);
      this.lowest = Math.min(this.lowest, this.known[thread]!);
      this.highest = Math.max(this.highest, this.known[thread]!);
    }
  }
}

function barredThreads(addresses: Addresses, guards: readonly Guard[]): Uint8Array {
  const barred = byteTable(addresses.workgroup.threads);
  for (const [condition, truth] of guards) {
    const table = addresses.tableOf(condition);
    if (table === null) continue;
    for (let thread = 0; thread < table.length; thread++) if ((table[thread] !== 0) !== truth) barred[thread] = 1;
  }
  return barred;
}

function strideOf(known: Int32Array): number {
  const stride = known[1]! - known[0]!;
  for (let thread = 2; thread < known.length; thread++) if (known[thread]! - known[thread - 1]! !== stride) return 0;
  return stride;
}

/** Whether two lanes of a wave meet in the known parts of their addresses, taken modulo `period` unless that is 0. */
export function collide(x: Footprint, y: Footprint, period: number, waveSize: number): boolean {
  if (period === 0 && keepToOwnRecords(x, y)) return false;
  const grain = Math.min(4, x.bytes, y.bytes, period & -period || 4);
  const cellOf = (thread: number, byte: number): number => {
    const place = period === 0 ? byte : ((byte % period) + period) % period;
    return (Math.floor(thread / waveSize) + 32 * (place / grain)) | 0;
  };
  const owners = new Map<number, number>();
  const own = (thread: number): void => {
    for (let byte = x.known[thread]! & -grain; byte < x.known[thread]! + x.bytes; byte += grain) {
      const cell = cellOf(thread, byte);
      owners.set(cell, (owners.get(cell) ?? thread) === thread ? thread : SEVERAL);
    }
  };
  const meets = (thread: number): boolean => {
    for (let byte = y.known[thread]! & -grain; byte < y.known[thread]! + y.bytes; byte += grain) {
      if ((owners.get(cellOf(thread, byte)) ?? thread) !== thread) return true;
    }
    return false;
  };
  // Most accesses that meet do so in their first lanes.
  x.threads.slice(0, FIRST_LANES).forEach(own);
  if (y.threads.slice(0, FIRST_LANES).some(meets)) return true;
  x.threads.slice(FIRST_LANES).forEach(own);
  return y.threads.some(meets);
}

/** The commonest case: both lie in one record of an array that has a record for each thread. */
function keepToOwnRecords(x: Footprint, y: Footprint): boolean {
  const distance = y.known[0]! - x.known[0]!;
  const span = Math.max(x.bytes, distance + y.bytes) - Math.min(0, distance);
  return x.stride === y.stride && span <= Math.abs(x.stride);
}
