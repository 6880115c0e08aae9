/** A file's entries: the state that each is compiled with, and the choice of one. */
import { closest } from "fastest-levenshtein";
import { shortDigest } from "../formats/digest.js";
import type { ContainedEntry, EntryUse, LoadedShader, ShaderEntry } from "../guests/guest.js";
import type { MachineState } from "../guests/index.js";
import type { Assumption } from "../host/assumptions.js";
import { badInput, badUsage, type WaveliftError } from "../support/errors.js";
import { withFields } from "../support/lists.js";

const NAMES_SHOWN = 20;

/** The one entry that a name or pattern picks, or the only one. Where a file lists none, its front end chooses. */
export function selectEntry<State>(shader: LoadedShader<State>, name?: string): ShaderEntry<Partial<State>> {
  if (shader.entries.length === 0) return { name: name ?? "", offset: 0, state: {}, assumptions: [] };
  const picked = selectEntries(shader, name);
  if (picked.length > 1) {
    const message =
      name === undefined ? `the file has ${picked.length} entries` : `"${name}" fits ${picked.length} entries`;
    throw badUsage(message, { advice: choose(picked) });
  }
  if (picked[0]!.error) throw picked[0]!.error;
  return picked[0]!;
}

/** At least one. No name means all. */
export function selectEntries<State>(shader: LoadedShader<State>, name?: string): ShaderEntry<State>[] {
  const picked = matchingEntries(shader, name);
  if (picked.length > 0) return picked;
  const nearest = closest(
    name!,
    shader.entries.map((entry) => entry.name),
  );
  throw badUsage(`the file has no entry "${name}"; the nearest is "${nearest}"`, { advice: choose(shader.entries) });
}

/** A pattern is terms between commas, which must all hold: `OPTION=CHOICE`, a hash, or a name with `*` and `?`. */
export function matchingEntries<State>({ entries }: LoadedShader<State>, pattern?: string): ShaderEntry<State>[] {
  if (pattern === undefined) return entries;
  const exact = entries.find(({ name }) => name === pattern);
  if (exact) return [exact];
  const terms = pattern.split(",").map((term) => term.split("=").map((part) => part.trim()));
  return entries.filter(({ name, member }) =>
    [{ name } as EntryUse, ...(member?.uses ?? [])].some((use) =>
      terms.every(([left, choice]) =>
        choice === undefined
          ? fits(use.name, left!) || member?.hash === left!.toLowerCase()
          : use.options?.(left)[left!] === choice,
      ),
    ),
  );
}

function fits(name: string, pattern: string): boolean {
  let [at, next, star, resume] = [0, 0, -1, 0];
  while (at < name.length) {
    if (pattern[next] === "*") [star, resume] = [next++, at];
    else if (pattern[next] === "?" || pattern[next] === name[at]) [at, next] = [at + 1, next + 1];
    else if (star < 0) return false;
    else [at, next] = [++resume, star + 1];
  }
  return /^\**$/.test(pattern.slice(next));
}

function choose(entries: readonly ContainedEntry<unknown>[]): string {
  const names = entries.slice(0, NAMES_SHOWN).map(({ name }) => name);
  return `Choose one with --entry: ${names.join(", ")}${entries.length > NAMES_SHOWN ? "... `inspect` lists them all" : ""}.`;
}

/** The code in which an entry's offsets count. */
export function codeOf(shader: LoadedShader<unknown>, entry: ContainedEntry<unknown>): Uint8Array {
  return entry.member?.code ?? shader.code;
}

/** Sixteen hex digits, by which a replacement is found. */
export function hashOf(shader: LoadedShader, entry: ContainedEntry): string {
  const { guest, code, entries } = shader;
  const place = new TextEncoder().encode(entries.length > 1 ? `${entry.offset}` : "");
  return entry.member?.hash ?? guest.hash?.(code, entry) ?? shortDigest([code, place]);
}

/** The user's word counts first, then the file's, then a guess. */
export function settleEntry(
  entry: ContainedEntry,
  guesses: readonly Assumption[],
  given: MachineState,
): ShaderEntry<MachineState> {
  const stated = withoutUndefined(entry.state);
  const open = guesses.filter(({ field }) => !(field in stated));
  const state: MachineState = Object.assign(
    Object.fromEntries(open.map(({ field, value }) => [field, value])),
    stated,
    given,
  );
  const error = entry.error ?? faultInSizes(state);
  if (error && !entry.member) throw error;
  const [ownBank, givenBank] = [stated.readConstantBank, given.readConstantBank];
  if (ownBank && givenBank) state.readConstantBank = (...where) => givenBank(...where) ?? ownBank(...where);
  const assumptions = [...open, ...(entry.assumptions ?? [])].filter(({ field }) => !(field in given));
  return withFields(entry, { state, assumptions, error });
}

/** State files are checked as they are read, but a container's fields and a program's own state are not. */
function faultInSizes({ workgroupSize }: MachineState): WaveliftError | undefined {
  if (!workgroupSize) return undefined;
  const invocations = workgroupSize.reduce((product, length) => product * length);
  if (invocations < 2 ** 32 && workgroupSize.every((length) => Number.isInteger(length) && length > 0))
    return undefined;
  return badInput(`a workgroup cannot be ${workgroupSize.join(" x ")} invocations`, {
    advice: 'Dump the shader again, or give "workgroupSize" in its state.',
  });
}

export function withoutUndefined<State extends object>(state: State): State {
  const defined: Record<string, unknown> = {};
  for (const field in state) {
    const value = state[field as keyof State];
    if (value !== undefined && Object.hasOwn(state, field)) defined[field] = value;
  }
  return defined as State;
}
