// The head of the kernels beside it. Each works on a workgroup of 128 and gives the same words for any subgroup size,
// so its own SPIR-V is the native version for 32 lanes. The inputs stay in the cache: what is timed is the lanes' work.
#version 460
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_KHR_shader_subgroup_ballot : require

layout(local_size_x = 128) in;
layout(binding = 1) readonly buffer Words { uint words[]; };
layout(binding = 2) writeonly buffer Out { uint o[]; };

const uint TILES = 32;

// The work on one tile of 128 elements. Tiles take turns with two halves of shared memory, and so need one barrier less.
uint tile(uint element, uint index, uint side);

void main() {
  uint index = gl_SubgroupID * gl_SubgroupSize + gl_SubgroupInvocationID;
  uint hash = 0;
  for (uint turn = 0; turn < TILES; turn++) {
    uint element = words[((gl_WorkGroupID.x * TILES + turn) * 128 + index) & 65535];
    hash = 31 * hash + tile(element, index, turn & 1);
  }
  o[gl_WorkGroupID.x * 128 + index] = hash ^ 1592594996u;
}
