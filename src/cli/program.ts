/** The commands and their flags. Each command's code is loaded when it runs. */

import { Command, CommanderError, InvalidArgumentError, Option } from "commander";
import { VERSION } from "../api/version.js";
import { machineGuests } from "../guests/index.js";
import { STAGES, stageNamed } from "../guests/state.js";
import { HOST_NAMES } from "../host/options.js";
import { TARGET_NAMES } from "../targets/index.js";
import type { CompareFlags } from "./commands/compare.js";
import type { ProfileFlags } from "./commands/profile.js";
import type { ServeFlags } from "./commands/serve.js";
import { describeFailure, failureOf } from "./failure.js";
import { beQuiet, watchStreams } from "./terminal.js";

const BAD_USAGE = 2;
/** In seconds. The longest is what a timer can hold. */
const DEFAULT_TIME_LIMIT = 60;
const LONGEST_TIME_LIMIT = 2_000_000;
/** In MiB. */
const DEFAULT_CACHE_LIMIT = 1024;
const DEFAULT_TOLERANCE = 1e-4;

type Handler<Flags> = (input: string, flags: Flags) => void | Promise<void>;

/** Runs one command line, and returns its exit code. */
export async function runProgram(args: readonly string[]): Promise<number> {
  watchStreams();
  try {
    await defineProgram().parseAsync(args, { from: "user" });
    return Number(process.exitCode ?? 0);
  } catch (error) {
    if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : BAD_USAGE;
    const failure = failureOf(error);
    process.stderr.write(`wavelift: ${describeFailure(failure)}\n`);
    return failure.exitCode;
  }
}

function defineProgram(): Command {
  const program = new Command("wavelift")
    .description("Recompiles the shaders of console GPUs, and unstructured SPIR-V, to structured SPIR-V, WGSL or GLSL.")
    .version(VERSION)
    .option("-q, --quiet", "print failures alone")
    .on("option:quiet", beQuiet)
    .configureHelp({ showGlobalOptions: true })
    .exitOverride()
    .showHelpAfterError("(add --help for the flags)");
  for (const define of [defineCompile, defineReaders, defineJobs, defineProfile, defineLowerCalls, defineServe])
    define(program);
  return examples(program, [
    "compile shader.bin -o shader.spv",
    "compile dumps -o out --html report.html",
    "run job.json",
  ]).addHelpText(
    "after",
    "\nExit codes: 0 done, 1 bad input, 2 bad usage, 3 unsupported, 4 past a limit, 70 a bug of ours.",
  );
}

function defineCompile(program: Command): void {
  const command = program
    .command("compile")
    .description("recompile one shader, the stages of a pipeline file, or every shader under a folder")
    .argument("<input>", "a file, a folder, or - for standard input")
    .requiredOption("-o, --output <path>", "a file, a folder, or - for standard output");
  inputFlags(command);
  compilerFlags(command)
    .addOption(
      choice(
        "--target <language>",
        "what to emit (default: by the ending of the output, or else SPIR-V)",
        TARGET_NAMES,
      ),
    )
    .option("--debug-info", "tie the SPIR-V to the guest listing, for RenderDoc")
    .addOption(replaceFlag());
  glslFlags(command);
  reportingFlags(command);
  command
    .optionsGroup("For a folder:")
    .option("--report <file>", "write a report as JSON")
    .option("--html <file>", "write the report as one HTML page")
    .option("--compare <report>", "add the difference from an earlier JSON report")
    .option("--with-reflection", "write each shader's reflection beside it")
    .option("--cache <folder>", "where to keep the cache (default: .wavelift-cache in the output)")
    .option("--no-cache", "compile everything afresh")
    .addOption(cacheLimitFlag())
    .addOption(jobsFlag())
    .addOption(timeLimitFlag("for one file, or one shader of an archive"))
    .action(lazily(async () => (await import("./commands/compile.js")).compileCommand));
  examples(command, [
    "compile kernels.hsaco --entry blur -o blur.spv --reflect blur.json",
    "compile dump.bin --stage fragment -o dump.spv",
    "compile pipeline.json -o out",
    "compile dumps -o out --report new.json --html report.html --compare old.json",
  ]);
}

