shared uint partial[2][32];

uint tile(uint element, uint index, uint side) {
  uint sum = subgroupInclusiveAdd(element);
  if (gl_SubgroupInvocationID == gl_SubgroupSize - 1) partial[side][gl_SubgroupID] = sum;
  barrier();
  for (uint wave = 0; wave < gl_NumSubgroups; wave++) sum += wave < gl_SubgroupID ? partial[side][wave] : 0;
  return sum;
}
