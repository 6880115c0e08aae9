/** Guest code for Vulkan 1.1, which takes SPIR-V 1.3. */
import type { Pass } from "../../driver/compilation.js";
import type { Needs } from "../../host/reflection.js";
import type { Builder } from "../../ir/builder.js";
import type { Inst } from "../../ir/inst.js";
import { OpSet } from "../../ir/op.js";
import { op } from "../../ir/ops/index.js";
import { rewriteOps } from "../../ir/rewrite.js";
import { BOOL } from "../../ir/types.js";
import { versionWord } from "../../spirv-binary/words.js";
import { expandComposite } from "../legalize/composites.js";
import { splat } from "../legalize/values.js";

export const SPIRV_1_3 = versionWord(1, 3);

const NEWER = new OpSet([op.select, op.subgroupBroadcast]);

/** It comes last, since structuring makes selects too. */
export const FOR_VULKAN_1_1: Pass = {
  name: "vulkan-1.1",
  when: (c) => c.isMachineCode && c.host.profile.vulkanVersion === "1.1",
  run({ module }) {
    for (const fn of module.functions) {
      rewriteOps(fn, NEWER, older);
      for (const { terminator } of fn.blocks)
        if (terminator!.op === op.terminateInvocation) fn.changeOp(terminator!, op.kill);
    }
  },
};

/** A select takes a condition for each component, and a broadcast only a constant lane. */
function older(inst: Inst, b: Builder): Inst | undefined {
  const { type, args } = inst;
  b.folding = false;
  if (inst.op === op.subgroupBroadcast) {
    if (args[2]!.op !== op.constant) b.fn.changeOp(inst, op.subgroupShuffle);
  } else if (type.kind === "vector" && args[0]!.type === BOOL) {
    args[0] = splat(b, type, args[0]!);
  } else {
    return expandComposite(inst, b);
  }
  return undefined;
}

/** The extensions that later versions took over, each with the features and the properties that it brings. */
const PROMOTED: Readonly<Record<string, RegExp>> = {
  VK_KHR_8bit_storage: /8BitAccess$/,
  VK_KHR_buffer_device_address: /^bufferDeviceAddress$/,
  VK_KHR_shader_atomic_int64: /^shader(Buffer|Shared)Int64Atomics$/,
  VK_KHR_shader_float16_int8: /^shader(Float16|Int8)$/,
  VK_KHR_shader_float_controls: /^shader(Denorm|RoundingMode|SignedZero)/,
  VK_KHR_shader_subgroup_extended_types: /^shaderSubgroupExtendedTypes$/,
  VK_KHR_vulkan_memory_model: /^vulkanMemoryModel/,
  VK_EXT_descriptor_indexing: /NonUniformIndexing$|TexelBufferArrayDynamicIndexing$|^runtimeDescriptorArray$/,
  VK_EXT_shader_demote_to_helper_invocation: /^shaderDemoteToHelperInvocation$/,
  VK_EXT_subgroup_size_control: /^(subgroupSizeControl|computeFullSubgroups)$/,
};

export function addPromotedExtensions(needs: Needs): void {
  const names = [...needs.features, ...(needs.properties ?? [])];
  const promoted = Object.keys(PROMOTED).filter((extension) => names.some((name) => PROMOTED[extension]!.test(name)));
  needs.deviceExtensions = [...needs.deviceExtensions!, ...promoted].sort();
}
