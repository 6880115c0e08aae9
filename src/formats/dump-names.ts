/** What emulators say about a dump in its name. Content is asked first, and these second. */
import type { MachineState, Stage } from "../guests/state.js";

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

interface NamePattern {
  source: string;
  /** Its first group, if any, is the stage. */
  pattern: RegExp;
  state: MachineState;
}

const PS5: MachineState = { isa: "rdna2", target: "gfx1013" };
const HEADLESS: MachineState = { isa: "maxwell", header: false };

const PATTERNS: readonly NamePattern[] = [
  { source: "KytyPS5", pattern: /\/\w+_new_shader_([a-z]+)_\w+\.bin$/, state: PS5 },
  { source: "prosper", pattern: /\/(?:exec|success)_([a-z]+)_\w+\.bin$/, state: PS5 },
  { source: "SharpEmu", pattern: /\/\w+-\w+\.([a-z]+)\.ir\.txt$/, state: PS5 },
  { source: "yuzu", pattern: /\/\w+?_(va|vb|tc|te|gs|fs|cs)_\w+\.ash$/, state: HEADLESS },
  { source: "yuzu", pattern: /\/(?:\w+_([a-z]+)|[^/]*)\.ash$/, state: HEADLESS },
  { source: "Ryujinx", pattern: /\/code\/shader\d+\.bin$/, state: HEADLESS },
  { source: "Ryujinx", pattern: /\/shader\d{4,}\.bin$/, state: { isa: "maxwell" } },
];

const SHADPS4 = /\/(?:[a-z]s|cs)_0x[0-9a-f]+(?:_\d+)?\.bin$/;

export interface NameHints {
  /** The emulator that names its dumps so. */
  source: string;
  state: MachineState;
}

/** Lower case, with forward slashes, and without the mark that Windows gives a copy. */
function normalise(name: string): string {
  return `/${name.toLowerCase().replaceAll("\\", "/")}`.replace(/(?: - copy)?(?: \(\d+\))?(?=\.\w+$)/, "");
}

export function hintsFromName(name: string): NameHints | undefined {
  const path = normalise(name);
  for (const { source, pattern, state } of PATTERNS) {
    const match = pattern.exec(path);
    if (!match) continue;
    const stage = Object.hasOwn(STAGE_WORDS, match[1] ?? "") ? STAGE_WORDS[match[1]!] : undefined;
    // A PS5's "gs" is the hardware's stage, which also runs its vertex shaders: the code decides.
    return { source, state: state === PS5 && stage === "geometry" ? state : { ...state, stage } };
  }
  return undefined;
}

export function isShadPs4Name(name: string): boolean {
  return SHADPS4.test(normalise(name));
}
