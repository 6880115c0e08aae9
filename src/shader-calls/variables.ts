/**
 * Finds a home for each local, so that afterwards only SSA values are live across calls.
 *
 * - One whose parts are all reached by constant indexes becomes an SSA value for each scalar in it.
 * - One that is indexed at run time and is live across a call does too if it is small, with selects for the indexes.
 *   A larger one lives in the frame all along, and is never copied.
 * - Any other stays as it is.
 */

import type { Builder } from "../ir/builder.js";
import type { Func } from "../ir/func.js";
import type { Block, Inst, Variable } from "../ir/inst.js";
import { opaqueOpcode } from "../ir/ops/core.js";
import { op } from "../ir/ops/index.js";
import { isChain, pathOf } from "../ir/pointers.js";
import { mapParts, memberType, partCount, pointeeOf, type Type, U32, VOID } from "../ir/types.js";
import { constructSsa } from "../opt/ssa.js";
import { SpvOp } from "../spirv-binary/enums.js";
import { overBudget } from "../support/budgets.js";
import { unsupported } from "../support/errors.js";
import { CallLiveness } from "./liveness.js";
import { isLoadOrStore } from "./pointers.js";
import { type Call, rewritePlainly, type Shader } from "./shader.js";
import * as words from "./words.js";

/** Up to this size a row of selects is cheaper than memory. */
const MAX_SELECTED_WORDS = 16;

/** Where the parts of a local are. */
interface Home {
  load(b: Builder, path: readonly Inst[], type: Type): Inst;
  store(b: Builder, path: readonly Inst[], value: Inst): void;
}

interface Usage {
  /** Every access is a load or store with constant indexes. */
  isFixed: boolean;
  /** The blocks that read it before they write all of it, those that write all of it, and those that write any. */
  readers: Set<Block>;
  definers: Set<Block>;
  writers: Set<Block>;
}

/** Also counts what spilling the live variables would take, apart from those that are `free`. */
export function promoteVariables(shader: Shader, free: readonly (Inst | undefined)[]): void {
  const { fn } = shader;
  const liveness = new CallLiveness(shader);
  const homes = new Map<Inst, Home>();
  for (const [local, usage] of surveyLocals(fn)) {
    const type = pointeeOf(local);
    const calls = callsAcross(usage, liveness);
    if (!words.isPlainData(type)) {
      if (calls.length > 0) throw cannotKeep(shader, calls[0]!, local);
      continue;
    }
    const size = words.wordCount(type);
    if (!free.includes(local)) shader.countSpill(size, calls);
    const isSelected = calls.length > 0 && size <= MAX_SELECTED_WORDS;
    if (usage.isFixed ? !overBudget("promotedWords", size) : isSelected) homes.set(local, scalarsHome(fn, type));
    else if (calls.length > 0) homes.set(local, frameHome(shader, type));
  }
  rewritePlainly(fn, (inst, b) => {
    if (inst.op === op.extract && inst.args[0]!.op === op.construct) {
      return words.partAt(b, inst.args[0]!, op.extract.of(inst), inst.type);
    }
    if (!isLoadOrStore(inst)) return undefined;
    const { root, indexes: path } = pathOf(inst.args[0]!);
    const home = homes.get(root);
    if (!home) return undefined;
    if (inst.op === op.load) return home.load(b, path, inst.type);
    home.store(b, path, inst.args[1]!);
    return null;
  });
  constructSsa(fn);
}

function surveyLocals(fn: Func): Map<Inst, Usage> {
  const usages = new Map<Inst, Usage>();
  fn.forEachInst((inst) => {
    if (inst.op === op.local) {
      usages.set(inst, { isFixed: true, readers: new Set(), definers: new Set(), writers: new Set() });
    }
    if (isChain(inst)) return;
    for (const { root, indexes: path } of inst.args.filter((arg) => arg.type.kind === "pointer").map(pathOf)) {
      const usage = usages.get(root);
      if (!usage) continue;
      const block = inst.block!;
      const overwrites = inst.op === op.store || opaqueOpcode(inst) === SpvOp.RayQueryInitializeKHR;
      usage.isFixed &&= isLoadOrStore(inst) && path.every((index) => index.op === op.constant);
      if (inst.op !== op.load) usage.writers.add(block);
      if (overwrites && path.length === 0) usage.definers.add(block);
      if (!overwrites && !usage.definers.has(block)) usage.readers.add(block);
    }
  });
  return usages;
}

