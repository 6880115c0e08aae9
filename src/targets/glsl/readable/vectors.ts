/**
 * Makes vectors again. It starts where scalars are gathered into one, and goes on through their operands for as long as
 * those do the same in each lane and the text gets shorter. No result changes.
 *
 *   vec2(uv.x * s + 0.5, uv.y * s + 0.5)      →      uv * s + 0.5
 */
import { type Block, type Inst, InstFlag, resolve } from "../../../ir/inst.js";
import { op } from "../../../ir/ops/index.js";
import { isScalar, type ScalarType, vectorType } from "../../../ir/types.js";
import { overBudget } from "../../../support/budgets.js";
import { getOrMake } from "../../../support/maps.js";
import { glslOp } from "../ops.js";
import { argsOf, type Graph } from "./graph.js";
import { areLiterals, areSame, gainOf, isClean, type Lanes, type Shape, shapeOf, sourceOf } from "./lanes.js";
import { floats } from "./schedule.js";

export class Vectorizer {
  /** The gatherings that are still to be looked at, by their length. */
  private readonly pending: Inst[][] = [[], [], [], [], []];
  private readonly predecessors = new Map<Block, Map<Inst, Inst | undefined>>();
  /** Those that shorter vectors may yet improve. */
  private readonly deferred: Inst[] = [];
  private least = 4;
  private steps = 0;

  constructor(private readonly graph: Graph) {
    graph.forEach((inst) => {
      if (inst.op === op.construct && inst.type.kind === "vector" && inst.args.every((arg) => isScalar(arg.type)))
        this.pending[inst.args.length]?.push(inst);
    });
  }

  /** The lanes as a vector, which `run` improves. */
  gather(block: Block, lanes: Lanes): Inst {
    const gathered = this.graph.make(
      block,
      op.construct,
      vectorType(lanes[0]!.type as ScalarType, lanes.length),
      lanes,
    );
    if (gathered.op === op.construct && gathered.args.length === lanes.length)
      this.pending[lanes.length]!.push(gathered);
    return gathered;
  }

  /** Makes vectors of `least` lanes or more. Long ones should come first, since a short one can be a part of them. */
  run(least = this.least): void {
    if (least < this.least)
      for (const gathered of this.deferred.splice(0)) this.pending[gathered.args.length]!.push(gathered);
    this.least = least;
    for (let next = this.next(); next && !overBudget("vectorSteps", this.steps); next = this.next()) {
      if (this.graph.isLive(next)) this.improve(next);
      if (this.graph.isLive(next)) this.deferred.push(next);
    }
  }

  private next(): Inst | undefined {
    return this.pending.find((list, length) => length >= this.least && list.length > 0)?.pop();
  }

  private improve(gathered: Inst): void {
    const { graph } = this;
    const lanes = argsOf(gathered);
    // Compilers pack several short vectors into four words.
    if (areLiterals(lanes) || (this.least === 4 && !isClean(graph, lanes))) return;
    const parts = this.bestRuns(lanes).runs.flatMap((run) => this.pack(run.map(resolve), gathered.block!));
    if (parts.length < lanes.length)
      graph.replace(
        gathered,
        parts.length === 1 ? parts[0]! : graph.make(gathered.block!, op.construct, gathered.type, parts),
      );
  }

  /** Cuts the lanes into the runs that save most. */
  private bestRuns(lanes: Lanes, isWhole = true): { runs: Lanes[]; gain: number } {
    let best = { runs: lanes.map((lane): Lanes => [lane]), gain: 0 };
    for (let length = lanes.length; length >= 1 && lanes.length > 1; length--) {
      if (length > 1 && length < this.least) continue;
      const run = lanes.slice(0, length);
      const isAll = isWhole && length === lanes.length;
      this.steps += 100;
      const own = length === 1 || (!isAll && areSame(run)) ? 0 : gainOf(this.graph, run) - (isAll ? 0 : 3);
      if (length > 1 && own <= 0) continue;
      const rest = this.bestRuns(lanes.slice(length), false);
      if (own + rest.gain > best.gain) best = { runs: [run, ...rest.runs], gain: own + rest.gain };
    }
    return best;
  }

  /** One value for the lanes, or else the lanes. */
  pack(lanes: Lanes, block: Block): Lanes {
    const { graph } = this;
    if (lanes.length === 1) return lanes;
    const type = vectorType(lanes[0]!.type as ScalarType, lanes.length);
    if (areSame(lanes)) return [graph.make(block, glslOp.splat, type, [lanes[0]!])];
    const source = sourceOf(lanes);
    if (source) return [graph.select(...source)];
    const shape = shapeOf(lanes);
    if (!shape || (shape.row !== op.phi && this.dependOnEachOther(lanes))) return lanes;
    const vector = this.build(shape, lanes);
    for (const [index, lane] of lanes.entries()) graph.replace(lane, graph.select(vector, [index]), vector);
    return [vector];
  }

  private build({ row, operands }: Shape, lanes: Lanes): Inst {
    const { graph } = this;
    const block = lanes[0]!.block!;
    const type = vectorType(lanes[0]!.type as ScalarType, lanes.length);
    const flags = lanes.reduce((all, lane) => all | (lane.flags & InstFlag.Precise), 0);
    const args = operands.map((operand, index) =>
      "op" in operand ? operand : this.gather(row === op.phi ? block.predecessors[index]! : block, operand),
    );
    if (row !== op.phi) return graph.make(block, row, type, args, null, flags);
    const phi = graph.fn.addPhi(block, type);
    phi.flags = flags;
    graph.setArgs(phi, args);
    return phi;
  }

  /** Through operands, or through the order of the block's accesses to memory. */
  private dependOnEachOther(lanes: Lanes): boolean {
    const block = lanes[0]!.block!;
    const before = getOrMake(this.predecessors, block, () => {
      const fixed = block.insts.filter((inst) => !floats(inst));
      return new Map(fixed.map((inst, index) => [inst, fixed[index - 1]]));
    });
    const reached = new Set(lanes.flatMap(argsOf));
    for (const value of reached) {
      this.steps++;
      if (lanes.includes(value)) return true;
      if (value.block !== block || value.op === op.phi) continue;
      for (const arg of argsOf(value)) reached.add(arg);
      if (before.get(value)) reached.add(before.get(value)!);
    }
    return false;
  }
}
