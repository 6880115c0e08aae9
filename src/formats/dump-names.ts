/** What emulators say about a dump in its name. Content is asked first, and these second. */
import type { CommonState } from "../guests/state.js";
import { stageNamed } from "../guests/state.js";

/** How one emulator names its dumps. */
export interface DumpName<State> {
  source: string;
  /** Matches a path in lower case, with forward slashes. Its first group, if any, is the stage. */
  pattern: RegExp;
  state: State;
}

/** Lower case, with forward slashes, and without `.gz` or the mark that Windows gives a copy. */
function normalisedPath(name: string): string {
  return `/${name.toLowerCase().replaceAll("\\", "/")}`
    .replace(/\.gz$/, "")
    .replace(/(?: - copy)?(?: \(\d+\))?(?=\.\w+$)/, "");
}

/** The first of `names` that fits, with the stage in its state. */
export function matchDumpName<State extends CommonState>(
  name: string,
  names: readonly DumpName<State>[],
): DumpName<State> | undefined {
  const path = normalisedPath(name);
  const found = names.find(({ pattern }) => pattern.test(path));
  const word = found?.pattern.exec(path)?.[1] ?? "";
  return (
    found && {
      ...found,
      state: { ...found.state, stage: stageNamed(word) },
    }
  );
}
