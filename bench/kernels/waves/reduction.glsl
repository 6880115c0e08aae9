shared uint partial[2][32];

uint tile(uint element, uint index, uint side) {
  uint sum = subgroupAdd(element);
  if (subgroupElect()) partial[side][gl_SubgroupID] = sum;
  barrier();
  uint total = 0;
  for (uint wave = 0; wave < gl_NumSubgroups; wave++) total += partial[side][wave];
  return total;
}
