/** Which values and variables are live across which calls. */
import type { Builder } from "../ir/builder.js";
import type { Func } from "../ir/func.js";
import type { Block, Inst } from "../ir/inst.js";
import { op } from "../ir/ops/index.js";
import { addTo } from "../support/maps.js";
import { type Call, prepend, type Shader } from "./shader.js";

export class CallLiveness {
  private readonly fn: Func;
  /** By block id: the call that ends the block. */
  private readonly callAt: (Call | undefined)[];
  /** By block id: the last walk that got there. */
  private readonly visited: Int32Array;
  private walk = 0;

  constructor({ fn, calls }: Shader) {
    this.fn = fn;
    this.callAt = new Array(fn.blocks.length).fill(undefined);
    this.visited = new Int32Array(fn.blocks.length);
    for (const call of calls) this.callAt[call.inst.block!.id] = call;
  }

  /** The calls on the paths that lead to the start of `users` and do not pass a block that `defines`. */
  callsBefore(users: Iterable<Block>, defines: (block: Block) => boolean): Call[] {
    const calls: Call[] = [];
    this.flood(users, (block, visit) => {
      for (const from of block.predecessors) {
        if (this.callAt[from.id]) calls.push(this.callAt[from.id]!);
        if (!defines(from)) visit(from);
      }
    });
    return calls;
  }

  /** The calls that `blocks` lead to. With `firstOnly`, just those that no other call comes before. */
  callsAfter(blocks: Iterable<Block>, firstOnly: boolean): Set<Call> {
    const calls = new Set<Call>();
    this.flood(blocks, (block, visit) => {
      const call = this.callAt[block.id];
      if (call) calls.add(call);
      if (!call || !firstOnly) block.successors.forEach(visit);
    });
    return calls;
  }

  /** Each value that is live across a call, with those calls. Locals are addresses, and need no keeping. */
  valuesAcrossCalls(): Map<Inst, Call[]> {
    const usersOf = new Map<Inst, Block[]>();
    forEachDistantUse(this.fn, (user, index, block) => {
      const value = user.args[index]!;
      if (value.op !== op.local) addTo(usersOf, value, block);
    });
    const across = new Map<Inst, Call[]>();
    for (const [value, users] of usersOf) {
      const calls = this.callsBefore(users, (block) => block === value.block);
      if (calls.length > 0) across.set(value, calls);
    }
    return across;
  }

  private flood(starts: Iterable<Block>, step: (block: Block, visit: (next: Block) => void) => void): void {
    const walk = ++this.walk;
    const pending: Block[] = [];
    const visit = (block: Block): void => {
      if (this.visited[block.id] !== walk) pending.push(block);
      this.visited[block.id] = walk;
    };
    for (const block of starts) visit(block);
    for (let block = pending.pop(); block; block = pending.pop()) step(block, visit);
  }
}

/** Visits each operand that is defined in another block than the one that needs it: for a phi, the predecessor. */
function forEachDistantUse(fn: Func, visit: (user: Inst, index: number, block: Block) => void): void {
  fn.forEachInst((user) => {
    user.args.forEach((value, index) => {
      const block = user.op === op.phi ? user.block!.predecessors[index]! : user.block!;
      if (value.block !== null && value.block !== block) visit(user, index, block);
    });
  });
}

/**
 * Gives each distant use of the chosen values a stand-in that `make` builds at the start of the block that needs it.
 * `make` is called once for each value and block.
 */
export function replaceDistantUses(
  fn: Func,
  chosen: (value: Inst) => boolean,
  make: (b: Builder, value: Inst, made: Map<Inst, Inst>) => Inst,
): void {
  const usesIn = new Map<Block, [user: Inst, index: number][]>();
  forEachDistantUse(fn, (user, index, block) => {
    if (chosen(user.args[index]!)) addTo(usesIn, block, [user, index]);
  });
  for (const [block, uses] of usesIn) {
    const made = new Map<Inst, Inst>();
    prepend(fn, block, (b) => {
      for (const [{ args }, index] of uses) {
        const value = args[index]!;
        if (!made.has(value)) made.set(value, make(b, value, made));
        args[index] = made.get(value)!;
      }
    });
  }
}
