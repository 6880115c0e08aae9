/**
 * Writes docs/conformance/coverage.{json,md}: which guest instructions are translated, and what has judged each.
 * A corpus's list is made again where the cache holds whole runs of its rows, and is otherwise kept.
 */

import { readFileSync, writeFileSync } from "node:fs";
import type { Chip } from "../../src/guests/amd/isa/opcode.js";
import { allOpcodes } from "../../src/guests/amd/isa/opcodes.js";
import { reasonUntranslated } from "../../src/guests/amd/lift/untranslated.js";
import { allLayouts } from "../../src/guests/maxwell/isa/layout.js";
import * as maxwell from "../../src/guests/maxwell/lift/table.js";
import { GCN_PROBE_SETS } from "../conformance/gcn/sets.js";
import { readStore } from "../conformance/harness/store.js";
import * as rdna2 from "../conformance/rdna2/coverage.js";
import { ROWS } from "../conformance/rows.js";

const DATA = "docs/conformance/coverage.json";

interface Guest {
  /** Each instruction, with the reason if it is not translated. */
  instructions: [name: string, refusal: string | undefined][];
  /** The best first. Each gives the names that it has judged, unless it cannot tell now. */
  witnesses: Record<string, () => Iterable<string> | undefined>;
}

/** The instructions of the cases in which every check passed. */
function passedIn(...rows: string[]): string[] | undefined {
  const stores = rows.map(readStore);
  if (!stores.every((store, at) => store.size > 0 && ROWS[rows[at]!]!.suite.cases().every((name) => store.has(name))))
    return undefined;
  const passed = stores
    .flatMap((store) => [...store.values()])
    .filter((all) => all.every(({ outcome }) => outcome === "passed"));
  return passed.flat().flatMap(({ instructions = [] }) => instructions);
}

/** The mnemonics in the tests that run assembled code and check its results. */
function maxwellTested(): string[] {
  const files = ["models.ts", "flow.test.ts", "memory.test.ts", "images.test.ts", "drawing.test.ts"];
  const text = files.map((name) => readFileSync(`tests/maxwell/${name}`, "utf8")).join();
  return text.replace(/\/\/.*|\/\*.*/g, "").match(/(?<![.\w])[A-Z]\w+/g)!;
}

function amdInstructions(chip: Chip): Guest["instructions"] {
  return allOpcodes(chip).map((each) => [each.name, rdna2.isTranslated(each) ? undefined : reasonUntranslated(each)]);
}

const GUESTS: Record<string, Guest> = {
  RDNA2: {
    instructions: amdInstructions("gfx1030"),
    witnesses: {
      "its source on lavapipe": () => passedIn("random", "pictures"),
      "the values in piglit's OpenCL tests": () => passedIn("opencl"),
      "only a model-written reading of the manual": rdna2.probedOpcodes,
    },
  },
  GCN: {
    instructions: amdInstructions("gfx700"),
    witnesses: {
      "its source on lavapipe, or piglit": () => passedIn("gcn-pictures", "gcn-shader-tests"),
      "the values in piglit's OpenCL tests": () => passedIn("gcn-opencl"),
      "only a model-written reading of the manual": () => rdna2.probedOpcodes(GCN_PROBE_SETS),
    },
  },
  Maxwell: {
    instructions: [...new Set(allLayouts().map(({ mnemonic }) => mnemonic))]
      .sort()
      .map((name) => [name, maxwell.isTranslated(name) ? undefined : maxwell.REFUSALS[name]]),
    witnesses: {
      "its source on lavapipe, or piglit": () => passedIn("maxwell-piglit", "maxwell-random", "maxwell-transitions"),
      "only a model-written reading of the open sources": maxwellTested,
    },
  },
};

const lists: Record<string, Record<string, string>> = JSON.parse(readFileSync(DATA, "utf8"));
let page = `# Instruction coverage

\`npm run generate coverage\` writes this page and [coverage.json](coverage.json), which lists each translated instruction
under the best witness that it has. Occurring in code whose results were right does not show that every path through an
instruction ran. No guest GPU has confirmed the models. An instruction that is not translated stops a shader with exit 3.
`;
for (const [guest, { instructions, witnesses }] of Object.entries(GUESTS)) {
  let left = instructions.filter(([, refusal]) => refusal === undefined).map(([name]) => name);
  page += `\n## ${guest}\n\nOf ${instructions.length}, ${left.length} are translated.\n\n| Judged by | Instructions |\n|---|--:|\n`;
  const kept = lists[guest];
  lists[guest] = {};
  for (const [witness, judged] of Object.entries({ ...witnesses, nothing: () => left })) {
    const names = new Set(judged() ?? kept?.[witness]?.split(" "));
    const own = left.filter((name) => names.has(name));
    left = left.filter((name) => !names.has(name));
    lists[guest][witness] = own.join(" ");
    page += `| ${witness} | ${own.length} |\n`;
  }
  page += "\n| Not translated | Why |\n|---|---|\n";
  for (const reason of new Set(instructions.flatMap(([, refusal]) => refusal ?? []))) {
    const names = instructions.filter(([, refusal]) => refusal === reason).map(([name]) => `\`${name}\``);
    page += `| ${names.join(" ")} | ${reason} |\n`;
  }
}
writeFileSync(DATA, `${JSON.stringify(lists, null, 2)}\n`);
writeFileSync("docs/conformance/coverage.md", page);
