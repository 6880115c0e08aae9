/**
 * Follows the flow from the entry, and works out which token each pop takes.
 *
 * A pop takes the nearest token of its own kind and drops those above it, so its target depends on the stack. All
 * the stacks that can occur are held as one graph: a token for each push, with edges to whatever may lie beneath it.
 * That is exact, and finite even where a loop leaves tokens open so that the real stack grows on every trip. Only
 * calls copy code: each has its own frame.
 */

import type { Assumption } from "../../../host/assumptions.js";
import { BUDGETS } from "../../../support/budgets.js";
import { badInput, pastLimit, unsupported } from "../../../support/errors.js";
import { LIMITS, tooMany } from "../../../support/limits.js";
import { extended } from "../../../support/lists.js";
import type { Instruction } from "../isa/instruction.js";
import { type Program, whereIs } from "../program.js";
import { directTarget, type JumpTable, jumpTable } from "./targets.js";
import { isConditional, pushersOf, type TokenKind, type Transfer, transferOf } from "./transfers.js";

/** One inlined call, or the shader's body. */
export class Frame {
  /** The site that ends the straight run from each position where one starts. */
  readonly runs = new Map<number, Site>();
  readonly sites = new Map<number, Site>();
  /** The id of the block that starts at each position, once blocks are cut. */
  readonly leaders = new Map<number, number>();
  readonly depth: number;

  constructor(readonly caller: Site | undefined) {
    this.depth = caller ? caller.frame.depth + 1 : 0;
  }
}

export interface Place {
  frame: Frame;
  position: number;
}

/** A set, which nearly always has one member. */
class Layers {
  all: Layer[] = [];
  private index: Set<Layer> | undefined;

  /** Returns whether it is new. */
  add(layer: Layer): boolean {
    if (this.index ? this.index.has(layer) : this.all.includes(layer)) return false;
    this.all = extended(this.all, layer);
    if (this.all.length > BUDGETS.stackTops) this.index = this.index?.add(layer) ?? new Set(this.all);
    return true;
  }
}

/** A node of the graph of stacks. One that is no token stands for any of those beneath it, and every pop looks past it. */
class Layer {
  readonly beneath = new Layers();
  /** The pops that look past it. */
  readonly seekers: Site[] = [];
}

export class Token extends Layer {
  taken = false;

  /** The bottom of the stack has no target: an EXIT that takes it ends the thread. */
  constructor(
    readonly id: number,
    readonly kind: TokenKind,
    readonly target: Place | undefined,
    readonly push?: Instruction,
  ) {
    super();
  }
}

/** A control-flow instruction in one frame. */
export class Site {
  /** The tokens that may be on top when it is reached. */
  readonly tops = new Layers();
  furtherTops: Layer | undefined;
  /** For a pop, the tokens that it has looked at. It takes those of its own kind. */
  readonly seen = new Layers();
  pushed: Token | undefined;
  /** Where it jumps. */
  target: Place | undefined;
  table: JumpTable | undefined;
  /** Where it falls through. */
  next: Place | undefined;

  constructor(
    readonly frame: Frame,
    readonly instruction: Instruction,
    readonly transfer: Transfer,
  ) {}

  get takes(): Token[] {
    const { transfer } = this;
    if (transfer.action !== "pop") return [];
    return this.seen.all.filter((layer): layer is Token => layer instanceof Token && layer.kind === transfer.kind);
  }
}

export class Explorer {
  readonly entry: Place;
  readonly sites: Site[] = [];
  readonly tokens = [new Token(0, "exit", undefined)];
  private readonly arrivals: [Site, Layer][] = [];
  private readonly searches: [Site, Layer][] = [];
  private readonly tables = new Map<Instruction, JumpTable>();
  private instructionCount = 0;
  private callCount = 0;

  constructor(
    private readonly program: Program,
    private readonly assumptions: Assumption[],
  ) {
    this.entry = { frame: new Frame(undefined), position: program.align(program.start) };
    this.reach(this.entry, this.tokens[0]!);
    while (this.arrivals.length + this.searches.length > 0) {
      const isSearch = this.searches.length > 0;
      const task = (isSearch ? this.searches : this.arrivals).pop()!;
      if (isSearch) this.search(task[0], task[1]);
      else this.arrive(task[0], task[1]);
    }
  }

  private reach(place: Place, top: Layer): void {
    const site = place.frame.runs.get(place.position) ?? this.scan(place);
    if (!site.tops.add(top)) return;
    if (site.tops.all.length <= BUDGETS.stackTops) {
      this.arrivals.push([site, top]);
      return;
    }
    if (!site.furtherTops) {
      site.furtherTops = new Layer();
      this.arrivals.push([site, site.furtherTops]);
    }
    this.layOn(site.furtherTops, top);
  }