function defineReaders(program: Command): void {
  const reader = (name: string, description: string): Command =>
    program.command(name).description(description).argument("<input>", "a file, or - for standard input");

  const disasm = reader("disasm", "print the guest listing, one instruction a line")
    .option("-o, --output <file>", "a file, or - for standard output", "-")
    .action(lazily(async () => (await import("./commands/disasm.js")).disasmCommand));
  examples(inputFlags(disasm), ["disasm dump.bin", "disasm kernels.hsaco --entry blur"]);

  const decompile = reader("decompile", "print the shader as Vulkan GLSL")
    .option("-o, --output <file>", "a file, or - for standard output", "-")
    .option("--offsets", "end each line with the offsets of the instructions that it stands for")
    .action(lazily(async () => (await import("./commands/decompile.js")).decompileCommand));
  examples(glslFlags(compilerFlags(inputFlags(decompile))), [
    "decompile dump.bin --offsets",
    "decompile Water.bfsha --entry water/fragment-3 --names names.json -o water.glsl",
  ]);

  const reduce = reader("reduce", "shrink bare guest code while it still fails in the same way")
    .requiredOption("-o, --output <file>", "a file, or - for standard output")
    .option("--test <program>", "keep a candidate, given as its argument, if this exits with 0")
    .action(lazily(async () => (await import("./commands/reduce.js")).reduceCommand));
  examples(compilerFlags(inputFlags(reduce)), [
    "reduce dump.bin -o small.bin",
    "reduce dump.bin --test ./wrong.sh -o small.bin",
  ]);

  const inspect = reader("inspect", "say what a file is, list its entries, and say what was assumed")
    .option("--json", "print JSON")
    .action(lazily(async () => (await import("./commands/inspect.js")).inspectCommand));
  examples(inputFlags(inspect), ["inspect kernels.hsaco", "inspect dump.bin --json"]);
}

function defineJobs(program: Command): void {
  const onDevice = (name: string, description: string): Command =>
    program
      .command(name)
      .description(description)
      .addOption(
        choice("--on <device>", "where to run (default: Vulkan where there is a driver)", ["vulkan", "interpreter"]),
      )
      .option("--device <name>", "part of the Vulkan device's name")
      .option("--lanes <count>", "the interpreter's subgroup size (default: 64)", powerOfTwo)
      .addOption(timeLimitFlag("for one run of the shaders"));
  const job = (name: string, description: string): Command =>
    onDevice(name, description).argument("<job>", "a job file");

  const run = job("run", "recompile a job's shaders, execute them and save the results")
    .option("--validate", "enable only what the shaders need, and fail on any message of Khronos's validation layer")
    .addOption(replaceFlag())
    .action(lazily(async () => (await import("./commands/run.js")).runCommand));
  examples(reportingFlags(compilerFlags(inputFlags(run))), [
    "run job.json",
    "run job.json --on interpreter --lanes 32",
  ]);

  const bench = job("bench", "time a job under each structurizer, with the outputs checked equal")
    .option("--runs <count>", "timed runs of each form", wholeNumber(10_000), 11)
    .option("--json", "print JSON")
    .action(lazily(async () => (await import("./commands/bench.js")).benchCommand));
  examples(inputFlags(bench), ["bench job.json --runs 31"]);

  const compare = onDevice("compare", "run a shader and an edit of it on the same inputs; exit with 1 if they differ")
    .argument("<original>", "any file that compile takes")
    .argument("<edited>", "SPIR-V")
    .option("--job <file>", "a job that has the original, for its real inputs (default: seeded ones)")
    .option("--picture <file>", "write the original, the edit and their difference as one PNG")
    .option("--seed <number>", "for the made-up inputs", wholeNumber(2 ** 31), 1)
    .option("--tolerance <share>", "of a float's size; 0 asks for the same bits", share, DEFAULT_TOLERANCE)
    .action(async (original: string, edited: string, flags: CompareFlags) => {
      (await import("./commands/compare.js")).compareCommand(original, edited, flags);
    });
  examples(compilerFlags(inputFlags(compare)), [
    "compare dump.bin edited.spv --picture difference.png",
    "compare dump.bin edited.spv --job job.json",
  ]);
}

