import { LIMITS, tooManyInstructions } from "../../../limits.js";
import type { Assumption } from "../../../state.js";
import type { Instruction } from "../isa/instruction.js";
import type { Program } from "../program.js";
import { Explorer, type Frame, type Place, type Site, type Token } from "./explore.js";

/** An instruction that does work, or a token that is pushed. */
export type Step = Instruction | Token;

export class FlowBlock {
  readonly steps: Step[] = [];
  /** The jump or pop that ends it. Without one it runs into `next`. */
  site: Site | undefined;
  /**
   * Where that instruction goes: by a table's entry, by the id of the token that a pop takes, or under 0 for a plain
   * jump. `null` ends the thread.
   */
  readonly targets = new Map<number, FlowBlock | null>();
  next: FlowBlock | undefined;

  constructor(
    readonly id: number,
    readonly place: Place,
  ) {}

  get successors(): FlowBlock[] {
    return [...this.targets.values(), this.next].filter((block) => block instanceof FlowBlock);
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
  private readonly leaders = new Map<Frame, Map<number, FlowBlock>>();

  constructor(
    private readonly program: Program,
    explorer: Explorer,
  ) {
    this.blockAt(explorer.entry);
    for (const site of explorer.sites) {
      if (site.next) this.blockAt(site.next);
      if (site.target && !isPlainPush(site)) this.blockAt(site.target);
      for (const position of site.table?.values() ?? []) this.blockAt({ frame: site.frame, position });
      if (site.pushed?.taken) this.landings.set(site.pushed, this.blockAt(site.pushed.target!));
    }
    for (const block of this.blocks) this.fill(block);
  }

  private blockAt(place: Place): FlowBlock {
    if (!this.leaders.has(place.frame)) this.leaders.set(place.frame, new Map());
    const leaders = this.leaders.get(place.frame)!;
    if (!leaders.has(place.position)) {
      this.blocks.push(new FlowBlock(this.blocks.length, place));
      leaders.set(place.position, this.blocks.at(-1)!);
    }
    return leaders.get(place.position)!;
  }

  private fill(block: FlowBlock): void {
    const { frame } = block.place;
    const leaders = this.leaders.get(frame)!;
    for (let { position } = block.place; !block.next && !block.site; ) {
      const instruction = this.program.fetch(position);
      const site = frame.sites.get(position);
      if (++this.instructionCount > LIMITS.instructions) throw tooManyInstructions(position);
      if (!site || site.pushed) block.steps.push(site?.pushed ?? instruction);
      position = this.program.after(instruction);
      if (site && !isPlainPush(site)) this.end(block, site);
      else block.next = leaders.get(position);
    }
  }

  private end(block: FlowBlock, site: Site): void {
    block.site = site;
    block.next = site.next && this.blockAt(site.next);
    if (site.target) block.targets.set(0, this.blockAt(site.target));
    for (const [entry, position] of site.table ?? [])
      block.targets.set(entry, this.blockAt({ frame: site.frame, position }));
    for (const token of site.takes) block.targets.set(token.id, this.landings.get(token) ?? null);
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
    ({ site, targets }) => site?.transfer.action === "pop" && targets.size > 1 && new Set(targets.values()).size > 1,
  );
  return { blocks, tokens: explorer.tokens, landings, needsStack, instructionCount };
}
