shared float partial[2][32];

// The terms are small whole numbers, so the order of the additions does not show.
uint tile(uint element, uint index, uint side) {
  float sum = subgroupAdd(float(element & 4095));
  if (subgroupElect()) partial[side][gl_SubgroupID] = sum;
  barrier();
  float total = 0;
  for (uint wave = 0; wave < gl_NumSubgroups; wave++) total += partial[side][wave];
  return floatBitsToUint(total);
}
