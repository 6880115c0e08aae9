/** The guest as one request sees it: the facts that came with it, and those that it has asked the host for since. */

import type { MachineState } from "../../guests/index.js";
import { ADDRESS_SPACE } from "../../guests/state.js";
import { HOST_VALUES } from "../../host/draw/program.js";
import { drawValueRow } from "../../host/draw-values.js";
import { type DrawInputs, guestAddress } from "../../host/origins.js";
import { viewOf, wordsOf } from "../../support/bytes.js";
import { badInput } from "../../support/errors.js";
import { times } from "../../support/lists.js";
import type { Ask } from "../worker-pool.js";
import { encodeFacts, type Fact, FactKind, parseFacts } from "./facts.js";
import { PAGE_BYTES, Pages } from "./pages.js";

/** Guest memory, or a shader's constant bank. */
type Space = Pick<Fact, "shader" | "bank">;

/** A range, all or nothing; or questions, as facts. */
export type Question = (Space & { where: number; size: number }) | Uint8Array;

export type HostState = MachineState & DrawInputs;

/** What is asked of a host that takes only ranges, before the bytes that are needed alone. */
const BLOCKS = [PAGE_BYTES, 256, 32];
/** Pages that follow one another are taken for the scan of a table, and this many times as much is read. */
const READ_AHEAD = 4;
const LARGEST_SCAN = 1 << 22;
/** After this many, every read is asked for at once. */
const MOST_PASSES = 6;
/** How much around the bytes that were used is kept for a later wavelift. */
const LINE_BYTES = 256;
const MEMORY: Space = { shader: 0, bank: undefined };
const RESIDENTS = [
  ["images", 8],
  ["samplers", 4],
] as const;

export class HostView {
  private readonly spaces = new Map<string, Space & { pages: Pages }>();
  /** Those of a draw: all but memory and allocations. */
  private readonly settings: Fact[] = [];
  private readonly allocations: Fact[] = [];
  private readonly usedAllocations = new Set<Fact>();
  /** The words of user data that have been read, while `fingerprint` runs. */
  private usedWords: Set<string> | undefined;
  private readonly refused = new Set<string>();
  private readonly userData: (readonly number[])[] = [];
  /** The pages that this pass has done without, and those that have been asked for. */
  private readonly lacking = new Map<string, Fact>();
  private readonly asked = new Set<string>();
  private passes = 0;

  constructor(
    facts: Uint8Array,
    private readonly ask: Ask<Question>,
    private readonly takesQuestions: boolean,
  ) {
    this.learn(facts);
  }

  /** The draw's facts override the state's fields. With `askHost`, the host has what the state's own memory does not. */
  stateOf(given: MachineState, shader: number, askHost: boolean): HostState {
    const state: HostState = { ...given };
    for (const fact of this.settings) if (fact.shader === shader) this.apply(state, fact);
    if (state.userData) this.userData.push(state.userData);
    if (state.userData && this.usedWords) state.userData = this.watched(state.userData, shader);
    if (!askHost) return state;
    state.readMemory = (address, size) => given.readMemory?.(address, size) ?? this.read(MEMORY, address, size);
    state.readConstantBank = (bank, offset, size) =>
      given.readConstantBank?.(bank, offset, size) ?? this.read({ shader, bank }, offset, size);
    if (this.settings.some(({ kind }) => kind === FactKind.knowsAllocations)) {
      state.allocationAt = (address) => given.allocationAt?.(address) ?? this.allocationAt(address);
    }
    return state;
  }

  /**
   * Runs a compile until it has lacked nothing. Its first miss is asked for at once. Later ones read as unmapped, and are
   * asked for together at its end, so that the round trips are as many as a chain has links, however many chains there are.
   */
  settle<Result>(compile: () => Result): Result {
    for (; ; this.passes++) {
      try {
        const result = compile();
        if (this.lacking.size === 0) return result;
      } catch (error) {
        if (this.lacking.size === 0) throw error;
      }
      this.askLacking();
    }
  }

  /** All that a later wavelift needs to compile it again. */
  record(): Uint8Array {
    return encodeFacts([...this.settings, ...this.allocations, ...this.usedRuns(LINE_BYTES)]);
  }

  /** Just what a failure depends on. `fail` fails once more, since watching the user data would slow every compile. */
  fingerprint(fail: () => void): Uint8Array {
    this.usedWords = new Set();
    fail();
    const settings = this.settings.flatMap((fact) => {
      if (fact.kind !== FactKind.userData) return fact;
      const words = times(fact.size >> 2, (index) => index).filter((at) => this.usedWords?.has(`${fact.shader} ${at}`));
      return words.map((at) => ({ ...fact, where: at, size: 4, bytes: fact.bytes!.subarray(4 * at, 4 * at + 4) }));
    });
    return encodeFacts([...settings, ...this.usedAllocations, ...this.usedRuns(1)]);
  }

  private usedRuns(line: number): Fact[] {
    return [...this.spaces.values()].flatMap(({ pages, ...space }) =>
      pages.usedRuns(line).map((run) => ({ kind: run.bytes ? FactKind.bytes : FactKind.hole, ...space, ...run })),
    );
  }

  private learn(facts: Uint8Array): void {
    for (const fact of parseFacts(facts)) {
      const { kind, where, size, bytes } = fact;
      if (kind === FactKind.bytes) this.pagesOf(fact).learn({ where, size, bytes: bytes! });
      else if (kind === FactKind.hole) this.pagesOf(fact).learn({ where, size });
      else (kind === FactKind.allocation ? this.allocations : this.settings).push(fact);
    }
  }

