/** The distinct shaders of a file that holds many. */
import { shortDigest } from "../../../formats/digest.js";
import { GuestMemory, type Region } from "../../../formats/memory.js";
import type { Allowance } from "../../../formats/packed.js";
import { WaveliftError } from "../../../support/errors.js";
import type { ContainedEntry, EntryUse, Names } from "../../guest.js";
import type { Stage } from "../../state.js";
import { LITERAL_BANK, type MaxwellState } from "../state.js";
import { hashOfProgram } from "./raw-code.js";

/** What an entry takes of the allowance, for its own memory. */
const ENTRY_BYTES = 1024;

export interface FoundShader {
  /** From the program header, or the first control word where there is none. */
  code: Uint8Array;
  state: MaxwellState & { stage: Stage };
  /** The parts of the literals' bank that an emulator has kept. */
  jumpTables?: readonly Region[];
}

export class Collection {
  readonly entries: ContainedEntry<MaxwellState>[] = [];
  private readonly byIdentity = new Map<string, EntryUse[]>();
  private readonly hashes = new WeakMap<Uint8Array, string>();
  private readonly taken = new Map<string, number>();

  constructor(readonly allowance: Allowance) {}

  /** A shader with no name goes by its stage and hash. One that is there already gains a use. */
  add({ code, state, jumpTables = [] }: FoundShader, use?: EntryUse, names?: () => Names): void {
    const { literals, ...facts } = state;
    this.allowance.spend(ENTRY_BYTES + (this.hashes.has(code) ? 0 : code.length + (literals?.length ?? 0)));
    const hash = this.hashes.get(code) ?? hashOfProgram(code, literals);
    this.hashes.set(code, hash);
    const tables = jumpTables.map(({ address, bytes }) => [address, shortDigest([bytes])]);
    const identity = JSON.stringify([hash, literals?.length, facts, tables]);
    const uses = this.byIdentity.get(identity) ?? [];
    if (use) uses.push(use);
    if (this.byIdentity.has(identity)) return;
    const known = new GuestMemory(literals ? [{ address: 0, bytes: literals }] : jumpTables);
    this.byIdentity.set(identity, uses);
    const readConstantBank = (bank: number, offset: number, length: number): Uint8Array | undefined =>
      bank === LITERAL_BANK ? known.read(offset, length) : undefined;
    this.entries.push({
      name: this.unique(use?.name ?? `${state.stage}-${hash}`),
      offset: 0,
      state: known.regions.length > 0 ? { ...state, readConstantBank } : state,
      member: { code, hash, identity, uses },
      names,
    });
  }

  /** Runs `read`. Where that fails, an entry of this name says why, and the rest of the file is still read. */
  attempt(name: string, read: () => void): void {
    try {
      read();
    } catch (error) {
      if (!(error instanceof WaveliftError)) throw error;
      this.refuse(name, error);
    }
  }

  refuse(name: string, error: WaveliftError): void {
    this.allowance.spend(4 * ENTRY_BYTES);
    const member = { code: new Uint8Array(), hash: "", identity: error.message, uses: [] };
    this.entries.push({ name: this.unique(name), offset: 0, state: {}, member, error });
  }

  private unique(name: string): string {
    const count = (this.taken.get(name) ?? 0) + 1;
    this.taken.set(name, count);
    return count === 1 ? name : this.unique(`${name}~${count}`);
  }
}
