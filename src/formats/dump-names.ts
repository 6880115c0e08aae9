/** What emulators say about a dump in its name. Content is asked first, and these second. */
import type { CommonState, Stage } from "../guests/state.js";

const STAGE_WORDS: Record<string, Stage> = {
  cs: "compute",
  comp: "compute",
  compute: "compute",
  vs: "vertex",
  va: "vertex",
  vb: "vertex",
  es: "vertex",
  vert: "vertex",
  vertex: "vertex",
  tc: "tess-control",
  hs: "tess-control",
  tesc: "tess-control",
  te: "tess-evaluation",
  tese: "tess-evaluation",
  gs: "geometry",
  geom: "geometry",
  geometry: "geometry",
  ps: "fragment",
  fs: "fragment",
  frag: "fragment",
  pixel: "fragment",
  fragment: "fragment",
};

/** How one emulator names its dumps. */
export interface DumpName<State> {
  source: string;
  /** Matches a path in lower case, with forward slashes. Its first group, if any, is the stage. */
  pattern: RegExp;
  state: State;
}

/** Lower case, with forward slashes, and without the mark that Windows gives a copy. */
function normalisedPath(name: string): string {
  return `/${name.toLowerCase().replaceAll("\\", "/")}`.replace(/(?: - copy)?(?: \(\d+\))?(?=\.\w+$)/, "");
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
      state: { ...found.state, stage: Object.hasOwn(STAGE_WORDS, word) ? STAGE_WORDS[word] : undefined },
    }
  );
}
