/** The MessagePack note of an AMDGPU ELF file, for HSA kernels and for PAL pipelines. */
import { decode } from "@msgpack/msgpack";
import type { ElfFile } from "../../../formats/elf.js";
import { fields, listOf, mapOf, matching, number, optional, text } from "../../../formats/shapes.js";
import { badInput } from "../../../support/errors.js";

const NT_AMDGPU_METADATA = 32;

const MAX_COUNT = 1 << 24;

const isCount = (value: unknown): boolean =>
  Number.isInteger(value) && Number(value) >= 0 && Number(value) <= MAX_COUNT;
const count = matching<number>(`a whole number from 0 to ${MAX_COUNT}`, isCount);
const threeCounts = matching<[number, number, number]>(
  "three sizes",
  (value) => Array.isArray(value) && value.length === 3 && value.every(isCount),
);
const waveSize = matching<32 | 64>("32 or 64", (value) => value === 32 || value === 64);

const argument = fields({
  ".value_kind": text,
  ".offset": count,
  ".size": count,
  ".name": optional(text),
  ".type_name": optional(text),
  ".address_space": optional(text),
  ".access": optional(text),
  ".pointee_align": optional(count),
});

const kernel = fields({
  ".name": text,
  ".symbol": text,
  ".args": optional(listOf(argument)),
  ".kernarg_segment_size": count,
  ".max_flat_workgroup_size": count,
  ".reqd_workgroup_size": optional(threeCounts),
});

const hardwareStage = fields({
  ".entry_point": optional(text),
  ".wavefront_size": optional(waveSize),
  ".scratch_memory_size": optional(count),
});

const pipeline = fields({
  ".hardware_stages": optional(mapOf(hardwareStage)),
  ".registers": optional(mapOf(number)),
});

const metadata = fields({
  "amdhsa.kernels": optional(listOf(kernel)),
  "amdpal.pipelines": optional(listOf(pipeline)),
});

export type KernelMetadata = ReturnType<typeof kernel>;
export type PipelineMetadata = ReturnType<typeof pipeline>;

export function readMetadata(elf: ElfFile): Partial<ReturnType<typeof metadata>> {
  const note = elf.note("AMDGPU", NT_AMDGPU_METADATA);
  if (!note) return {};
  try {
    return metadata(decode(note, { maxArrayLength: note.length, maxMapLength: note.length }), "the note");
  } catch (error) {
    throw badInput(`the code object's metadata is damaged: ${(error as Error).message}`, {
      advice: "Build or copy the file again.",
    });
  }
}
