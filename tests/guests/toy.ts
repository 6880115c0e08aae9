import * as z from "zod/mini";
import { optional } from "../../src/formats/fields.js";
import { type Guest, singleProgram } from "../../src/guests/guest.js";
import type { CommonState } from "../../src/guests/state.js";
import { Builder } from "../../src/ir/builder.js";
import { Func } from "../../src/ir/func.js";
import { guestStore } from "../../src/ir/guest.js";
import { annotation, Module } from "../../src/ir/module.js";
import { op } from "../../src/ir/ops/index.js";
import { U32, U64 } from "../../src/ir/types.js";
import { ExecutionMode, ExecutionModel } from "../../src/spirv-binary/enums.js";
import { hasSignature } from "../../src/support/bytes.js";

/** An instruction is an opcode and an operand, a byte each. There is one register, which starts as the thread's id. */
const MNEMONICS = ["add", "mul", "loop-below", "store"];

function decode(code: Uint8Array) {
  return Array.from({ length: code.length / 2 }, (_, i) => ({ name: MNEMONICS[code[2 * i]], n: code[2 * i + 1] }));
}

export const TOY: Guest<CommonState & { output?: number }> = {
  name: "toy",
  title: "Toy",
  stateFields: { output: optional(z.int(), "Where the threads store their words.") },
  containers: [({ bytes }) => (hasSignature(bytes, "TOY!") ? singleProgram("toy", bytes.subarray(4), {}) : undefined)],
  disassemble: (code) => decode(code).map(({ name, n }, i) => ({ offset: 2 * i, text: `${name} ${n}` })),
  resources: () => ({ alignsAccesses: true }),
  lift(code, { state }) {
    const b = new Builder(new Func("main"));
    const register = b.fn.addVariable(U32, "r");
    const id = b.emit(op.localId, U32, [], 0);
    const start = b.fn.addBlock();
    b.setVar(register, id);
    b.jump(start);
    b.block = start;
    for (const { name, n } of decode(code)) {
      const value = b.getVar(register);
      if (name === "loop-below") {
        const next = b.fn.addBlock();
        b.branch(b.op(op.ult, value, b.u32(n)), start, next);
        b.block = next;
      } else if (name === "store") {
        const offset = b.op(op.iadd, b.op(op.imul, id, b.u32(4)), b.u32(state.output ?? 0));
        const address = b.convert(op.uconvert, U64, offset);
        guestStore(b, { space: "global", predicate: b.bool(true), address: [address] }, { bytes: 4 }, [value]);
      } else b.setVar(register, b.op(name === "add" ? op.iadd : op.imul, value, b.u32(n)));
    }
    b.terminate(op.return);

    const module = new Module();
    const modes = [annotation(ExecutionMode.LocalSize, 4, 1, 1)];
    module.functions.push(b.fn);
    module.entryPoints.push({ name: "main", model: ExecutionModel.GLCompute, func: b.fn, modes, interface: [] });
    module.waveSize = 4;
    return { module, state: { ...state, stage: "compute" }, assumptions: [], instructions: code.length / 2 };
  },
};
