/**
 * Moves parts of NAK's code into subroutines, since Mesa inlines every function and so emits no CAL or RET.
 *
 *   SSY end; @P0 SYNC; A; SYNC; end: B      →      CAL f; B; ...; f: SSY end; @P0 RET; A; SYNC; end: RET
 *
 * It borrows wavelift's decoder, but follows the control stack by itself. The output computes what the input does. It
 * is not for hardware: the scheduling words are replaced by a constant.
 */

import { decode, PT } from "../../../src/guests/maxwell/isa/instruction.js";
import { CONTROL_WORD, offsetOf } from "../maxwell-assembler.js";
import { Random } from "../random.js";

/** The pop that takes the token of each push that NAK emits. */
const POP_OF: Readonly<Record<string, string>> = { SSY: "SYNC", PBK: "BRK", PCNT: "CONT" };
const POPS = Object.values(POP_OF);
const FLOW = [...Object.keys(POP_OF), ...POPS, "BRA", "EXIT"];

const CAL = 0xe260000000000040n;
const RET = 0xe32000000007000fn;
const NOP = 0x50b0000000070f00n;

const GUARD = { at: 16n, mask: 0xfn << 16n, inverted: 8 };
const TARGET = { at: 20n, mask: 0xffffffn << 20n };

const SHARED_SUBROUTINES = 4;
const REGION_TRIES = 12;

interface Line {
  /** Its guard and target are written in last. */
  word: bigint;
  mnemonic: string;
  /** The predicate's number, plus 8 if it is inverted. A push or a call has none. */
  guard?: number;
  /** The line that a branch, push or call names. */
  target?: Line;
  /** For a pop, the push whose token it takes. */
  takes?: Line;
  /** The pushes whose tokens are open before it. */
  stack: readonly Line[];
}

/** It ends with a line that does not fall through, which is never moved. */
type Routine = Line[];

/** A target may name the scheduling word before its instruction. */
const indexOf = (offset: number): number => 3 * Math.floor(offset / 32) + Math.max(0, (offset % 32) / 8 - 1);
const isGuarded = ({ guard = PT }: Line): boolean => guard !== PT;
const isPlain = ({ mnemonic }: Line): boolean => ![...FLOW, "CAL", "RET"].includes(mnemonic);
const sameStack = (a: Line, b: Line): boolean => a.stack.at(-1) === b.stack.at(-1);
const ret = (stack: readonly Line[], guard = PT): Line => ({ word: RET, mnemonic: "RET", guard, stack });

/** The lines that flow reaches, in order. */
function read(code: Uint8Array): Routine {
  const view = new DataView(code.buffer, code.byteOffset, code.length);
  const lines: Line[] = [];
  const pending: [index: number, target: number | undefined][] = [];
  const reach = (index: number, stack: readonly Line[]): Line => {
    const offset = offsetOf(index);
    if (lines[index]) {
      if (lines[index].stack.at(-1) !== stack.at(-1)) throw new Error(`Two stacks meet at ${offset}.`);
      return lines[index];
    }
    const instruction = decode(view.getUint32(offset, true), view.getUint32(offset + 4, true), offset)!;
    const { mnemonic, operands, layout, guard, guardInverted } = instruction;
    lines[index] = { word: view.getBigUint64(offset, true), mnemonic, stack };
    if (layout.predicated) lines[index].guard = guard | (guardInverted ? GUARD.inverted : 0);
    pending.push([index, operands[0]?.kind === "target" ? indexOf(offset + 8 + operands[0].value) : undefined]);
    return lines[index];
  };
  reach(0, []);
  for (const [index, target] of pending) {
    const line = lines[index]!;
    const { mnemonic, stack } = line;
    if (target !== undefined) line.target = reach(target, stack);
    if (POPS.includes(mnemonic)) line.takes = stack.findLast((push) => POP_OF[push.mnemonic] === mnemonic);
    if (mnemonic in POP_OF) reach(index + 1, [...stack, line]);
    else if (!FLOW.includes(mnemonic) || isGuarded(line)) reach(index + 1, stack);
  }
  return lines.filter(() => true);
}

function write(lines: readonly Line[]): Uint8Array {
  const words = new BigUint64Array(4 * Math.ceil(lines.length / 3)).map((_, index) => (index % 4 ? NOP : CONTROL_WORD));
  for (const [index, line] of lines.entries()) {
    let { word } = line;
    if (line.guard !== undefined) word = (word & ~GUARD.mask) | (BigInt(line.guard) << GUARD.at);
    if (line.target) {
      const distance = offsetOf(lines.indexOf(line.target)) - offsetOf(index) - 8;
      word = (word & ~TARGET.mask) | ((BigInt(distance) << TARGET.at) & TARGET.mask);
    }
    words[offsetOf(index) / 8] = word;
  }
  return new Uint8Array(words.buffer);
}