function share(text: string): number {
  if (text.trim() !== "" && Number(text) >= 0 && Number(text) < 1) return Number(text);
  throw new InvalidArgumentError("It must be a number from 0 to below 1, such as 0.001.");
}

function defineProfile(program: Command): void {
  const command = program
    .command("profile")
    .description("print the host file of a Vulkan device, for --host")
    .option("-o, --output <file>", "a file, or - for standard output", "-")
    .option("--device <name>", "part of the Vulkan device's name")
    .action(async (flags: ProfileFlags) => {
      (await import("./commands/profile.js")).profileCommand(flags);
    });
  examples(command, ["profile -o host.json"]);
}

function defineLowerCalls(program: Command): void {
  const linkedOnly = (option: Option): Option => option.conflicts("split");
  const command = program
    .command("lower-calls")
    .description("turn a ray-tracing pipeline into one compute shader, or into pieces for your own scheduler")
    .argument("<raygen>", "the ray-generation shader, as SPIR-V")
    .option("--callable <file>", "the next entry of the callable table; repeatable", collect)
    .option("--miss <file>", "the next entry of the miss table; repeatable", collect)
    .option("--hit <chit[,ahit[,int]]>", "the next hit group, of which any part may be empty; repeatable", collect)
    .option("--entry <name>", "one entry point of the ray-generation shader")
    .addOption(linkedOnly(new Option("-o, --output <file>", "the compute shader, or - for standard output")))
    .option("--split <folder>", "write the pieces and layout.json instead")
    .option("--layout <file>", "write the bindings and frame layouts as JSON")
    .option("--workgroup-size <x,y,z>", "default: 8,8,1, or 64,1,1 for pieces", size3)
    .addOption(
      linkedOnly(new Option("--launch-size <x,y,z>", "default: read from the tables' buffer").argParser(size3)),
    )
    .addOption(
      linkedOnly(
        new Option("--max-depth <calls>", "default: 32 where there is recursion").argParser(wholeNumber(65_536)),
      ),
    )
    .addOption(linkedOnly(new Option("--status", "report invocations that were ended early in a buffer")))
    .option("--tables", "look shaders up in tables that the host binds")
    .option("--set <number>", "the descriptor set of the added buffers (default: the first unused)", setNumber)
    .option("--host <file>", "refuse what this host's profile lacks")
    .action(lazily(async () => (await import("./commands/lower-calls.js")).lowerCallsCommand));
  examples(command, [
    "lower-calls main.spv --callable a.spv --callable b.spv --launch-size 640,480,1 -o out.spv",
    "lower-calls camera.spv --miss sky.spv --hit surface.spv,alpha.spv --hit surface.spv,,sphere.spv -o out.spv",
    "lower-calls main.spv --callable a.spv --split pieces",
  ]);
}

function size3(text: string): number[] {
  const sizes = text.split(",").map(wholeNumber(2 ** 31));
  if (sizes.length === 3) return sizes;
  throw new InvalidArgumentError("It must be three numbers, as in 8,8,1.");
}

function setNumber(text: string): number {
  if (/^\d{1,3}$/.test(text)) return Number(text);
  throw new InvalidArgumentError("It must be a whole number below 1000.");
}

function defineServe(program: Command): void {
  program
    .command("serve")
    .description("compile requests from standard input until it ends; the protocol is in docs/serve.md")
    .addOption(jobsFlag())
    .addOption(timeLimitFlag("for one request"))
    .option("--cache <folder>", "where to keep the shaders of the host's kit")
    .addOption(cacheLimitFlag())
    .addOption(replaceFlag())
    .action(async (flags: ServeFlags) => (await import("./commands/serve.js")).serveCommand(flags));
}

