/** The MessagePack note of an AMDGPU ELF file, for HSA kernels and for PAL pipelines. */
import { decode } from "@msgpack/msgpack";
import * as z from "zod/mini";
import { conform } from "../../../formats/json.js";
import { badInput } from "../../../support/errors.js";
import type { ElfFile } from "./elf.js";

const NT_AMDGPU_METADATA = 32;

const count = z.int().check(z.gte(0), z.lte(1 << 24));
const text = z.string();

const argument = z.object({
  ".value_kind": text,
  ".offset": count,
  ".size": count,
  ".name": z.optional(text),
  ".type_name": z.optional(text),
  ".address_space": z.optional(text),
  ".access": z.optional(text),
  ".pointee_align": z.optional(count),
});

const kernel = z.object({
  ".name": text,
  ".symbol": text,
  ".args": z.optional(z.array(argument)),
  ".kernarg_segment_size": count,
  ".max_flat_workgroup_size": count,
  ".reqd_workgroup_size": z.optional(z.tuple([count, count, count])),
});

const namedFields = z.record(text, z.unknown());

const hardwareStage = z.looseObject({
  ".entry_point_symbol": z.optional(text),
  ".entry_point": z.optional(text),
  ".wavefront_size": z.optional(z.literal([32, 64])),
  ".scratch_memory_size": z.optional(count),
  ".lds_size": z.optional(count),
  ".threadgroup_dimensions": z.optional(z.tuple([count, count, count])),
  ".user_sgprs": z.optional(count),
  ".vgpr_count": z.optional(count),
  ".shared_vgpr_cnt": z.optional(count),
});

const pipeline = z.object({
  ".hardware_stages": z.optional(z.record(text, hardwareStage)),
  ".registers": z.optional(z.record(text, z.number())),
  ".graphics_registers": z.optional(namedFields),
  ".compute_registers": z.optional(namedFields),
});

const metadata = z.object({
  "amdhsa.kernels": z.optional(z.array(kernel)),
  "amdpal.pipelines": z.optional(z.array(pipeline)),
});

export type KernelMetadata = z.output<typeof kernel>;
export type NamedFields = z.output<typeof namedFields>;
export type StageMetadata = z.output<typeof hardwareStage>;
export type PipelineMetadata = z.output<typeof pipeline>;

/** Where it has the `wanted` kernel, the others are left out. */
export function readMetadata(elf: ElfFile, wanted?: string): z.output<typeof metadata> {
  const note = elf.note("AMDGPU", NT_AMDGPU_METADATA);
  if (!note) return {};
  try {
    const all = decode(note, { maxArrayLength: note.length, maxMapLength: note.length }) as NamedFields | null;
    const kernels = all?.["amdhsa.kernels"];
    const own = wanted && Array.isArray(kernels) && kernels.find((each) => each?.[".name"] === wanted);
    return conform(metadata, own ? { "amdhsa.kernels": [own] } : all, "the note");
  } catch (error) {
    throw badInput(`the code object's metadata is damaged: ${(error as Error).message}`, {
      advice: "Build or copy the file again.",
    });
  }
}
