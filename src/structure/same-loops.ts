/**
 * Compares the loops of two trees for one graph. Where both write each block once and in order, a block that lies in
 * the same loops in both is run by the same lanes together.
 */
import { blocksIn, listsIn, type Statement } from "./tree.js";

const NO_LOOP = -1;

interface LoopShape {
  /** Each loop is known by its first block. */
  firstBlocks: number[];
  /** The innermost loop around each block. */
  loopOf: Map<number, number>;
}

/** Returns a test of whether a block lies in the same loops in both trees. */
export function inSameLoops(first: readonly Statement[], second: readonly Statement[]): (block: number) => boolean {
  const [a, b] = [shapeOf(first), shapeOf(second)];
  const sameLoops = a.firstBlocks.sort().join() === b.firstBlocks.sort().join();
  return (block) => a.loopOf.get(block) === b.loopOf.get(block) && (sameLoops || a.loopOf.get(block) === NO_LOOP);
}

function shapeOf(body: readonly Statement[]): LoopShape {
  const shape: LoopShape = { firstBlocks: [], loopOf: new Map() };
  const blocks: number[] = [];
  const visit = (statements: readonly Statement[], loopStart: number): void => {
    const add = (block: number): void => {
      blocks.push(block);
      shape.loopOf.set(block, blocks[loopStart] ?? NO_LOOP);
    };
    for (const statement of statements) {
      const start = blocks.length;
      if (statement.kind === "block") add(statement.block);
      if (statement.kind === "if") blocksIn(statement.condition).forEach(add);
      for (const list of listsIn(statement)) visit(list, statement.kind === "loop" ? start : loopStart);
      if (statement.kind === "loop") shape.firstBlocks.push(blocks[start]!);
    }
  };
  visit(body, NO_LOOP);
  return shape;
}
