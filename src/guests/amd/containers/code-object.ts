/** AMDGPU code objects: HSA kernels (versions 3 to 6), PAL pipelines, and bare assembler output. */

import { ASSUMED, assumption } from "../../../host/assumptions.js";
import { ByteReader, hex } from "../../../support/bytes.js";
import { badInput, unsupported } from "../../../support/errors.js";
import type { ContainedEntry, Container, InputFile } from "../../guest.js";
import type { KernelArgument } from "../../state.js";
import type { Generation } from "../generation.js";
import type { AmdState, KernelRegisterKind, KernelRegisters } from "../state.js";
import { type KernelMetadata, type PipelineMetadata, readMetadata } from "./code-object-metadata.js";
import { type ElfFile, type ElfSymbol, SectionFlag } from "./elf.js";
import { ElfImage } from "./elf-image.js";
import { palStageState } from "./pal.js";
import { type HardwareStage, RSRC1 } from "./registers.js";

/** Where an image is loaded unless the state says otherwise. */
export const DEFAULT_CODE_ADDRESS = 0x7000_0000_0000;
/** The shared memory that nearly every Vulkan device offers. */
const ASSUMED_SHARED_BYTES = 32 << 10;

/** Bit n of a descriptor's properties enables row n. */
const USER_REGISTERS: readonly (readonly [KernelRegisterKind, count: number])[] = [
  ["privateSegmentBuffer", 4],
  ["dispatchPointer", 2],
  ["queuePointer", 2],
  ["kernargPointer", 2],
  ["dispatchId", 2],
  ["flatScratchInit", 2],
  ["privateSegmentSize", 1],
];
const WAVE32 = 1 << 10;
const DYNAMIC_STACK = 1 << 11;

export function readCodeObject(
  elf: ElfFile,
  generation: Generation,
  { state, entry: wanted }: InputFile,
): Container<AmdState> {
  const { codeAddress = DEFAULT_CODE_ADDRESS } = state;
  const target = targetOf(elf, generation);
  const image = new ElfImage(elf, codeAddress);
  const symbols = image.symbols();
  const { "amdhsa.kernels": kernels, "amdpal.pipelines": pipelines } = readMetadata(elf, wanted);
  const described = [
    ...(kernels ?? []).map((kernel) => kernelEntry(image, symbols, kernel)),
    ...(pipelines ?? []).flatMap((pipeline) => pipelineEntries(image, symbols, pipeline)),
  ];
  const entries = kernels || described.length > 0 ? described : bareEntries(elf, image, symbols);
  if (entries.length === 0) throw badInput("the code object holds no kernel", { advice: "Check how it was built." });
  for (const entry of entries) {
    if (entry.offset < 0 || entry.offset >= image.bytes.length || entry.offset % 4 !== 0) {
      throw badInput(`"${entry.name}" starts at no instruction of the code object`, { advice: "Build it again." });
    }
    Object.assign(entry.state, { target, codeAddress });
  }
  return { format: "code-object", code: image.bytes, entries };
}

export function isBuiltFor(elf: ElfFile, { machines }: Generation): boolean {
  return Object.values(machines).some((numbers) => numbers.includes(elf.flags & 0xff));
}

function targetOf(elf: ElfFile, generation: Generation): AmdState["target"] {
  const machine = elf.flags & 0xff;
  if (isBuiltFor(elf, generation))
    return (["gfx1030", "gfx1013"] as const).find((chip) => generation.machines[chip]?.includes(machine));
  throw unsupported(`the code object is for another AMD GPU than RDNA2 or gfx7 (EF_AMDGPU_MACH ${hex(machine)})`, {
    offset: 48,
    advice: "Build it with -mcpu=gfx1030 or -mcpu=gfx700.",
  });
}

function offsetOfSymbol(image: ElfImage, symbols: readonly ElfSymbol[], name: string): number {
  const symbol = symbols.find((candidate) => candidate.name === name);
  if (!symbol) throw badInput(`the code object's metadata names "${name}", which its symbol table lacks`);
  return image.offsetOf(symbol);
}

