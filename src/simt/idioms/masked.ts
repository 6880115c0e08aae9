/**
 * Finds the reductions and scans of code with masks, which the whole wave runs. Each rewrite holds for every mask, in
 * every lane that can tell.
 *
 *   a = select(m, x, -1);  b = umin(a, permute(a));  …;  readLane(f, 63)   →   waveReduce<umin>(x, m)
 *   readLane(waveScan(x, m), the last lane of m)                           →   waveReduce(x, m)
 *   readLane(x, the first lane of m)                                       →   readFirstLane(x, m)
 */
import { Uses } from "../../analysis/uses.js";
import type { Builder } from "../../ir/builder.js";
import type { Func } from "../../ir/func.js";
import type { Inst } from "../../ir/inst.js";
import { type Op, OpSet } from "../../ir/op.js";
import { op } from "../../ir/ops/index.js";
import { rewrite } from "../../ir/rewrite.js";
import { U32 } from "../../ir/types.js";
import { GroupOperation } from "../../spirv-binary/enums.js";
import { contains } from "../workgroup.js";
import { ActiveLanes, isChoice } from "./active.js";
import { FLOAT_OPERATIONS } from "./floats.js";
import { combinationOf, type Ladder, Ladders } from "./ladders.js";
import { replaceLaneLoops } from "./lane-loop.js";
import { ByPlace } from "./numbering.js";
import { combine, combines, isIdentity, operationOf } from "./operations.js";
import { onLowWords } from "./pairs.js";

const MOVES = new OpSet([op.permute, op.readLane]);

export interface Wave {
  waveSize: number;
  /** No lane only fills its wave up. */
  isFull: boolean;
  /** The host need not run the lanes that are switched off, so only a ladder that gives them an identity is taken. */
  isGraphics: boolean;
}

/** Gives the moves of the ladders that it has replaced, which may linger in registers; or null where nothing changed. */
export function recognizeMaskedScans(fn: Func, wave: Wave): Set<Inst> | null {
  if (!contains(fn, MOVES)) return null;
  const { waveSize, isFull, isGraphics } = wave;
  const ladders = new Ladders(new ByPlace(waveSize, isFull && !isGraphics));
  const roots = new Set<Inst>();
  const foundLadders = rewrite(fn, (inst, b) => {
    const ladder = ladders.extend(inst);
    // A copy has its source's very ladder.
    if (!ladder || inst.type !== U32 || (isChoice(inst) && ladders.rungs.get(inst.args[1]!) === ladder))
      return undefined;
    const result = combinedIn(b, ladder, ladders, isGraphics);
    if (!result) return undefined;
    roots.add(ladder.root).add(ladder.high ?? ladder.root);
    const register = inst.op === op.masked ? b.emit(op.masked, U32, [fn.true, result, fn.undef(U32)]) : result;
    ladders.rungs.set(result, ladder).set(register, ladder);
    return register;
  });
  const foundLoops = replaceLaneLoops(fn, waveSize);
  const uses = new Uses(fn);
  const foundReads = rewrite(fn, (inst, b) =>
    inst.op === op.readLane ? readOfEnd(b, inst, waveSize, uses) : undefined,
  );
  if (!foundLadders && !foundLoops && !foundReads) return null;
  return new Set(
    [...ladders.rungs].flatMap(([inst, { root }]) => (MOVES.has(inst.op) && roots.has(root) ? [inst] : [])),
  );
}

/** The lanes whose root is the identity count for nothing. */
function combinedIn(b: Builder, ladder: Ladder, ladders: Ladders, isGraphics: boolean): Inst | undefined {
  const { operation } = ladder;
  if (operation === null) return undefined;
  if (ladder.high) {
    const isFilled = (word: Inst, on: Op): boolean =>
      isChoice(word) && word.args.slice(1).some((arm) => isIdentity(ladders.plain(arm), on));
    if (isGraphics && !(isFilled(ladder.root, onLowWords(operation)) && isFilled(ladder.high, operation)))
      return undefined;
    return combinationOf(b, ladder, ladder.root, b.bool(true));
  }
  const fillers = FLOAT_OPERATIONS.get(operation)?.fillers;
  const isFiller = (arm: Inst): boolean =>
    fillers ? arm.op === op.constant && fillers.includes(Number(arm.data)) : isIdentity(arm, operation);
  // Even where it holds all lanes, the code's own mask is the one that its atomics know.
  let root = ladder.entry ?? ladder.root;
  const isOwnMask = ({ args }: Inst): boolean => args[0]!.op !== op.constant && isFiller(ladders.plain(args[2]!));
  while (root !== ladder.root && isChoice(root) && !isOwnMask(root)) root = root.args[1]!;
  const side = isChoice(root) ? [2, 1].find((arm) => isFiller(ladders.plain(root.args[arm]!))) : undefined;
  if (side === undefined) return isGraphics ? undefined : combinationOf(b, ladder, root, b.bool(true));
  if (fillers)
    return combinationOf(b, ladder, root, b.bool(true), isGraphics ? ladders.plain(root.args[side]!) : undefined);
  return combinationOf(b, ladder, root.args[3 - side]!, side === 2 ? root.args[0]! : b.not(root.args[0]!));
}

function readOfEnd(b: Builder, read: Inst, waveSize: number, uses: Uses): Inst | undefined {
  const [value, lane] = read.args as [Inst, Inst];
  const active = ActiveLanes.behind(lane, waveSize);
  if (!active) return undefined;
  const { mask } = active;
  if (active.isFirstIndex(lane)) return b.emit(op.readFirstLane, read.type, [value, mask], 1);
  if (!active.isLastIndex(lane)) return undefined;
  // No lane above the last is active, so it has the total once it has taken its own operand in.
  const seen = active.unmasked(value);
  const terms = seen.op === op.waveScan ? [seen] : seen.args.map((term) => active.unmasked(term));
  const scan = terms.find((term) => term.op === op.waveScan);
  if (!scan) return undefined;
  const operation = operationOf(scan);
  const isTotal =
    scan === seen
      ? combines(scan, operation, GroupOperation.InclusiveScan, mask)
      : combines(scan, operation, GroupOperation.ExclusiveScan, mask) &&
        seen.op === operation &&
        terms[1 - terms.indexOf(scan)] === active.unmasked(scan.args[0]!);
  return isTotal && active.mayIgnoreNone(read, uses)
    ? combine(b, operation, GroupOperation.Reduce, scan.args[0]!, mask)
    : undefined;
}