  private layOn(upper: Layer, lower: Layer): void {
    upper.beneath.add(lower);
    for (const seeker of upper.seekers) this.searches.push([seeker, lower]);
  }

  /** Reads on to the next control-flow instruction, or into a run that is already known. */
  private scan({ frame, position }: Place): Site {
    const first = this.program.fetch(position);
    let site: Site | undefined;
    for (let instruction = first, length = 1; !site; length++) {
      const transfer = transferOf(instruction);
      if (transfer) site = frame.sites.get(instruction.offset) ?? this.addSite(frame, instruction, transfer);
      if (frame.caller && ++this.instructionCount > LIMITS.instructions)
        throw tooMany("instructions", instruction.offset);
      if (site) break;
      if (length >= LIMITS.instructions) throw tooMany("instructions", instruction.offset);
      instruction = this.program.next(instruction);
      if (instruction.startsRun) site = frame.runs.get(instruction.offset);
    }
    first.startsRun = true;
    frame.runs.set(position, site);
    return site;
  }

  private addSite(frame: Frame, instruction: Instruction, transfer: Transfer): Site {
    const { program } = this;
    const site = new Site(frame, instruction, transfer);
    frame.sites.set(instruction.offset, site);
    if (this.sites.push(site) > LIMITS.blocks) throw tooMany("blocks", instruction.offset);
    const after = program.after(instruction);
    if (isConditional(instruction)) site.next = { frame, position: after };
    if (transfer.action === "jump") {
      site.target = { frame, position: directTarget(program, instruction) };
    } else if (transfer.action === "table") {
      site.table = this.tables.get(instruction) ?? jumpTable(program, instruction, this.assumptions);
      this.tables.set(instruction, site.table);
    } else if (transfer.action === "call") {
      site.pushed = this.addToken(instruction, transfer.kind, { frame, position: after });
      site.target = { frame: calleeFrame(site), position: directTarget(program, instruction) };
    } else if (transfer.action === "push") {
      site.pushed = this.addToken(instruction, transfer.kind, { frame, position: directTarget(program, instruction) });
      // PRET and a branch make a call by hand.
      site.target = { frame: transfer.kind === "return" ? calleeFrame(site) : frame, position: after };
    }
    return site;
  }

  private addToken(push: Instruction, kind: TokenKind, target: Place): Token {
    if (kind === "return" && ++this.callCount > LIMITS.calls) throw tooMany("calls", push.offset);
    this.tokens.push(new Token(this.tokens.length, kind, target, push));
    return this.tokens.at(-1)!;
  }

  private arrive(site: Site, top: Layer): void {
    const { pushed, frame } = site;
    if (site.next) this.reach(site.next, top);
    if (site.target) this.reach(site.target, pushed ?? top);
    if (site.table) for (const position of site.table.values()) this.reach({ frame, position }, top);
    if (site.transfer.action === "pop") this.searches.push([site, top]);
    if (!pushed) return;
    this.layOn(pushed, top);
    if (pushed.taken) this.reach(pushed.target!, top);
  }

  private search(pop: Site, token: Layer): void {
    if (pop.transfer.action !== "pop" || !pop.seen.add(token)) return;
    if (!(token instanceof Token) || token.kind !== pop.transfer.kind) {
      const isBottom = token instanceof Token && !token.target;
      if (isBottom && !this.program.hasGuessedTargets) throw underflow(pop.instruction, pop.transfer.kind);
      token.seekers.push(pop);
      for (const lower of token.beneath.all) this.searches.push([pop, lower]);
    } else if (!token.taken) {
      token.taken = true;
      for (const lower of token.beneath.all) this.reach(token.target!, lower);
    }
  }
}

function calleeFrame(call: Site): Frame {
  for (let outer = call.frame.caller; outer; outer = outer.frame.caller) {
    if (outer.instruction !== call.instruction) continue;
    throw unsupported("this call is recursive, and a shader has no stack for that", {
      ...whereIs(call.instruction),
      advice: "Compilers emit no recursion: check that `memory` holds the right library at the right address.",
    });
  }
  if (call.frame.depth >= LIMITS.callDepth) {
    throw pastLimit(`calls nest more than ${LIMITS.callDepth} deep`, whereIs(call.instruction));
  }
  return new Frame(call);
}

function underflow(pop: Instruction, kind: TokenKind): Error {
  const pushers = pushersOf(kind).join(" or ");
  return badInput(`the control stack underflows: ${pop.mnemonic} is reached with no ${pushers} before it`, {
    ...whereIs(pop),
    advice: "Give the shader from its first instruction, and check that `header` says whether a header comes first.",
  });
}