function kernelEntry(
  image: ElfImage,
  symbols: readonly ElfSymbol[],
  metadata: KernelMetadata,
): ContainedEntry<AmdState> {
  const at = offsetOfSymbol(image, symbols, metadata[".symbol"]);
  const descriptor = new ByteReader(new ByteReader(image.bytes, "the code object").slice(at, 64), "the descriptor");
  const properties = descriptor.u16(56);
  const fixedSharedBytes = descriptor.u32(0);
  const parameters = kernelArguments(metadata);
  const state: AmdState = {
    stage: "compute",
    waveSize: properties & WAVE32 ? 32 : 64,
    workgroupSize: metadata[".reqd_workgroup_size"],
    rsrc1: descriptor.u32(48),
    rsrc2: descriptor.u32(52),
    rsrc3: descriptor.u32(44),
    scratchBytes: descriptor.u32(4),
    sharedBytes: fixedSharedBytes,
    kernel: {
      registers: userRegisters(properties),
      kernargBytes: metadata[".kernarg_segment_size"],
      arguments: parameters,
      fixedSharedBytes,
      maxWorkgroupSize: metadata[".max_flat_workgroup_size"],
      usesDynamicStack: (properties & DYNAMIC_STACK) !== 0,
      mutableRanges: image.mutableRanges(),
    },
  };
  const entry: ContainedEntry<AmdState> = { name: metadata[".name"], offset: at + descriptor.i64(16), state };
  entry.arguments = parameters.filter(({ kind }) => !kind.startsWith("hidden_"));
  if (parameters.some(({ kind }) => kind === "dynamic_shared_pointer")) {
    state.sharedBytes = Math.max(fixedSharedBytes, ASSUMED_SHARED_BYTES);
    entry.assumptions = [assumption(ASSUMED.sharedBytes, state.sharedBytes, "an argument sizes its local memory")];
  }
  return entry;
}

function kernelArguments(metadata: KernelMetadata): KernelArgument[] {
  return (metadata[".args"] ?? []).map((argument) => {
    if (argument[".offset"] + argument[".size"] > metadata[".kernarg_segment_size"]) {
      throw badInput(`an argument of "${metadata[".name"]}" lies outside its argument block`);
    }
    return {
      kind: argument[".value_kind"],
      offset: argument[".offset"],
      size: argument[".size"],
      name: argument[".name"],
      typeName: argument[".type_name"],
      addressSpace: argument[".address_space"],
      access: argument[".access"],
      pointeeAlign: argument[".pointee_align"],
    };
  });
}

function userRegisters(properties: number): KernelRegisters[] {
  let next = 0;
  return USER_REGISTERS.filter((_, bit) => (properties >> bit) & 1).map(([kind, count]) => {
    next += count;
    return { kind, first: next - count, count };
  });
}

function pipelineEntries(
  image: ElfImage,
  symbols: readonly ElfSymbol[],
  pipeline: PipelineMetadata,
): ContainedEntry<AmdState>[] {
  return (Object.keys(RSRC1) as HardwareStage[]).flatMap((stage) => {
    const metadata = pipeline[".hardware_stages"]?.[`.${stage}`];
    if (!metadata) return [];
    const name = metadata[".entry_point_symbol"] ?? metadata[".entry_point"] ?? `_amdgpu_${stage}_main`;
    const isNamed = ".entry_point_symbol" in metadata || ".entry_point" in metadata;
    if (!isNamed && !symbols.some((symbol) => symbol.name === name)) return [];
    return [{ name, offset: offsetOfSymbol(image, symbols, name), state: palStageState(pipeline, stage, metadata) }];
  });
}

/** With no metadata, each function is an entry; with no functions, the start of the code is. */
function bareEntries(elf: ElfFile, image: ElfImage, symbols: readonly ElfSymbol[]): ContainedEntry<AmdState>[] {
  if (symbols.some(({ name }) => name.endsWith(".kd"))) {
    throw unsupported("the code object has kernel descriptors but no metadata to describe their arguments", {
      advice: "Build it with -mcode-object-version=4 or later, and keep its .note section.",
    });
  }
  const functions = symbols.filter((symbol) => symbol.isFunction && symbol.section !== 0);
  if (functions.length > 0)
    return functions.map((symbol) => ({ name: symbol.name, offset: image.offsetOf(symbol), state: {} }));
  const text = elf.sections.find((section) => section.flags & SectionFlag.execute && section.size > 0);
  return text ? [{ name: "main", offset: image.startOf(text), state: {} }] : [];
}
