/** Vectors that nothing gathers: their lanes are computed alike, and then each goes its own way. */
import { type Inst, resolve } from "../../../ir/inst.js";
import { op } from "../../../ir/ops/index.js";
import { pathOf } from "../../../ir/pointers.js";
import { isScalar } from "../../../ir/types.js";
import { groupBy } from "../../../support/maps.js";
import { argsOf, type Graph, selectionOf } from "./graph.js";
import { gainOf, orderOf } from "./lanes.js";
import { splitIndex } from "./reads.js";
import type { Vectorizer } from "./vectors.js";

/**
 * A vertex's attribute, which the guest fetches word by word.
 *
 *   c ? data[i] : 0;  c ? data[i + 1] : 0      →      c ? vec2(data[i], data[i + 1]) : vec2(0)
 */
export function gatherAttributes(graph: Graph, vectorizer: Vectorizer): void {
  const words = graph.fn.withOp(op.select).flatMap((select) => {
    const [condition, load, other] = argsOf(select) as [Inst, Inst, Inst];
    const { root, indexes } = load.op === op.load ? pathOf(load.args[0]!) : { root: load, indexes: [] };
    if (indexes.length !== 2 || other.op !== op.constant || !isScalar(select.type)) return [];
    const [base, offset] = splitIndex(indexes[1]!);
    return [{ select, offset, key: [select.block!.id, condition.id, root.id, base.id].join() }];
  });
  for (const group of groupBy(words, ({ key }) => key).values()) {
    const lanes = group.sort((a, b) => a.offset - b.offset).map(({ select }) => select);
    if (lanes.length <= 4) vectorizer.pack(lanes, lanes[0]!.block!);
  }
}

/** The same for lanes that do the same to the components of one vector. */
function signature(value: Inst, depth: number): string {
  const selection = selectionOf(value);
  if (selection) return `.${selection[0].id}`;
  if (value.op === op.constant || depth === 0) return "";
  if (!value.op.scalar && value.op !== op.select) return `${value.id}`;
  const parts = argsOf(value).map((arg) => signature(arg, depth - 1));
  return `(${value.op.index} ${value.op.commutative ? parts.sort() : parts})`;
}

/**
 * Values that would each have had a declaration.
 *
 *   a = floor(uv.x * n);  b = floor(uv.y * n)      →      v = floor(uv * n)
 */
export function gatherSiblings(graph: Graph, vectorizer: Vectorizer): void {
  for (const block of graph.fn.blocks) {
    const named = block.insts.filter(
      (inst) => graph.isLive(inst) && graph.useCount(inst) > 1 && inst.op.scalar && isScalar(inst.type),
    );
    for (const group of [...groupBy(named, (inst) => signature(inst, 3)).values()].reverse()) {
      const lanes = group.map(resolve);
      const order = lanes.length >= 2 && lanes.length <= 4 ? orderOf(lanes) : undefined;
      if (!order) continue;
      const sorted = [...lanes.keys()].sort((a, b) => order[a]! - order[b]!).map((index) => lanes[index]!);
      const mentions = sorted.reduce((sum, lane) => sum + graph.useCount(lane), 0);
      if (gainOf(graph, sorted) + lanes.length <= 2 * mentions) continue;
      vectorizer.pack(sorted, block);
      vectorizer.run();
    }
  }
}