function callsAcross({ readers, definers, writers }: Usage, liveness: CallLiveness): Call[] {
  const beforeRead = liveness.callsBefore(readers, (block) => definers.has(block));
  if (beforeRead.length === 0) return [];
  const afterWrite = liveness.callsAfter(writers, false);
  return beforeRead.filter((call) => afterWrite.has(call));
}

function cannotKeep(shader: Shader, call: Call, local: Inst): Error {
  const name = local.decorated?.name ? `the variable ${local.decorated.name}` : "a variable";
  return unsupported(`${name} is live across this call, but is a ray query or has no fixed size`, {
    ...shader.placeOf(call),
    advice: "Finish with it before the call.",
  });
}

/** One of the parts that a path may mean, and the tests of the indexes under which it does. */
interface Choice {
  key: number[];
  tests: Inst[];
}

function choicesOf(b: Builder, whole: Type, path: readonly Inst[]): Choice[] {
  let choices: Choice[] = [{ key: [], tests: [] }];
  let type = whole;
  for (const index of path) {
    const isKnown = index.op === op.constant;
    const parts = isKnown ? [Number(index.data)] : mapParts(type, (part) => part);
    choices = parts.flatMap((part) => {
      const test = isKnown ? [] : [b.op(op.ieq, words.indexWord(b, index), b.u32(part))];
      return choices.map(({ key, tests }) => ({ key: [...key, part], tests: [...tests, ...test] }));
    });
    type = memberType(type, parts[0]!)!;
  }
  return choices;
}

function scalarsHome(fn: Func, whole: Type): Home {
  const variables = new Map<string, Variable>();
  const variableAt = ({ key }: Choice, inner: number[], type: Type): Variable => {
    const name = [...key, ...inner].join();
    if (!variables.has(name)) variables.set(name, fn.addVariable(type, name));
    return variables.get(name)!;
  };
  const where = (b: Builder, { tests }: Choice, chosen: Inst, otherwise: Inst): Inst =>
    tests.reduce((value, test) => b.select(test, value, otherwise), chosen);
  return {
    load(b, path, type) {
      const [first, ...others] = choicesOf(b, whole, path);
      return words.assemble(b, type, (atom, inner) => {
        const partOf = (choice: Choice): Inst => b.getVar(variableAt(choice, inner, atom));
        return others.reduce((value, choice) => where(b, choice, partOf(choice), value), partOf(first!));
      });
    },
    store(b, path, value) {
      for (const choice of choicesOf(b, whole, path)) {
        words.forEachAtom(value.type, (atom, inner) => {
          const variable = variableAt(choice, inner, atom);
          b.setVar(variable, where(b, choice, words.partAt(b, value, inner, atom), b.getVar(variable)));
        });
      }
    },
  };
}

function frameHome(shader: Shader, whole: Type): Home {
  const start = shader.residentWords;
  const size = words.wordCount(whole);
  shader.residents.push({ offset: 4 * start, bit: 0, bits: 32 * size, type: "variable", stored: false });
  shader.residentWords += size;
  const wordOf = (b: Builder, path: readonly Inst[]): Inst => {
    let [type, word] = [whole, b.u32(start)];
    for (const index of path) {
      word = partStart(b, type, word, index);
      type = memberType(type, type.kind === "struct" ? Number(index.data) : 0)!;
    }
    return word;
  };
  return {
    load(b, path, type) {
      const first = wordOf(b, path);
      return words.fromWords(b, type, (index) => b.emit(op.readFrame, U32, [words.plus(b, first, index)]));
    },
    store(b, path, value) {
      const first = wordOf(b, path);
      for (const [index, word] of words.toWords(b, value).entries()) {
        b.emit(op.writeFrame, VOID, [words.plus(b, first, index), word]);
      }
    },
  };
}

/** An index past the end is clamped, so that it cannot reach the rest of the stack. */
function partStart(b: Builder, type: Type, start: Inst, index: Inst): Inst {
  if (type.kind === "struct") {
    const before = type.members.slice(0, Number(index.data));
    return words.plus(
      b,
      start,
      before.reduce((sum, member) => sum + words.wordCount(member.type), 0),
    );
  }
  const [last, stride] = [partCount(type) - 1, words.wordCount(memberType(type, 0)!)];
  if (index.op === op.constant) return words.plus(b, start, Math.min(Number(index.data), last) * stride);
  const clamped = b.op(op.umin, words.indexWord(b, index), b.u32(last));
  return b.op(op.iadd, start, b.op(op.imul, clamped, b.u32(stride)));
}
