/**
 * Facts: what a host tells `serve` of the guest, and what it is asked. docs/serve.md has the table.
 *
 *   fact = kind: u16, shader: u16, bank + 1 or 0: u32, where: u64, size: u64, then `size` bytes for the kinds that have them
 */
import { concatBytes, viewOf } from "../../support/bytes.js";
import { badInput } from "../../support/errors.js";

export const FactKind = {
  // These have bytes.
  bytes: 0,
  userData: 1,
  value: 2,
  resident: 3,
  // These have none.
  hole: 4,
  allocation: 5,
  knowsAllocations: 6,
  // Questions.
  scan: 7,
  guess: 8,
  findAllocation: 9,
} as const;

export interface Fact {
  kind: number;
  /** The place of the shader in a pipeline. Guest memory and its allocations are everyone's, and have 0. */
  shader: number;
  /** Undefined for guest memory. */
  bank?: number | undefined;
  where: number;
  size: number;
  bytes?: Uint8Array;
}

const HEAD_BYTES = 24;

export function encodeFacts(facts: readonly Fact[]): Uint8Array {
  return concatBytes(
    facts.flatMap(({ kind, shader, bank = -1, where, size, bytes = new Uint8Array() }) => {
      const head = Buffer.alloc(HEAD_BYTES);
      head.writeUInt16LE(kind, 0);
      head.writeUInt16LE(shader, 2);
      head.writeUInt32LE(bank + 1, 4);
      head.writeBigUInt64LE(BigInt(where), 8);
      head.writeBigUInt64LE(BigInt(size), 16);
      return [head, bytes];
    }),
  );
}

export function parseFacts(bytes: Uint8Array): Fact[] {
  const view = viewOf(bytes);
  const facts: Fact[] = [];
  for (let at = 0; at < bytes.length; ) {
    const start = at + HEAD_BYTES;
    if (start > bytes.length) throw badInput("a fact is cut short", { offset: at });
    const [kind, shader, bank] = [view.getUint16(at, true), view.getUint16(at + 2, true), view.getUint32(at + 4, true)];
    const [where, size] = [8, 16].map((field) => Number(view.getBigUint64(at + field, true))) as [number, number];
    const end = kind < FactKind.hole ? start + size : start;
    if (end > bytes.length) throw badInput("a fact is cut short", { offset: at });
    facts.push({
      kind,
      shader,
      bank: bank === 0 ? undefined : bank - 1,
      where,
      size,
      bytes: bytes.subarray(start, end),
    });
    at = end;
  }
  return facts;
}