function retarget(lines: readonly Line[], from: Line, to: Line): void {
  for (const line of lines) if (line.target === from) line.target = to;
}

/** Whether flow enters these lines only at the first, and leaves them only for the next, with the stack as it was. */
function isRegion(routine: Routine, start: number, end: number): boolean {
  const [first, next] = [routine[start]!, routine[end]!];
  const inside = new Set(routine.slice(start, end));
  const staysIn = (line: Line): boolean =>
    line.mnemonic !== "RET" &&
    (!line.takes || inside.has(line.takes)) &&
    (!line.target || line.mnemonic === "CAL" || line.target === next || inside.has(line.target));
  const staysOut = ({ target, takes }: Line): boolean =>
    (!target || target === first || !inside.has(target)) && !(takes && inside.has(takes));
  return sameStack(first, next) && routine.every((line) => (inside.has(line) ? staysIn(line) : staysOut(line)));
}

/** Whether the line, where it is taken, gets to `goal` by branches and pops alone. */
function leadsTo(line: Line, goal: Line): boolean {
  const next = line.mnemonic === "BRA" ? line.target : line.takes?.target;
  return next === goal || (next !== undefined && !isGuarded(next) && leadsTo(next, goal));
}

class Outliner {
  readonly routines: Routine[];

  constructor(
    main: Routine,
    private readonly random: Random,
  ) {
    this.routines = [main];
  }

  /** Gives one subroutine to a run of up to three plain instructions that occurs several times. */
  shareRun(): void {
    const main = this.routines[0]!;
    for (let length = 3; length > 0; length--) {
      const places = new Map<string, number[]>();
      for (let start = 0; start + length < main.length; start++) {
        const run = main.slice(start, start + length);
        if (!run.every(isPlain) || !isRegion(main, start, start + length)) continue;
        const key = run.map(({ word }) => word).join();
        const earlier = places.get(key) ?? [];
        if (earlier.every((other) => other + length <= start)) places.set(key, [start, ...earlier]);
      }
      const repeated = [...places.values()].filter((starts) => starts.length > 1);
      if (repeated.length === 0) continue;
      const [last, ...others] = this.random.pick(repeated);
      const [entry] = this.extract(main, last!, last! + length);
      for (const start of others) this.replaceByCall(main, start, start + length, entry!);
      return;
    }
  }

  /** Moves a region of any routine. Half the tries start at a push, to take a whole branch or loop. */
  moveRegion(): void {
    const { random } = this;
    const anywhere = this.routines.flatMap((routine) => routine.slice(0, -1).map((line) => ({ routine, line })));
    const pushes = anywhere.filter(({ line }) => line.mnemonic in POP_OF);
    const { routine, line } = random.pick(pushes.length > 0 && random.chance(0.5) ? pushes : anywhere);
    const start = routine.indexOf(line);
    const ends = [...routine.keys()].filter((end) => end > start && isRegion(routine, start, end));
    if (ends.length > 0) this.extract(routine, start, random.chance(0.5) ? ends[0]! : random.pick(ends));
  }

  /** A branch or pop that leads to a subroutine's last RET may be a RET itself, which drops the tokens left open. */
  returnEarly(): void {
    for (const routine of this.routines.slice(1)) {
      for (const line of routine) {
        if (!leadsTo(line, routine.at(-1)!) || !this.random.chance(0.6)) continue;
        Object.assign(line, ret(line.stack, line.guard), { target: undefined, takes: undefined });
      }
    }
  }

  private extract(routine: Routine, start: number, end: number): Routine {
    const body = routine.slice(start, end);
    const last = ret(routine[end]!.stack);
    retarget(body, routine[end]!, last);
    this.replaceByCall(routine, start, end, body[0]!);
    this.routines.push([...body, last]);
    return body;
  }

  private replaceByCall(routine: Routine, start: number, end: number, callee: Line): void {
    const first = routine[start]!;
    const call: Line = { word: CAL, mnemonic: "CAL", stack: first.stack };
    routine.splice(start, end - start, call);
    retarget(routine, first, call);
    // Where the routine began with this line, its callers now enter at the call.
    if (start === 0) retarget(this.routines.flat(), first, call);
    call.target = callee;
  }
}

/** `code` is a compute shader by NAK. The subroutines follow it in a random order, so calls go both ways. */
export function outline(code: Uint8Array, seed: number): Uint8Array {
  const random = new Random(seed);
  const outliner = new Outliner(read(code), random);
  for (let count = 0; count < SHARED_SUBROUTINES; count++) outliner.shareRun();
  for (let count = 0; count < REGION_TRIES; count++) outliner.moveRegion();
  outliner.returnEarly();
  const [main, ...subroutines] = outliner.routines;
  const shuffled = subroutines.map((routine) => ({ routine, key: random.word() })).sort((a, b) => a.key - b.key);
  return write([...main!, ...shuffled.flatMap(({ routine }) => routine)]);
}
