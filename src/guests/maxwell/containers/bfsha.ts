/** A shader archive: shading models, each a BNSH with the names of its bindings and the options of its programs. */
import { hex } from "../../../support/bytes.js";
import { getOrMake } from "../../../support/maps.js";
import type { Names } from "../../guest.js";
import type { Stage } from "../../state.js";
import { readBnsh, type Variation } from "./bnsh.js";
import type { Collection } from "./collection.js";
import { NVN, placeOf } from "./conventions.js";
import { ResourceFile, unlessDamaged } from "./resource-file.js";

const VERSION_4 = {
  model: { bytes: 0xc0, blocks: 0x48, programs: 0x60, bnsh: 0x80, programCount: 0xac, keyWords: 0xb0 },
  program: { bytes: 0x30, blockSlots: 0x08, variation: 0x10 },
  /** Where an option has its word of the key, and then its shift. */
  optionWord: 0x1e,
  slotColumns: 4,
};
type Layout = typeof VERSION_4;

const VERSION_8: Layout = {
  model: { bytes: 0x100, blocks: 0x58, programs: 0x88, bnsh: 0xa8, programCount: 0xe8, keyWords: 0xea },
  program: { bytes: 0x40, blockSlots: 0x10, variation: 0x20 },
  optionWord: 0x1e,
  slotColumns: 6,
};

const LAYOUTS: Readonly<Record<number, Layout>> = {
  4: VERSION_4,
  5: { ...VERSION_4, program: { ...VERSION_4.program, bytes: 0x38 } },
  7: {
    ...VERSION_4,
    model: { bytes: 0xe8, blocks: 0x48, programs: 0x78, bnsh: 0x98, programCount: 0xd8, keyWords: 0xda },
    program: { bytes: 0x38, blockSlots: 0x08, variation: 0x18 },
  },
  8: VERSION_8,
  9: { ...VERSION_8, optionWord: 0x24 },
};

const COLUMNS: readonly Stage[] = ["vertex", "geometry", "fragment", "compute", "tess-control", "tess-evaluation"];
const OPTION_LISTS = [0x08, 0x18];
const SAMPLER_NAMES = 0x40;

export function readBfsha(bytes: Uint8Array, prefix: string, found: Collection): void {
  const file = new ResourceFile(bytes, "BFSHA", (major) => major in LAYOUTS);
  const layout = LAYOUTS[file.major]!;
  const archive = file.i64(0x20);
  for (const [index, at] of file.array(archive + 0x10, file.count(archive + 0x18), layout.model.bytes).entries()) {
    const name = prefix + (unlessDamaged(() => file.string(at)) || `model${index}`);
    found.attempt(name, () => {
      const bnsh = file.embedded(at + layout.model.bnsh);
      found.allowance.spend(bnsh.length);
      const variations = unlessDamaged(() => new Model(file, layout, at).variations(found));
      readBnsh(bnsh, `${name}/`, found, variations);
    });
  }
}

class Model {
  constructor(
    private readonly file: ResourceFile,
    private readonly layout: Layout,
    private readonly at: number,
  ) {}

  /** By their offsets in the BNSH. */
  variations({ allowance }: Collection): Map<number, Variation[]> {
    const { file, at } = this;
    const { model, program } = this.layout;
    const programs = file.array(at + model.programs, file.u16(at + model.programCount), program.bytes);
    allowance.spend(programs.length * program.bytes);
    const variations = new Map<number, Variation[]>();
    for (const [index, start] of programs.entries()) {
      getOrMake(variations, file.i64(start + program.variation) - file.i64(at + model.bnsh), () => []).push({
        index,
        options: (only) => unlessDamaged(() => this.options(index, only)) ?? {},
        names: (stage) => this.names(start, stage),
      });
    }
    return variations;
  }

  private options(program: number, only: string | undefined): Record<string, string> {
    const { file, at, layout } = this;
    const keyBytes = 4 * (file.u8(at + layout.model.keyWords) + file.u8(at + layout.model.keyWords + 1));
    const key = file.i64(at + layout.model.programs + 8) + program * keyBytes;
    const options = OPTION_LISTS.flatMap((list) => file.array(at + list, file.count(at + list + 8), 0x28));
    return Object.fromEntries(
      options
        .filter((option) => only === undefined || file.string(option) === only)
        .map((option) => {
          const bits = file.u32(key + 4 * file.u8(option + layout.optionWord)) & file.u32(option + 0x20);
          const choice = bits >>> file.u8(option + layout.optionWord + 1);
          return [file.string(option), choice < file.count(option + 8) ? file.key(option + 8, choice) : `#${choice}`];
        }),
    );
  }

  private names(program: number, stage: Stage): Names {
    const { file, at, layout } = this;
    const isStated = file.major >= 9;
    const columns = isStated ? file.u8(at + 0xff) : layout.slotColumns;
    const column = isStated ? file.u8(at + 0xf9 + COLUMNS.indexOf(stage)) : COLUMNS.indexOf(stage);
    const names: Names = {};
    if (column >= columns) return names;
    const slot = (table: number, row: number): number => file.u32(file.i64(table) + 4 * (row * columns + column)) | 0;
    for (const [row, name] of file.keys(at + SAMPLER_NAMES).entries()) {
      const place = placeOf(NVN, "texture", slot(program, row), stage);
      if (place) names[place] = name;
    }
    const blocks = at + layout.model.blocks;
    for (const [row, name] of file.keys(blocks + 8).entries()) {
      const place = placeOf(NVN, "uniforms", slot(program + layout.program.blockSlots, row), stage);
      if (!place || place in names) continue;
      names[place] = name;
      const block = file.i64(blocks) + 0x20 * row;
      for (const [index, member] of file.keys(block + 8).entries()) {
        const offset = file.u16(file.i64(block) + 0x10 * index + 0x0c) - 1;
        if (offset >= 0) names[`${place}[${hex(offset)}]`] = member;
      }
    }
    return names;
  }
}
