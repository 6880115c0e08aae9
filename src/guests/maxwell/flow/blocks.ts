import type { Assumption } from "../../../host/assumptions.js";
import { LIMITS, tooMany } from "../../../support/limits.js";
import { extended } from "../../../support/lists.js";
import type { Instruction } from "../isa/instruction.js";
import type { Program } from "../program.js";
import { Explorer, type Place, type Site, type Token } from "./explore.js";
import { transferOf } from "./transfers.js";

/** An instruction that does work, or a token that is pushed. */
export type Step = Instruction | Token;

/** The key is a table's entry, the id of the token that a pop takes, or 0 for a plain jump. `null` ends the thread. */
export class Target {
  constructor(
    readonly key: number,
    readonly block: FlowBlock | null,
  ) {}
}

export class FlowBlock {
  readonly steps: Step[] = [];
  /** The jump or pop that ends it. Without one it runs into `next`. */
  site: Site | undefined;
  /** Where that instruction goes. */
  targets: Target[] = [];
  next: FlowBlock | undefined;

  constructor(
    readonly id: number,
    readonly place: Place,
  ) {}

  get successors(): FlowBlock[] {
    const blocks = this.targets.map(({ block }) => block).filter((block) => block !== null);
    return this.next ? extended(blocks, this.next) : blocks;
  }
}

export interface Flow {
  /** The entry comes first. */
  blocks: FlowBlock[];
  tokens: Token[];
  /** The block that each token leads to, where it is ever taken. */
  landings: Map<Token, FlowBlock>;
  /** Some pop has several targets, so the control stack must exist when the shader runs. */
  needsStack: boolean;
  instructionCount: number;
}

class BlockCutter {
  readonly blocks: FlowBlock[] = [];
  readonly landings = new Map<Token, FlowBlock>();
  instructionCount = 0;

  constructor(
    private readonly program: Program,
    explorer: Explorer,
  ) {
    this.blockAt(explorer.entry);
    for (const site of explorer.sites) {
      if (site.next) this.blockAt(site.next);
      if (site.target && !isPlainPush(site)) this.blockAt(site.target);
      if (site.table) for (const position of site.table.values()) this.blockAt({ frame: site.frame, position });
      if (site.pushed?.taken) this.landings.set(site.pushed, this.blockAt(site.pushed.target!));
    }
    for (const block of this.blocks) this.fill(block);
  }

  private blockAt(place: Place): FlowBlock {
    const { leaders } = place.frame;
    let id = leaders.get(place.position);
    if (id === undefined) {
      id = this.blocks.push(new FlowBlock(this.blocks.length, place)) - 1;
      leaders.set(place.position, id);
    }
    return this.blocks[id]!;
  }

  private fill(block: FlowBlock): void {
    const { frame, position } = block.place;
    for (let instruction = this.program.fetch(position); !block.next; ) {
      const site = transferOf(instruction) && frame.sites.get(instruction.offset);
      if (++this.instructionCount > LIMITS.instructions) throw tooMany("instructions", instruction.offset);
      if (!site || site.pushed) block.steps.push(site?.pushed ?? instruction);
      if (site && !isPlainPush(site)) {
        this.end(block, site);
        return;
      }
      instruction = this.program.next(instruction);
      const id = instruction.startsRun ? frame.leaders.get(instruction.offset) : undefined;
      if (id !== undefined) block.next = this.blocks[id];
    }
  }

  private end(block: FlowBlock, site: Site): void {
    const { frame, next, target, table } = site;
    block.site = site;
    block.next = next && this.blockAt(next);
    if (target) block.targets = [new Target(0, this.blockAt(target))];
    else if (table)
      block.targets = [...table].map(([key, position]) => new Target(key, this.blockAt({ frame, position })));
    else block.targets = site.takes.map((token) => new Target(token.id, this.landings.get(token) ?? null));
    // Only a target that was guessed wrongly leads to a pop with nothing to take.
    if (block.targets.length === 0) block.targets = [new Target(0, null)];
  }
}

/** A push that stays in its frame does not end its block. */
function isPlainPush(site: Site): boolean {
  return site.transfer.action === "push" && site.target!.frame === site.frame;
}

export function recoverFlow(program: Program, assumptions: Assumption[]): Flow {
  const explorer = new Explorer(program, assumptions);
  const { blocks, landings, instructionCount } = new BlockCutter(program, explorer);
  const needsStack = blocks.some(
    ({ site, targets }) => site?.transfer.action === "pop" && targets.some(({ block }) => block !== targets[0]!.block),
  );
  return { blocks, tokens: explorer.tokens, landings, needsStack, instructionCount };
}
