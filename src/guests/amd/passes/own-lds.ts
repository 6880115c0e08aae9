/**
 * A graphics stage has no shared memory on the host. Its LDS becomes each invocation's own array, where every byte is shown
 * to belong to one lane. Accesses that the draw's state rules out need no proof: the output is specialised on that branch.
 *
 *   sharedStore(4 × laneId + 256, x)   →   scratchStore(4, x)
 */
import { waveUniformity } from "../../../analysis/agreement.js";
import { shapeOf } from "../../../analysis/shape.js";
import type { Compilation } from "../../../driver/compilation.js";
import type { Func } from "../../../ir/func.js";
import { accessOps, guestAccessOf } from "../../../ir/guest.js";
import type { Inst } from "../../../ir/inst.js";
import type { MemoryAccess } from "../../../ir/ops/guest-memory.js";
import { op } from "../../../ir/ops/index.js";
import { rewriteOps } from "../../../ir/rewrite.js";
import { simplify } from "../../../opt/simplify/index.js";
import { withLiteral } from "../../../resources/context.js";
import { Bounds } from "../../../resources/trace/bounds.js";
import { type Linear, linearOf } from "../../../resources/trace/linear.js";
import { exactly, factorOf, product, sum, unsigned } from "../../../resources/trace/ranges.js";
import { skipAvoided } from "../../../resources/unbound.js";
import { ByPlace } from "../../../simt/idioms/numbering.js";
import { alignUp } from "../../../support/bytes.js";
import { unsupported } from "../../../support/errors.js";
import { times } from "../../../support/lists.js";

const ACCESSES = accessOps("shared");
const AS_OWN = { load: op.scratchLoad, store: op.scratchStore, atomic: op.scratchAtomic };
const LDS_BYTES = 0x1_0000;

/** An access as lane 0 would make it, and how far from that each lane's lies. */
interface Pattern {
  inst: Inst;
  first: Linear;
  distances: number[];
  /** The bytes that lane 0 may reach. */
  reach: number[];
}

export function makeLdsOwn(c: Compilation): void {
  const { fn, module, state } = c;
  if (fn.withOp(ACCESSES).length === 0) return;
  let patterns = patternsOf(fn, module.waveSize);
  if (findShared(patterns)) {
    skipAvoided(fn, c.objects.tracer, fn.withOp(ACCESSES));
    patterns = patternsOf(fn, module.waveSize);
  }
  const shared = findShared(patterns);
  if (shared) {
    throw unsupported(
      `lanes may pass data through LDS, and a Vulkan ${state.stage} shader has no memory that its invocations share`,
      {
        offset: shared.offset,
        advice: "Geometry shaders, tessellation and culling that cannot be turned off use it. Replace this shader.",
      },
    );
  }
  if (patterns.length === 0) return;

  const { start, period, kept, bytes } = packing(patterns.flatMap(({ reach }) => reach));
  const firsts = new Map(patterns.map(({ inst, first }) => [inst, first]));
  rewriteOps(fn, ACCESSES, (inst, b) => {
    const { terms, constant } = firsts.get(inst)!;
    const offset = terms.reduce(
      (all, [word, by]) => b.op(op.iadd, withLiteral(b, op.imul, word, by), all),
      b.u32(constant - start),
    );
    const row = withLiteral(b, op.imul, withLiteral(b, op.lshr, offset, Math.log2(period)), kept);
    const args = inst.args.with(1, b.op(op.iadd, row, withLiteral(b, op.bitAnd, offset, period - 1)));
    return b.emit(AS_OWN[guestAccessOf(inst)!.kind], inst.type, args, {
      ...(inst.data as MemoryAccess),
      array: { name: "lds", bytes },
    });
  });
  simplify(fn);
}

function patternsOf(fn: Func, waveSize: number): Pattern[] {
  const accesses = fn.withOp(ACCESSES);
  const bounds = new Bounds(
    fn,
    accesses.flatMap(({ args }) => args.slice(0, 2)),
    () => undefined,
  );
  const sums = accesses.map(({ args }) => linearOf(args[1]!, (value) => bounds.of(value)));
  const [places, uniformity] = [new ByPlace(waveSize, true), waveUniformity(fn)];
  // What all accesses add for the whole wave, such as where its part starts, moves them all alike.
  const isBase = (word: Inst, by: number): boolean =>
    uniformity.isUniform(word) &&
    (word.block === null || (shapeOf(fn).loops.of(word.block) === null && !shapeOf(fn).loops.irreducible)) &&
    sums.every(({ terms }) => terms.some((term) => term[0] === word && term[1] === by));
  return accesses.map((inst, index) => {
    const first: Linear = { terms: [], constant: sums[index]!.constant };
    let distances = times(waveSize, () => 0);
    let moving = exactly(0);
    for (const [word, by] of sums[index]!.terms) {
      const table = places.truthsOf(word) as number[] | undefined;
      if (table) {
        first.constant = (first.constant + Math.imul(by, table[0]!)) | 0;
        distances = distances.map((distance, lane) => (distance + Math.imul(by, table[lane]! - table[0]!)) | 0);
      } else if (!isBase(word, by)) {
        first.terms.push([word, by]);
        moving = sum(moving, product(bounds.at(word, inst.block!, inst.args[0]!), [by, by, factorOf(by)]));
      }
    }
    const [least, most] = unsigned(sum(moving, exactly(first.constant)));
    const { bytes } = inst.data as MemoryAccess;
    const starts =
      most < LDS_BYTES
        ? times(Math.floor((most - least) / moving[2]) + 1, (step) => least + step * moving[2])
        : [LDS_BYTES];
    return { inst, first, distances, reach: starts.flatMap((at) => times(bytes, (byte) => at + byte)) };
  });
}

/**
 * An access that may reach a byte of another lane's, or of its own by other distances. What is only read comes from
 * another stage, and if nothing is read it is all for one.
 */
function findShared(patterns: readonly Pattern[]): Inst | undefined {
  const owners = new Int32Array(LDS_BYTES);
  const kinds = patterns.map(({ distances }) => distances.join());
  const stores = patterns.filter(({ inst }) => inst.op !== op.sharedLoad);
  const written = new Set(stores.flatMap(({ reach }) => reach));
  for (const [index, { inst, distances, reach }] of patterns.entries()) {
    if (!reach.some((byte) => written.has(byte))) return inst;
    for (const [lane, distance] of distances.entries()) {
      const owner = 1 + kinds.indexOf(kinds[index]!) * distances.length + lane;
      for (const byte of reach) {
        if (owners[byte + distance] !== 0 && owners[byte + distance] !== owner) return inst;
        owners[byte + distance] = owner;
      }
    }
  }
  return patterns.every(({ inst }) => inst.op === op.sharedStore) ? patterns[0]?.inst : undefined;
}

/** Of each `period` bytes from `start` on, a lane uses only the first `kept`. */
function packing(reach: readonly number[]): { start: number; period: number; kept: number; bytes: number } {
  const start = reach.reduce((least, byte) => Math.min(least, byte)) & -4;
  const choices = times(15, (power) => {
    const period = 4 << power;
    const kept = alignUp(1 + reach.reduce((most, byte) => Math.max(most, (byte - start) % period), 0), 4);
    const rows = 1 + reach.reduce((most, byte) => Math.max(most, Math.floor((byte - start) / period)), 0);
    return { start, period, kept, bytes: rows * kept };
  });
  return choices.reduce((best, choice) => (choice.bytes <= best.bytes ? choice : best));
}
