/** Finds the names and decorations of each id. Decoration groups are dissolved into their targets. */
import type { Annotation, Decorated, Operand } from "../../ir/module.js";
import type { StructType } from "../../ir/types.js";
import { type Binary, type Instruction, malformed } from "../../spirv-binary/binary.js";
import { SpvOp } from "../../spirv-binary/enums.js";
import { decodeString } from "../../spirv-binary/words.js";
import { addTo } from "../../support/maps.js";

/** Turns the words of an instruction, from an index on, into operands. */
export type OperandReader = (instruction: Instruction, from: number) => Operand[];

interface Note {
  readonly instruction: Instruction;
  /** The member of a struct that it is about, or `WHOLE`. */
  readonly member: number;
  /** Index of the name, or of the decoration. */
  readonly at: number;
}

const WHOLE = -1;

export class Annotations {
  private readonly notes = new Map<number, Note[]>();
  private readonly grouped = new Set<number>();

  constructor(private readonly binary: Binary) {}

  /** Takes the instruction if it is a name or a decoration. */
  take(instruction: Instruction): boolean {
    const { words } = this.binary;
    const { operands, end } = instruction;
    const target = words[operands]!;
    switch (instruction.opcode) {
      case SpvOp.Name:
      case SpvOp.Decorate:
      case SpvOp.DecorateId:
      case SpvOp.DecorateString:
        addTo(this.notes, target, { instruction, member: WHOLE, at: operands + 1 });
        return true;
      case SpvOp.MemberName:
      case SpvOp.MemberDecorate:
      case SpvOp.MemberDecorateString:
      case SpvOp.MemberDecorateIdEXT:
        addTo(this.notes, target, { instruction, member: words[operands + 1]!, at: operands + 2 });
        return true;
      case SpvOp.GroupDecorate:
        for (let at = operands + 1; at < end; at++) this.applyGroup(target, words[at]!, WHOLE);
        return true;
      case SpvOp.GroupMemberDecorate:
        for (let at = operands + 1; at < end; at += 2) this.applyGroup(target, words[at]!, words[at + 1]!);
        return true;
      default:
        return instruction.opcode === SpvOp.DecorationGroup;
    }
  }

  has(id: number): boolean {
    return this.notes.has(id);
  }

  /** Gives `target` the name and decorations of an id. */
  apply<Target extends Decorated>(id: number, target: Target, readOperands: OperandReader): Target {
    const { words } = this.binary;
    for (const { instruction, member, at } of this.notesOf(id)) {
      const part = member === WHOLE ? target : (target as Partial<StructType>).members?.[member];
      if (part === undefined) throw malformed(instruction, `is about member ${member} of %${id}, which has none such`);
      if (isName(instruction)) part.name = decodeString(words, at);
      else part.decorations.push(annotationOf(instruction, words[at]!, readOperands(instruction, at + 1), member));
    }
    return target;
  }

  /** Groups may give an id the same decoration twice, which is not valid once they are dissolved. */
  private notesOf(id: number): Iterable<Note> {
    const notes = this.notes.get(id) ?? [];
    if (!this.grouped.has(id)) return notes;
    const keyOf = ({ instruction, member, at }: Note): string =>
      `${isName(instruction)} ${member} ${this.binary.words.subarray(at, instruction.end)}`;
    return new Map(notes.map((note) => [keyOf(note), note])).values();
  }

  private applyGroup(group: number, id: number, member: number): void {
    this.grouped.add(id);
    for (const note of this.notes.get(group)?.slice() ?? []) {
      if (!isName(note.instruction)) addTo(this.notes, id, { ...note, member });
    }
  }
}

function isName({ opcode }: Instruction): boolean {
  return opcode === SpvOp.Name || opcode === SpvOp.MemberName;
}

function annotationOf({ opcode }: Instruction, kind: number, operands: Operand[], member: number): Annotation {
  if (opcode === SpvOp.Decorate || opcode === SpvOp.MemberDecorate) return { kind, operands };
  const isGroupOnMember = opcode === SpvOp.DecorateString && member !== WHOLE;
  return { kind, operands, opcode: isGroupOnMember ? SpvOp.MemberDecorateString : opcode };
}

export function undecorated(): Decorated {
  return { name: null, decorations: [] };
}
