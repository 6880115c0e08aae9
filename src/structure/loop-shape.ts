/** Which blocks a statement tree has in which loops. Each loop is known by its first block. */
import { blocksIn, listsIn, type Statement } from "./tree.js";

export class LoopShape {
  private readonly blocks: number[] = [];
  private readonly loops: number[] = [];
  private readonly innermost = new Map<number, number | undefined>();
  private readonly depths = new Map<number, number>();

  constructor(body: readonly Statement[]) {
    this.visit(body, -1, 0);
    this.loops.sort((a, b) => a - b);
  }

  loopAround(block: number): number | undefined {
    return this.innermost.get(block);
  }

  /** How many loops a block lies in. */
  depthOf(block: number): number | undefined {
    return this.depths.get(block);
  }

  /**
   * Returns a test of whether a block lies in the same loops in both trees. Where both write each block once and in
   * order, the same lanes then run it together.
   */
  agreementWith(other: LoopShape): (block: number) => boolean {
    const sameLoops = this.loops.join() === other.loops.join();
    return (block) => {
      const loop = this.loopAround(block);
      return loop === other.loopAround(block) && (sameLoops || loop === undefined);
    };
  }

  /** `loopStart` is the index in `blocks` at which the innermost loop starts. */
  private visit(statements: readonly Statement[], loopStart: number, depth: number): void {
    const add = (block: number): void => {
      this.blocks.push(block);
      this.innermost.set(block, this.blocks[loopStart]);
      this.depths.set(block, depth);
    };
    for (const statement of statements) {
      const start = this.blocks.length;
      if (statement.kind === "block") add(statement.block);
      if (statement.kind === "if") blocksIn(statement.condition).forEach(add);
      const isLoop = statement.kind === "loop";
      for (const list of listsIn(statement)) this.visit(list, isLoop ? start : loopStart, depth + Number(isLoop));
      if (isLoop) this.loops.push(this.blocks[start]!);
    }
  }
}
