/** Nintendo's shader container: variations, each a program of up to six stages. */
import { hasSignature } from "../../../support/bytes.js";
import { badInput, unsupported } from "../../../support/errors.js";
import { getOrMake } from "../../../support/maps.js";
import type { EntryUse, Names } from "../../guest.js";
import type { Stage } from "../../state.js";
import type { Collection, FoundShader } from "./collection.js";
import { conventionalNames, NVN, placeOf } from "./conventions.js";
import { readNvnShader } from "./nvn.js";
import { ResourceFile, unlessDamaged } from "./resource-file.js";

const BLOCK = 0x60;
const NVN_API = 4;
const STAGES: readonly Stage[] = ["vertex", "tess-control", "tess-evaluation", "geometry", "fragment", "compute"];

/** What the file around a BNSH says of one of its variations. */
export interface Variation {
  /** Its index among the outer file's programs. */
  index: number;
  options: EntryUse["options"];
  names(stage: Stage): Names;
}

/** `outer` goes by each variation's offset. */
export function readBnsh(
  bytes: Uint8Array,
  prefix: string,
  found: Collection,
  outer: ReadonlyMap<number, readonly Variation[]> = new Map(),
): void {
  const file = new ResourceFile(bytes, "BNSH", (major) => major === 2);
  if (!hasSignature(bytes, "grsc", BLOCK)) throw badInput("the BNSH file lacks its grsc block", { offset: BLOCK });
  const api = file.u16(BLOCK + 0x10);
  if (api !== NVN_API) throw unsupported(`the BNSH file is for the graphics API ${api}, and NVN's is ${NVN_API}`);
  const variations = file.array(BLOCK + 0x20, file.u32(BLOCK + 0x1c), 0x40);
  const shaders = new Map<string, FoundShader>();
  for (const [index, variation] of variations.entries()) {
    const program = file.i64(variation + 0x10);
    if (program === 0) continue;
    const nameOf = (stage: string, number: number): string =>
      `${prefix}${stage}${variations.length > 1 ? `-${number}` : ""}`;
    const addStage = (stage: Stage, column: number): void => {
      const at = file.i64(program + 8 + 8 * column);
      if (at === 0) return;
      const shader = getOrMake(shaders, file.slice(at + 8, 24).join(), () =>
        readNvnShader(
          file.slice(file.i64(at + 0x10), file.u32(at + 0x18)),
          file.slice(file.i64(at + 0x08), file.u32(at + 0x1c)),
        ),
      );
      for (const use of outer.get(variation) ?? [undefined]) {
        found.add(shader, { name: nameOf(stage, use?.index ?? index), options: use?.options }, () => ({
          ...conventionalNames(NVN, stage),
          ...unlessDamaged(() => reflectedNames(file, program, column)),
          ...unlessDamaged(() => use?.names(stage)),
        }));
      }
    };
    found.attempt(nameOf("program", index), () => {
      file.slice(program, 8 + 8 * STAGES.length);
      for (const [column, stage] of STAGES.entries())
        found.attempt(nameOf(stage, index), () => addStage(stage, column));
    });
  }
}

function reflectedNames(file: ResourceFile, program: number, column: number): Names {
  const table = file.i64(program + 0x78);
  const at = table && file.i64(table + 8 * column);
  const names: Names = {};
  if (at === 0) return names;
  const stage = STAGES[column]!;
  const places = [
    (slot: number) => `input${slot}`,
    (slot: number) => `output${slot}`,
    ...(["texture", "uniforms", "storage"] as const).map((kind) => (slot: number) => placeOf(NVN, kind, slot, stage)),
  ];
  for (const [kind, place] of places.entries()) {
    const first = kind === 0 ? 0 : file.u32(at + 0x24 + 4 * kind);
    for (const [index, name] of file.keys(at + 8 * kind).entries()) {
      const slot = file.u32(file.i64(at + 0x38) + 4 * (first + index)) | 0;
      const key = slot < 0 ? undefined : place(slot);
      if (key) names[key] = name;
    }
  }
  return names;
}
