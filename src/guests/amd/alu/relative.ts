/**
 * Moves whose register is chosen by M0. An index that is not constant becomes a select over every register that it
 * may reach, unless they lie in a `RegisterArray`.
 */

import { possibleBits } from "../../../ir/identities/integer.js";
import type { Inst } from "../../../ir/inst.js";
import { op } from "../../../ir/ops/index.js";
import { times } from "../../../support/lists.js";
import type { Instruction } from "../isa/instruction.js";
import type { Opcode } from "../isa/opcode.js";
import { isVgpr, Operand, vgpr } from "../isa/operands.js";
import { constantOf } from "../lift/arithmetic.js";
import type { Lift, Lifter } from "../lift/lifter.js";
import { endOfVgprs } from "../lift/register-array.js";
import { dppWrites, readDppSource, readerOf } from "./dpp.js";
import { placePart, readSource, selectPart } from "./modifiers.js";

const vectorEnd = ({ program }: Lifter): number => endOfVgprs(program);

/** The offsets from `base` that `index` may hold and that name a register. */
function reach(cx: Lifter, base: number, index: Inst): number[] {
  if (base > Operand.lastSgpr && !isVgpr(base)) throw cx.invalid("it indexes something other than registers");
  const end = isVgpr(base) ? cx.once(vectorEnd) : Operand.lastSgpr + 1;
  const [known, possible] = [constantOf(index), possibleBits(index)];
  const offsets = times(Math.max(end - base, 0), (offset) => offset);
  return offsets.filter((offset) => (known === undefined ? (offset & ~possible) === 0 : offset === known));
}

/** Out of range, a read gives the first register of the file. */
function readAt(cx: Lifter, base: number, index: Inst, inAllLanes = false): Inst {
  const read = (register: number): Inst => readerOf(cx, register)(inAllLanes);
  const outOfRange = read(isVgpr(base) ? vgpr(0) : 0);
  const { array } = cx.vectors;
  if (array?.has(base)) {
    const loaded = array.load(inAllLanes ? cx.b.bool(true) : cx.active, base, index);
    return cx.b.select(cx.b.on(op.ult, index, array.end - base), loaded, outOfRange);
  }
  const offsets = reach(cx, base, index);
  return offsets.reduce((rest, offset) => cx.b.select(cx.b.eq(index, offset), read(base + offset), rest), outOfRange);
}

/** Out of range, a write is dropped. */
function writeAt(cx: Lifter, base: number, index: Inst, value: Inst): void {
  if (cx.vectors.array?.has(base)) {
    cx.vectors.writeIndexed(base, index, value);
    return;
  }
  for (const offset of reach(cx, base, index)) {
    cx.write(base + offset, cx.b.select(cx.b.eq(index, offset), value, cx.read(base + offset)));
  }
}

/** The `_2` opcodes and the swap take two indexes from M0. */
function indexes(cx: Lifter, inst: Instruction): { source: Inst; destination: Inst } {
  const m0 = cx.read(Operand.m0);
  if (!/_2_|swap/.test(inst.name)) return { source: m0, destination: m0 };
  return { source: cx.b.field(m0, 0, 10), destination: cx.b.field(m0, 16, 10) };
}

/** M0 chooses the register first, and SDWA or DPP then work on that one. */
function indexedSource(cx: Lifter, inst: Instruction, index: Inst): Inst {
  const read = (inAllLanes: boolean): Inst => readAt(cx, inst.src0, index, inAllLanes);
  if (inst.extension === "none") return read(false);
  return inst.extension === "sdwa" ? selectPart(cx, inst, 0, read(false)) : readDppSource(cx, inst, read);
}

/** What the destination holds once a word has been moved there. */
function merged(cx: Lifter, inst: Instruction, word: Inst, old: () => Inst): Inst {
  if (inst.extension === "sdwa") return placePart(cx, inst, word, old);
  return inst.extension === "dpp16" ? cx.b.select(dppWrites(cx, inst), word, old()) : word;
}

function move(indexesSource: boolean, indexesDestination: boolean): Lift {
  return (cx, inst) => {
    const { source, destination } = indexes(cx, inst);
    let words: Inst[];
    if (inst.opcode.results[0] !== "b64") {
      const word = indexesSource ? indexedSource(cx, inst, source) : readSource(cx, inst, 0);
      words = [
        merged(cx, inst, word, () => (indexesDestination ? readAt(cx, inst.dst, destination) : cx.read(inst.dst))),
      ];
    } else if (indexesSource) {
      words = [readAt(cx, inst.src0, source), readAt(cx, inst.src0 + 1, source)];
    } else {
      words = [cx.b.low32(cx.read64(inst.src0)), cx.b.high32(cx.read64(inst.src0))];
    }
    if (!indexesDestination) return cx.writeWords(inst.dst, words);
    for (const [half, word] of words.entries()) writeAt(cx, inst.dst + half, destination, word);
  };
}

const swap: Lift = (cx, inst) => {
  const { source, destination } = indexes(cx, inst);
  const [first, second] = [readAt(cx, inst.src0, source), readAt(cx, inst.dst, destination)];
  writeAt(cx, inst.dst, destination, first);
  writeAt(cx, inst.src0, source, second);
};

export function relativeLift({ name }: Opcode): Lift | undefined {
  const indexed = /^[sv]_movrel([sd]+)_/.exec(name)?.[1];
  if (indexed !== undefined) return move(indexed.includes("s"), indexed.includes("d"));
  return name === "v_swaprel_b32" ? swap : undefined;
}
