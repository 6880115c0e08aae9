/** What the GPU benchmark's kernels compile to, for a desktop GPU of 32 lanes. It runs nothing. */
import { Command } from "commander";
import { VULKAN_HOST } from "../../src/host/options.js";
import { compileStages } from "../../src/runtime/job/compile-stages.js";
import { Scope, SpvOp } from "../../src/spirv-binary/enums.js";
import { dispatchJob } from "../../tools/conformance/run/recompiled.js";
import { optimiseSpirv } from "../../tools/corpus/spirv-tools.js";
import { instructionsOf, opcodeOf } from "../../tools/corpus/spirv-words.js";
import { fullName, inputsOf, withInputs } from "./cases.js";
import { kernelCases } from "./kernel-cases.js";
import { saveKernel } from "./save.js";

/** These only name or move values. */
const FREE: readonly number[] = [
  ...[SpvOp.Function, SpvOp.FunctionEnd, SpvOp.Label, SpvOp.Variable, SpvOp.Phi, SpvOp.Undef, SpvOp.AccessChain],
  ...[SpvOp.SelectionMerge, SpvOp.LoopMerge, SpvOp.Branch, SpvOp.Bitcast, SpvOp.CopyObject, SpvOp.VectorShuffle],
  ...[SpvOp.CompositeConstruct, SpvOp.CompositeExtract, SpvOp.CompositeInsert],
];

/** Barriers of the workgroup and of a subgroup, and operations. One on vectors counts once for each component. */
function counted(module: Uint32Array): [barriers: string, operations: number] {
  const all = instructionsOf(module);
  const withOpcode = (opcode: number): Uint32Array[] => all.filter((each) => opcodeOf(each) === opcode);
  const lengths = new Map(withOpcode(SpvOp.TypeVector).map(([, id, , length]) => [id, length]));
  const constants = new Map(withOpcode(SpvOp.Constant).map(([, , id, value]) => [id, value]));
  const barriers = (scope: number): number =>
    withOpcode(SpvOp.ControlBarrier).filter((each) => constants.get(each[1]) === scope).length;
  const operations = all
    .slice(all.indexOf(withOpcode(SpvOp.Function)[0]!))
    .filter((each) => !FREE.includes(opcodeOf(each)))
    .reduce((sum, each) => sum + (opcodeOf(each) === SpvOp.Load ? 1 : (lengths.get(each[1]) ?? 1)), 0);
  return [`${barriers(Scope.Workgroup)}+${barriers(Scope.Subgroup)}`, operations];
}

const pattern = (text: string): RegExp => new RegExp(text);
const options = new Command("bench output")
  .option("--shaders <pattern>", 'only the kernels whose "SET NAME" matches', pattern, /^(game|shuffled) /)
  .option("--builds <pattern>", "only these of rdna2 wave64, rdna2 wave32 and maxwell", pattern, /./)
  .option("--save <folder>", "writes each build there, with its state, its source and a small job")
  .parse()
  .opts<{ shaders: RegExp; builds: RegExp; save?: string }>();

const line = (...cells: unknown[]): void => console.log(`| ${cells.join(" | ")} |`);
line("Kernel", "Build", "Mode", "Barriers: source", "output", "Operations: source", "output", "ratio", "Compile ms");
line("---", "---", "---", ...new Array(6).fill("--:"));
for (const kernel of kernelCases(options.shaders, true)) {
  if (options.save) saveKernel(options.save, kernel);
  const [barriers, operations] = counted(optimiseSpirv(kernel.originals[32]!));
  for (const [build, guest] of Object.entries(kernel.builds).filter(([name]) => options.builds.test(name))) {
    const job = dispatchJob(withInputs(guest, inputsOf(kernel.launch)));
    const start = process.cpuUsage();
    const { spirv, stats } = compileStages(job, VULKAN_HOST.profile, {}).stages[0]!.compiled;
    const milliseconds = Math.round(process.cpuUsage(start).user / 1000);
    const [ourBarriers, ours] = counted(spirv);
    const ratio = (ours / operations).toFixed(2);
    line(fullName(kernel), build, stats.waveMode, barriers, ourBarriers, operations, ours, ratio, milliseconds);
  }
}