function inputFlags(command: Command): Command {
  return command
    .optionsGroup("What the shader is:")
    .addOption(
      choice(
        "--isa <guest>",
        "the guest of raw code",
        machineGuests().map(({ name }) => name),
      ),
    )
    .addOption(choice("--stage <stage>", "the stage of raw code", STAGES, stageNamed))
    .option("--state <file>", "machine state (default: INPUT.state.json, if there is one)")
    .option("--entry <name>", "which shader of the file: its name, or a pattern such as '*fragment*,fog=1'")
    .option("--allow <folder>", "let states and jobs reach into this folder too; repeatable", collect);
}

function compilerFlags(command: Command): Command {
  return command
    .optionsGroup("How to compile:")
    .addOption(
      choice("--structurizer <name>", "how control flow is rebuilt", ["auto", "goto", "dispatch"]).env(
        "WAVELIFT_STRUCTURIZER",
      ),
    )
    .option("--keep-masks", "skip the lanes pass, so that EXEC stays a mask")
    .addOption(choice("--wave-mode <mode>", "force a wave mode", ["lane", "subgroup", "emulated"]))
    .option("--approximate-waves", "accept graphics shaders that need lanes which the host may lack")
    .option("--ignore-lock-step", "add no barrier between the memory accesses of a wave's lanes")
    .option("--inline", "inline the calls of SPIR-V input")
    .addOption(choice("--profile <name>", "a host by name (default: desktop, or webgpu for WGSL)", HOST_NAMES))
    .option("--host <file>", "the host's profile and settings as JSON, which override those of --profile");
}

function glslFlags(command: Command): Command {
  return command
    .optionsGroup("For GLSL:")
    .option("--exact", "keep every rounding, at some cost in how it reads")
    .option("--names <file>", "what to call things, as JSON");
}

function reportingFlags(command: Command): Command {
  return command
    .optionsGroup("Beside the code:")
    .option("--reflect <file>", "write the reflection as JSON")
    .option("--stats <file>", "write statistics as JSON")
    .option("--print-after <pass>", 'print the IR after a pass, or "all"; repeatable', collect)
    .option("--verify-each", "check the IR after each pass")
    .option("--time-passes", "print each pass's time");
}

function replaceFlag(): Option {
  return new Option("--replace <folder>", "edited shaders, as HASH.spv, to use in place of their originals");
}

function jobsFlag(): Option {
  return new Option("--jobs <count>", "worker threads (default: one for each core)").argParser(wholeNumber(256));
}

function cacheLimitFlag(): Option {
  return new Option("--cache-limit <MiB>", "the size of the cache, past which what has gone unused the longest goes")
    .default(DEFAULT_CACHE_LIMIT)
    .argParser(wholeNumber(2 ** 30));
}

function timeLimitFlag(subject: string): Option {
  return new Option("--time-limit <seconds>", `the time allowed ${subject}`)
    .default(DEFAULT_TIME_LIMIT)
    .argParser((text) => {
      if (Number(text) > 0) return Math.min(Number(text), LONGEST_TIME_LIMIT);
      throw new InvalidArgumentError("It must be a positive number.");
    });
}

/** `spell` turns what people type into one of the values. */
function choice(
  flag: string,
  description: string,
  values: readonly string[],
  spell = (text: string): string | undefined => text.toLowerCase(),
): Option {
  const option = new Option(flag, description).choices(values);
  const check = option.parseArg!;
  return option.argParser((text) => check(values.find((value) => value === spell(text)) ?? text, ""));
}

function collect(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

function wholeNumber(most: number): (text: string) => number {
  return (text) => {
    if (/^[1-9]\d*$/.test(text) && Number(text) <= most) return Number(text);
    throw new InvalidArgumentError(`It must be a whole number from 1 to ${most}.`);
  };
}

function powerOfTwo(text: string): number {
  if (/^(1|2|4|8|16|32|64)$/.test(text)) return Number(text);
  throw new InvalidArgumentError("It must be a power of two, up to 64.");
}

function examples(command: Command, lines: readonly string[]): Command {
  return command.addHelpText("after", `\nExamples:\n${lines.map((line) => `  wavelift ${line}`).join("\n")}`);
}

function lazily<Flags>(load: () => Promise<Handler<Flags>>): (input: string, flags: Flags) => Promise<void> {
  return async (input, flags) => (await load())(input, flags);
}
