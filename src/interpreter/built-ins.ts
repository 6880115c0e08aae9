/** The built-in inputs of a compute shader. */

import type { Size3 } from "../guests/state.js";
import { type Value, wrap } from "../ir/bits.js";
import { BuiltIn } from "../spirv-binary/enums.js";
import { nameOf } from "../spirv-binary/grammar.js";
import { unsupported } from "../support/errors.js";

export interface Grid {
  readonly groups: Size3;
  readonly workgroupSize: Size3;
  readonly subgroupSize: number;
  /** The workgroup that is running. */
  group: Size3;
}

/** A mask as SPIR-V has it, in four words. */
export const maskWords = (mask: bigint): Value => [wrap(mask, 32), wrap(mask >> 32n, 32), 0, 0];

/** The value of a built-in for the invocation with a local index. */
export function builtInValue(builtIn: number, grid: Grid, index: number): Value {
  const { groups, group, workgroupSize, subgroupSize } = grid;
  const [width, height, depth] = workgroupSize;
  const localId = [index % width, Math.floor(index / width) % height, Math.floor(index / (width * height))];
  const lane = index % subgroupSize;
  const lanesBetween = (first: number, end: number): Value => maskWords((1n << BigInt(end)) - (1n << BigInt(first)));
  switch (builtIn) {
    case BuiltIn.NumWorkgroups:
      return groups;
    case BuiltIn.WorkgroupId:
      return group;
    case BuiltIn.LocalInvocationId:
      return localId;
    case BuiltIn.GlobalInvocationId:
      return localId.map((id, axis) => group[axis]! * workgroupSize[axis]! + id);
    case BuiltIn.LocalInvocationIndex:
      return index;
    case BuiltIn.SubgroupSize:
      return subgroupSize;
    case BuiltIn.NumSubgroups:
      return Math.ceil((width * height * depth) / subgroupSize);
    case BuiltIn.SubgroupId:
      return Math.floor(index / subgroupSize);
    case BuiltIn.SubgroupLocalInvocationId:
      return lane;
    case BuiltIn.SubgroupEqMask:
      return lanesBetween(lane, lane + 1);
    case BuiltIn.SubgroupGeMask:
      return lanesBetween(lane, subgroupSize);
    case BuiltIn.SubgroupGtMask:
      return lanesBetween(lane + 1, subgroupSize);
    case BuiltIn.SubgroupLeMask:
      return lanesBetween(0, lane + 1);
    case BuiltIn.SubgroupLtMask:
      return lanesBetween(0, lane);
    default:
      throw unsupported(`the interpreter has no built-in ${nameOf(BuiltIn, builtIn)}`);
  }
}
