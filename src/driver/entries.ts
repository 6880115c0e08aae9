/** A file's entries: the state that each is compiled with, and the choice of one. */
import { closest } from "fastest-levenshtein";
import type { ContainedEntry, LoadedShader, ShaderEntry } from "../guests/guest.js";
import type { MachineState } from "../guests/index.js";
import type { CommonState } from "../guests/state.js";
import type { Assumption } from "../host/assumptions.js";
import { badInput, badUsage } from "../support/errors.js";
import { withFields } from "../support/lists.js";

/** The entry of that name, or the only one. Where a file lists none, its front end chooses; no name means all. */
export function selectEntry<State>({ entries }: LoadedShader<State>, name?: string): ShaderEntry<Partial<State>> {
  if (entries.length === 0) return { name: name ?? "", offset: 0, state: {}, assumptions: [] };
  const entry = name === undefined && entries.length === 1 ? entries[0] : entries.find((e) => e.name === name);
  if (entry) return entry;
  const names = entries.map((candidate) => candidate.name);
  const advice = `Choose one with --entry: ${names.join(", ")}.`;
  if (name === undefined) throw badUsage(`the file has ${names.length} entries`, { advice });
  throw badUsage(`the file has no entry "${name}"; the nearest is "${closest(name, names)}"`, { advice });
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
  checkSizes(state);
  const [ownBank, givenBank] = [stated.readConstantBank, given.readConstantBank];
  if (ownBank && givenBank) state.readConstantBank = (...where) => givenBank(...where) ?? ownBank(...where);
  const assumptions = [...open, ...(entry.assumptions ?? [])].filter(({ field }) => !(field in given));
  return withFields(entry, { state, assumptions });
}

/** State files are checked as they are read, but a container's fields and a program's own state are not. */
function checkSizes({ workgroupSize }: MachineState): void {
  if (!workgroupSize) return;
  const invocations = workgroupSize.reduce((product, length) => product * length);
  if (invocations < 2 ** 32 && workgroupSize.every((length) => Number.isInteger(length) && length > 0)) return;
  throw badInput(`a workgroup cannot be ${workgroupSize.join(" x ")} invocations`, {
    advice: 'Dump the shader again, or give "workgroupSize" in its state.',
  });
}

export function withoutUndefined<State extends CommonState>(state: State): State {
  const defined: Record<string, unknown> = {};
  for (const field in state) {
    const value = state[field as keyof State];
    if (value !== undefined && Object.hasOwn(state, field)) defined[field] = value;
  }
  return defined as State;
}
