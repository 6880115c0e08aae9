/** Makes a compute shader tell which of its loops turn, so that inputs can be shown to reach them. */
import { assembleSpirv, disassembleSpirv } from "./spirv-tools.js";

export const MARKS_BINDING = 31;

const DECORATIONS = `OpDecorate %marks DescriptorSet 0
OpDecorate %marks Binding ${MARKS_BINDING}
OpDecorate %Marks Block
OpMemberDecorate %Marks 0 Offset 0
OpDecorate %Words ArrayStride 4
`;

const DECLARATIONS = `%Words = OpTypeRuntimeArray %uint
%Marks = OpTypeStruct %Words
%toMarks = OpTypePointer StorageBuffer %Marks
%toMark = OpTypePointer StorageBuffer %uint
%marks = OpVariable %toMarks StorageBuffer
%turned = OpConstant %uint 1
`;

/** Each loop gets a word of the buffer at `MARKS_BINDING`, which its continue target sets. It needs SPIR-V 1.4. */
export function withLoopMarks(spirv: Uint32Array): { spirv: Uint32Array; loops: number } {
  let text = disassembleSpirv(spirv).replace(/^ +/gm, "");
  // An optimiser wraps early returns in a loop whose continue target nothing reaches.
  const isReached = (label: string): boolean => new RegExp(`^Op(Branch|Switch).* ${label}\\b`, "m").test(text);
  const targets = [...text.matchAll(/^OpLoopMerge \S+ (\S+)/gm)].map(([, label]) => label!).filter(isReached);
  if (targets.length === 0) return { spirv, loops: 0 };
  for (const [index, label] of targets.entries()) {
    const mark = `%mark${index} = OpAccessChain %toMark %marks %loop0 %loop${index}\nOpStore %mark${index} %turned\n`;
    text = text.replace(new RegExp(`^${label} = OpLabel\n(.* = OpPhi .*\n)*`, "m"), `$&${mark}`);
  }
  const indexes = targets.map((_, index) => `%loop${index} = OpConstant %uint ${index}\n`).join("");
  const marked = text
    .replace(/^OpEntryPoint.*/m, "$& %marks")
    .replace(/^(?=Op(Member)?Decorate )/m, DECORATIONS)
    .replace(/^(?=.* = OpFunction )/m, DECLARATIONS + indexes);
  return { spirv: assembleSpirv(marked), loops: targets.length };
}
