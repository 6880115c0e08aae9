shared uint counts[32];
shared uint kept[128];

uint tile(uint element, uint index, uint side) {
  bool keeps = (element & 3) != 0;
  uvec4 keepers = subgroupBallot(keeps);
  if (subgroupElect()) counts[gl_SubgroupID] = subgroupBallotBitCount(keepers);
  barrier();
  uint place = subgroupBallotExclusiveBitCount(keepers), total = 0;
  for (uint wave = 0; wave < gl_NumSubgroups; wave++) {
    place += wave < gl_SubgroupID ? counts[wave] : 0;
    total += counts[wave];
  }
  if (keeps) kept[place] = element;
  barrier();
  return index < total ? kept[index] : 0;
}