  private apply(state: HostState, { kind, where, bytes }: Fact): void {
    const words = [...wordsOf(bytes!)];
    if (kind === FactKind.userData) state.userData = words;
    else if (kind === FactKind.resident && RESIDENTS[where]) {
      const [name, count] = RESIDENTS[where];
      const list = times(Math.floor(words.length / count), (index) => words.slice(count * index, count * (index + 1)));
      state.resident = { ...state.resident, [name]: list };
    } else if (kind === FactKind.value && HOST_VALUES[where] && words.length === 2) {
      const value = viewOf(bytes!).getBigUint64(0, true);
      const [name, axis] = HOST_VALUES[where].split(".") as [string, string?];
      // No output depends on the size of a dispatch, or on the values of fixed functions.
      if (!axis && !drawValueRow(name))
        Object.assign(state, { [name]: name === "translationBase" ? value : guestAddress(words[0]!, words[1]!) });
    }
  }

  private watched(userData: readonly number[], shader: number): readonly number[] {
    const get = (words: readonly number[], key: string | symbol): unknown => {
      this.usedWords!.add(`${shader} ${String(key)}`);
      return Reflect.get(words, key);
    };
    return new Proxy(userData, { get });
  }

  private pagesOf({ shader, bank }: Space): Pages {
    const key = `${shader} ${bank}`;
    if (!this.spaces.has(key)) this.spaces.set(key, { shader, bank, pages: new Pages() });
    return this.spaces.get(key)!.pages;
  }

  private read(space: Space, where: number, size: number): Uint8Array | undefined {
    if (where < 0 || where + size > ADDRESS_SPACE) return undefined;
    const pages = this.pagesOf(space);
    let bytes = pages.read(where, size);
    if (bytes === undefined && this.takesQuestions) {
      const first = where - (where % PAGE_BYTES);
      const scans = times(Math.ceil((where + size - first) / PAGE_BYTES), (index) => first + index * PAGE_BYTES)
        .filter((page) => !pages.hasPage(page))
        .map((page) => ({ kind: FactKind.scan, ...space, where: page, size: PAGE_BYTES }));
      if (this.defers(scans)) return undefined;
      bytes = pages.read(where, size);
    }
    for (const block of this.takesQuestions ? [1] : [...BLOCKS, 1]) {
      if (bytes !== undefined) break;
      const start = where - (where % block);
      this.askRange(space, start, Math.ceil((where + size - start) / block) * block, block === 1);
      bytes = pages.read(where, size);
    }
    return bytes ?? undefined;
  }

  private allocationAt(address: number): { address: number; size: number } | undefined {
    const find = (): Fact | undefined =>
      this.allocations.find(({ where, size }) => address >= where && address < where + Math.max(size, 1));
    if (!find() && this.defers([{ kind: FactKind.findAllocation, ...MEMORY, where: address, size: 0 }]))
      return undefined;
    const found = find();
    if (found) this.usedAllocations.add(found);
    return found?.size ? { address: found.where, size: found.size } : undefined;
  }

  private askRange(space: Space, where: number, size: number, isExact: boolean): void {
    const key = `${space.shader} ${space.bank} ${where} ${size} ${isExact}`;
    if (this.refused.has(key)) return;
    const bytes = this.ask({ ...space, where, size });
    if (bytes?.length === size) this.pagesOf(space).learn({ where, size, bytes });
    else if (!isExact || !bytes?.length) this.refused.add(key);
    else {
      throw badInput(`the host answered a read of ${size} bytes with ${bytes.length}`, {
        advice: "Answer with all of the bytes, or with none where any is not mapped.",
      });
    }
  }

  /** Whether the answers are to come in the next pass. Otherwise they are there. */
  private defers(questions: readonly Fact[]): boolean {
    const keyOf = ({ kind, shader, bank, where }: Fact): string => `${kind} ${shader} ${bank} ${where}`;
    const fresh = questions.filter((question) => !this.asked.has(keyOf(question)));
    if (fresh.length === 0) return false;
    for (const question of fresh) this.lacking.set(keyOf(question), question);
    if (this.asked.size > 0 && this.passes < MOST_PASSES) return true;
    this.askLacking();
    return false;
  }

  private askLacking(): void {
    const lacking = [...this.lacking.values()].sort((a, b) => a.where - b.where);
    const questions = [...joined(lacking), ...(this.asked.size === 0 ? this.guesses(lacking[0]!) : [])];
    for (const key of this.lacking.keys()) this.asked.add(key);
    this.lacking.clear();
    this.learn(this.ask(encodeFacts(questions)) ?? new Uint8Array());
  }

  /** What the user data may point to. Some drivers leave out a pointer's high half, which is then that of the first read. */
  private guesses(first: Fact): Fact[] {
    const addresses = this.userData.flatMap((words) =>
      words.flatMap((low, index) =>
        [words[index + 1] ?? 0, first.where / 2 ** 32].map((high) => guestAddress(low, high)),
      ),
    );
    return [...new Set(addresses)]
      .filter((where) => where >= PAGE_BYTES && !this.pagesOf(MEMORY).hasPage(where))
      .map((where) => ({ kind: FactKind.guess, ...MEMORY, where, size: 0 }));
  }
}

/** Joins the scans of pages that follow one another, and reads ahead of them. */
function joined(questions: readonly Fact[]): Fact[] {
  const runs: Fact[] = [];
  for (const question of questions) {
    const { kind, shader, bank, where, size } = question;
    const last = runs.at(-1);
    const goesOn = kind === FactKind.scan && last?.kind === kind && last.shader === shader && last.bank === bank;
    if (goesOn && last.where + last.size === where && READ_AHEAD * last.size < LARGEST_SCAN) last.size += size;
    else runs.push({ ...question });
  }
  return runs.map((run) =>
    run.size > PAGE_BYTES ? { ...run, size: Math.min(READ_AHEAD * run.size, ADDRESS_SPACE - run.where) } : run,
  );
}
