/** Carries SSA values across a change of the graph. */
import { Dominators } from "../../analysis/dominators.js";
import { unsupported } from "../../errors.js";
import type { Func } from "../../ir/func.js";
import { type Block, type Inst, resolve, type Variable } from "../../ir/inst.js";
import { Effect } from "../../ir/op.js";
import { op } from "../../ir/ops/index.js";
import { type PointerType, type Type, VOID } from "../../ir/types.js";
import { StorageClass } from "../../spirv/enums.js";
import { demotePhis, demoteUndominated } from "../demote.js";
import { constructSsa } from "../ssa.js";
import type { LaidOutLoop, Layout } from "./layout.js";

export class DetachedValues {
  private readonly phis: Inst[] = [];
  /** The block that each phi's variable is on its way to. */
  private readonly destinations = new Map<Variable, Block>();

  /** Turns every phi into a variable, so that edges may move. */
  constructor(private readonly fn: Func) {
    for (const block of fn.blocks) {
      const { phis } = block;
      if (phis.length === 0) continue;
      demotePhis(fn, block);
      for (const phi of phis) {
        this.phis.push(phi);
        this.destinations.set(op.getVar.of(phi), block);
      }
    }
  }

  /** Makes the function SSA again. */
  reattach(layout: Layout): void {
    const { fn } = this;
    if (layout.addsPaths) {
      rematerializeHandles(fn);
      demoteUndominated(fn);
      this.endLifetimesAtLoopHeaders(layout);
    }
    const firstNew = fn.idBound;
    constructSsa(fn, true);
    for (const old of this.phis) {
      const phi = resolve(old);
      if (phi.op !== op.phi || phi.id < firstNew) continue;
      phi.flags |= old.flags;
      phi.decorated ??= old.decorated;
      phi.offset = old.offset;
    }
  }

  /**
   * A variable that is written on only some paths through a loop looks as if it lived from one turn to the next, and
   * would take a register all through the loop. It does not, unless it feeds a phi of the loop's own header.
   */
  private endLifetimesAtLoopHeaders({ loopOf, ownVariables }: Layout): void {
    const { fn } = this;
    const ended = new Map<LaidOutLoop, Set<Variable>>();
    for (const block of fn.blocks) {
      if (!loopOf[block.id]) continue;
      for (const inst of block.insts) {
        if (inst.op !== op.setVar || ownVariables.has(op.setVar.of(inst))) continue;
        const variable = op.setVar.of(inst);
        for (let loop = loopOf[block.id]; loop && !ended.get(loop)?.has(variable); loop = loop.parent) {
          if (loop.original && loop.original === this.destinations.get(variable)) break;
          ended.set(loop, (ended.get(loop) ?? new Set<Variable>()).add(variable));
        }
      }
    }
    for (const [{ header, original }, variables] of ended) {
      // Values do live through the header of a loop that the structurizer made up.
      if (!original) continue;
      const writes = [...variables].map((variable) => fn.create(op.setVar, VOID, [fn.undef(variable.type)], variable));
      for (const write of writes) write.block = header;
      header.insts = writes.concat(header.insts);
    }
  }
}

/** Whether SPIR-V forbids a phi of this type, at least without further capabilities. */
function isHandle(type: Type): boolean {
  if (type.kind === "pointer") return type.storage !== StorageClass.PhysicalStorageBuffer;
  return type.kind === "image" || type.kind === "sampler" || type.kind === "sampledImage" || type.kind === "opaque";
}

/** Whether running the instruction again gives the same handle. */
export function isRepeatable(inst: Inst): boolean {
  if (inst.op === op.load) return (inst.args[0]!.type as PointerType).storage === StorageClass.UniformConstant;
  return inst.op !== op.local && inst.op !== op.phi && (inst.op.effects & (Effect.Reads | Effect.Writes)) === 0;
}

/**
 * Computes pointers and images again where they are used but no longer dominate. The indexes that they were made from
 * can go through phis. A pointer that cannot be computed again came from a phi, a call or memory, and a module that
 * has those allows phis of pointers.
 */
function rematerializeHandles(fn: Func): void {
  const dominators = new Dominators(fn.blocks);
  for (const block of fn.blocks) {
    const isLost = (value: Inst): boolean =>
      value.block !== null && isHandle(value.type) && !dominators.dominates(value.block.id, block.id);
    const users = [...block.insts, block.terminator!];
    if (!users.some((user) => user.args.some(isLost))) continue;

    const copies = new Map<Inst, Inst>();
    const copyOf = (value: Inst): Inst => {
      if (!isLost(value) || !mustRepeat(value)) return value;
      const copy =
        copies.get(value) ?? fn.create(value.op, value.type, value.args.map(copyOf), value.data, value.offset);
      if (copy.block === null) {
        copy.flags = value.flags;
        copy.decorated = value.decorated;
        copy.block = block;
        block.insts.push(copy);
        copies.set(value, copy);
      }
      return copy;
    };
    block.insts = [];
    for (const user of users) {
      user.args = user.args.map(copyOf);
      if (user !== block.terminator) block.insts.push(user);
    }
  }
}

function mustRepeat(handle: Inst): boolean {
  if (isRepeatable(handle)) return true;
  if (handle.type.kind === "pointer" || handle.type.kind === "opaque" || handle.op === op.getVar) return false;
  throw unsupported("an image or sampler that does not come from a descriptor would have to pass through a phi", {
    offset: handle.offset,
    advice: "Inline the calls and promote the local variables that carry it, as `spirv-opt --legalize-hlsl` does.",
  });
}
