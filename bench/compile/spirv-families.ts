/** The like for SPIR-V input, whose flow has no merges. Lines marked `global` go before `main`, and `function` after. */
import { bytesOf } from "../../tools/corpus/bytes.js";
import { assembleSpirv } from "../../tools/corpus/spirv-tools.js";
import { type Family, type Guest, nested, steps } from "./families.js";

const BUMP = "%a# = OpLoad %uint %sum;%b# = OpIAdd %uint %a# %a#;OpStore %sum %b#";
const TEST = `${BUMP};%c# = OpULessThan %bool %b# %one`;
const work: Family = steps("OpStore %sum %one");

const families: Guest["families"] = {
  "straight code": steps(BUMP),
  "many blocks": steps(
    `${TEST};OpBranchConditional %c# %then# %on#;%then# = OpLabel;OpStore %sum %one;OpBranch %on#;%on# = OpLabel`,
  ),
  "branches to one end": (count) => [
    ...steps(`${TEST};OpBranchConditional %c# %end %on#;%on# = OpLabel`)(count),
    "OpBranch %end",
    "%end = OpLabel",
  ],
  loops: steps(`OpBranch %top#;%top# = OpLabel;${TEST};OpBranchConditional %c# %top# %on#;%on# = OpLabel`),
  "nested loops": nested(
    "OpBranch %top#;%top# = OpLabel",
    `${TEST};OpBranchConditional %c# %top# %on#;%on# = OpLabel`,
    work,
  ),
  "cases of a switch": (count) => {
    const cases = Array.from({ length: count / 10 }, (_, index) => `${index} %case${index}`);
    const bodies = steps(`%case# = OpLabel;${BUMP};${"OpStore %sum %b#;".repeat(5)}OpBranch %end`)(count);
    return ["%which = OpLoad %uint %sum", `OpSwitch %which %end ${cases.join(" ")}`, ...bodies, "%end = OpLabel"];
  },
  constants: steps("global %k# = OpConstant %uint #;OpStore %sum %k#"),
  variables: steps("global %v# = OpVariable %pointer Private;%a# = OpLoad %uint %v#;OpStore %sum %a#"),
  types: steps(
    "global %k# = OpConstant %uint 1#;global %t# = OpTypeArray %uint %k#;global %s# = OpTypeStruct %t#;global %p# = OpTypePointer Private %s#",
  ),
  functions: steps(
    `%r# = OpFunctionCall %void %f#;function %f# = OpFunction %void None %fn;function %l# = OpLabel;${BUMP.replace(/^|;/g, "$&function ")};` +
      "function OpReturn;function OpFunctionEnd",
  ),
};

function build(lines: string[]): Uint8Array {
  const marked = (mark: string): string =>
    lines.flatMap((line) => (line.startsWith(mark) ? line.slice(mark.length) : [])).join("\n");
  const text = `OpCapability Shader\nOpMemoryModel Logical GLSL450\nOpEntryPoint GLCompute %main "main"
    OpExecutionMode %main LocalSize 1 1 1\n%void = OpTypeVoid\n%fn = OpTypeFunction %void\n%bool = OpTypeBool
    %uint = OpTypeInt 32 0\n%one = OpConstant %uint 1\n%pointer = OpTypePointer Private %uint
    %sum = OpVariable %pointer Private\n${marked("global")}\n%main = OpFunction %void None %fn\n%start = OpLabel
    ${lines.filter((line) => !/^(global|function)/.test(line)).join("\n")}\nOpReturn\nOpFunctionEnd\n${marked("function")}`;
  return bytesOf(assembleSpirv(text, "vulkan1.0"));
}

export const SPIRV: Guest = { families, build };
