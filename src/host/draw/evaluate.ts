/** Runs a draw program. `run` in include/wavelift/resolver.hpp is the same loop. */
import { ADDRESS_SPACE } from "../../guests/state.js";
import { f32ToBits } from "../../ir/bits.js";
import { getOrMake } from "../../support/maps.js";
import { ALL_MEMORY } from "../extents.js";
import { type DrawInputs, firstWord, guestAddress, hostHalf } from "../origins.js";
import { HOST_VALUES, Op, ROW_WORDS, type Routine, type Subject } from "./program.js";

const MISSING = -1;

/** The registers that each callee runs in. Its own must stay as they are, since they are encoded for native hosts. */
const workspaces = new Map<Routine, Float64Array>();

export interface Evaluated {
  output: Uint32Array;
  stale: string[];
  misfits: string[];
  /** The run stopped early, and the output is not to be read. */
  isOtherCode: boolean;
}

/** Throws what a fault's note says. */
export function evaluate(routine: Routine, inputs: DrawInputs, words: readonly number[] = [], subject?: Subject) {
  const result: Evaluated = {
    output: new Uint32Array(routine.outputWords),
    stale: [],
    misfits: [],
    isOtherCode: false,
  };
  // A copy, since the host's callbacks may resolve another draw.
  const registers = routine.registers.slice();
  registers.set(words.map(given));
  run(routine, registers, inputs, result, 0, subject!);
  return result;
}

function run(routine: Routine, r: Float64Array, inputs: DrawInputs, result: Evaluated, base: number, subject: Subject) {
  const { rows, lists, notes, callees } = routine;
  const { output } = result;
  for (let at = 0; at < rows.length; at += ROW_WORDS) {
    const op: Op = rows[at]!;
    const d = rows[at + 2]!;
    const a = r[rows[at + 3]!]!;
    const b = r[rows[at + 4]!]!;
    const c = r[rows[at + 5]!]!;
    let fails = false;
    switch (op) {
      case Op.select:
        r[d] = c < 0 ? MISSING : c ? a : b;
        break;
      case Op.orElse:
        r[d] = a < 0 ? b : a;
        break;
      case Op.lookUp:
        r[d] = a < 0 ? MISSING : r[b + Math.min(a, c)]!;
        break;
      case Op.userData:
        for (let i = 0; i < c; i++) r[d + i] = given(inputs.userData?.[a + i]);
        break;
      case Op.load:
      case Op.loadAll: {
        const whole = a < 0 ? undefined : inputs.readMemory?.(a, 4 * c);
        const piecemeal = !whole && op === Op.load && a >= 0 && c > 1;
        for (let i = 0; i < c; i++) {
          const word = piecemeal
            ? firstWord(inputs.readMemory?.((a + 4 * i) % ADDRESS_SPACE, 4))
            : firstWord(whole, 4 * i);
          r[d + i] = word ?? MISSING;
        }
        break;
      }
      case Op.resident: {
        const words = inputs.resident?.[b ? "samplers" : "images"]?.[a];
        for (let i = 0; i < c; i++) r[d + i] = words?.length ? (words[i] ?? 0) >>> 0 : MISSING;
        break;
      }
      case Op.residentCount:
        r[d] = inputs.resident?.[b ? "samplers" : "images"]?.length ?? MISSING;
        break;
      case Op.bank:
        r[d] = firstWord(inputs.readConstantBank?.(b, a, 4)) ?? MISSING;
        break;
      case Op.host:
        r[d] = given(hostHalf(inputs, HOST_VALUES[a]!, b));
        break;
      case Op.get:
        r[d] = output[base + a]!;
        break;
      case Op.put:
      case Op.need:
        for (let i = 0; i < b; i++) {
          const word = r[lists[a + i]!]!;
          fails ||= word < 0;
          if (op === Op.put) output[base + c + i] = Math.max(word, 0);
        }
        break;
      case Op.putWide:
        output[base + c] = a;
        output[base + c + 1] = Math.floor(a / 2 ** 32);
        break;
      case Op.call: {
        const callee = callees[r[d]!]!;
        const note = notes[rows[at + 1]! - 1]!;
        const own = getOrMake(workspaces, callee, () => callee.registers.slice());
        for (let i = 0; i < b; i++) own[i] = r[lists[a + i]!]!;
        run(callee, own, inputs, result, c, note.kind === "subject" ? note.subject : subject);
        break;
      }
      case Op.jumpUnless:
        if (a <= 0) at = (b - 1) * ROW_WORDS;
        break;
      case Op.expect:
        fails = a < 0 || (a & b) >>> 0 !== c;
        break;
      case Op.apart:
        fails = Math.max(a, c) < Math.min(b, r[d]!);
        break;
      case Op.allocation: {
        const { address, size } = (a >= 0 && inputs.allocationAt?.(a)) || ALL_MEMORY;
        r[d] = a < 0 ? MISSING : address;
        r[d + 1] = a < 0 ? MISSING : address + size;
        break;
      }
      default:
        r[d] = a < 0 || b < 0 ? MISSING : compute(op, a, b, c);
    }
    const note = fails && notes[rows[at + 1]! - 1];
    if (!note || note.kind === "subject") continue;
    const said = note.explain(({ register }) => (r[register]! < 0 ? undefined : r[register]), subject);
    if (typeof said !== "string") throw said;
    (note.kind === "misfit" ? result.misfits : result.stale).push(said);
    result.isOtherCode = note.kind === "other-code";
    if (result.isOtherCode) return;
  }
}

function given(word: number | undefined): number {
  return word === undefined ? MISSING : word >>> 0;
}

function compute(op: Op, a: number, b: number, c: number): number {
  switch (op) {
    case Op.add:
      return (a + b) >>> 0;
    case Op.sub:
      return (a - b) >>> 0;
    case Op.mul:
      return Math.imul(a, b) >>> 0;
    case Op.and:
      return (a & b) >>> 0;
    case Op.or:
      return (a | b) >>> 0;
    case Op.xor:
      return (a ^ b) >>> 0;
    case Op.shl:
      return (a << b) >>> 0;
    case Op.shr:
      return a >>> b;
    case Op.sar:
      return (a >> b) >>> 0;
    case Op.min:
      return Math.min(a, b);
    case Op.max:
      return Math.max(a, b);
    case Op.less:
      return Number(a < b);
    case Op.equal:
      return Number(a === b);
    case Op.plus:
      return a + b;
    case Op.times:
      return a * b;
    case Op.roundDown:
      return a - (a % b);
    case Op.field:
      return ((a >>> b) & c) >>> 0;
    case Op.address:
      return guestAddress(a, b, c);
    default:
      return f32ToBits((a | 0) / b);
  }
}
