/** libclc's SPIR-V, which LLVM made and which has no merges: it must come through whole, valid and structured. */

import { compile } from "../../../src/api/compile.js";
import { BuiltIn, Capability, Decoration, SpvOp } from "../../../src/spirv-binary/enums.js";
import { opcodeName } from "../../../src/spirv-binary/grammar.js";
import { wordsOf } from "../../corpus/bytes.js";
import { packagePath, readBytes } from "../../corpus/cache.js";
import { spirvFault } from "../../corpus/spirv-tools.js";
import { instructionsOf, opcodeCounts, opcodeOf, withInstructions } from "../../corpus/spirv-words.js";
import { check, Mismatch, type Result, type Suite } from "../harness/suite.js";
import { requireValid } from "../run/compare.js";

const ENVIRONMENT = "spv1.1";

/** What structuring adds or removes, and declarations that are merged with their equals or dropped when unused. */
const MAY_CHANGE: ReadonlySet<number> = new Set([
  ...[SpvOp.Label, SpvOp.Branch, SpvOp.BranchConditional, SpvOp.SelectionMerge, SpvOp.LoopMerge, SpvOp.Phi],
  ...[SpvOp.Return, SpvOp.ReturnValue, SpvOp.Unreachable, SpvOp.Undef, SpvOp.DecorationGroup, SpvOp.GroupDecorate],
  ...[SpvOp.Constant, SpvOp.ConstantComposite, SpvOp.ConstantNull, SpvOp.ConstantTrue, SpvOp.ConstantFalse],
]);

function requireWhole(input: Uint32Array, output: Uint32Array): void {
  const after = opcodeCounts(output);
  for (const [opcode, count] of opcodeCounts(input)) {
    const found = after.get(opcode) ?? 0;
    if (found < count && !MAY_CHANGE.has(opcode))
      throw new Mismatch("instructions are lost", `${found} of ${count} ${opcodeName(opcode)}`);
  }
}

/**
 * spirv-val checks the rules of structure only under the Shader capability. That also wants Float16 for any half, and
 * WorkgroupSize on a constant, where a kernel has it on a variable.
 */
function asShader(module: Uint32Array): Uint32Array {
  const isSize = (each: Uint32Array): boolean =>
    opcodeOf(each) === SpvOp.Decorate && each[2] === Decoration.BuiltIn && each[3] === BuiltIn.WorkgroupSize;
  const added = [Capability.Shader, Capability.Float16].map((each) =>
    Uint32Array.of((2 << 16) | SpvOp.Capability, each),
  );
  return withInstructions(module, [...added, ...instructionsOf(module).filter((each) => !isSize(each))]);
}

function run(name: string): Result[] {
  const bytes = readBytes(packagePath("libclc-15", "usr/lib/clc", name));
  const { spirv } = compile(bytes);
  return [
    check(name, "whole", () => requireWhole(wordsOf(bytes), spirv)),
    check(name, "valid", () => requireValid(spirv, ENVIRONMENT)),
    check(name, "obeys the Shader rules of structure, which the input breaks", () => {
      const before = spirvFault(asShader(wordsOf(bytes)), ENVIRONMENT);
      if (!/structured|merge|back-edge/i.test(before ?? "")) throw new Mismatch("the check is blind", `${before}`);
      requireValid(asShader(spirv), ENVIRONMENT);
    }),
  ];
}

export const LIBCLC: Suite = { cases: () => ["spirv-mesa3d-.spv", "spirv64-mesa3d-.spv"], run };
