/** The module's variables and constants: how the code names each, and their declarations. */
import { Inst, NO_OFFSET } from "../../ir/inst.js";
import { annotationValue, type Decorated, type EntryPoint, type Global } from "../../ir/module.js";
import { op } from "../../ir/ops/index.js";
import { storageOf } from "../../ir/pointers.js";
import { specOperation } from "../../ir/spirv-rows.js";
import { memberType, pointeeOf, type StructType, structType, type Type } from "../../ir/types.js";
import { BuiltIn, Decoration, ExecutionModel, ImageFormat, SpvOp, StorageClass } from "../../spirv-binary/enums.js";
import { nameOf, opcodeName } from "../../spirv-binary/grammar.js";
import { getOrMake } from "../../support/maps.js";
import { atom, type Expression, postfix, swizzled } from "../text/expression.js";
import { has, isBlock, layoutOf, type Packing } from "./blocks.js";
import { builtInOf, glslBuiltIn, holdsBuiltIns, PER_VERTEX } from "./built-ins.js";
import { Operands } from "./operands.js";
import { spellOperation } from "./operations.js";
import { notInGlsl } from "./ops.js";
import { formatQualifiers, layoutQualifiers, qualified, wordQualifiers } from "./qualifiers.js";
import type { Spelling, Spelt } from "./spelling.js";

const { Input, Output, Uniform, StorageBuffer, PushConstant, Workgroup } = StorageClass;

const STORAGE_WORDS: Readonly<Record<number, string>> = {
  [StorageClass.UniformConstant]: "uniform",
  [Input]: "in",
  [Output]: "out",
  [Uniform]: "uniform",
  [StorageBuffer]: "buffer",
  [PushConstant]: "uniform",
  [Workgroup]: "shared",
  [StorageClass.Private]: "",
};

interface UsedBuiltIn {
  global: Global;
  /** The variable, or its member. */
  holder: Decorated;
  type: Type;
}

/** How device addresses of one type are used. */
export interface Reference {
  alignment: number;
  isVolatile: boolean;
}

export class Variables {
  /** Specialisation constants, each after those that it follows from. */
  readonly constants: string[] = [];
  private readonly constantNames = new Map<Global, Spelt>();
  private readonly builtIns = new Map<Decorated, UsedBuiltIn>();
  /** Blocks with no instance name. */
  private readonly open = new Set<Global>();

  constructor(
    readonly spelling: Spelling,
    readonly entry: EntryPoint,
    globals: readonly Global[],
    private readonly notes: ReadonlyMap<Decorated, string>,
  ) {
    for (const global of globals) {
      if (holdsBuiltIns(global)) continue;
      const block = pointeeOf(global);
      const isOpen =
        isBlock(block) && !global.name && globals.filter((other) => innermost(pointeeOf(other)) === block).length === 1;
      if (!isOpen) {
        spelling.global(global);
        continue;
      }
      this.open.add(global);
      spelling.openUp(block);
      for (const index of block.members.keys()) spelling.member(block, index);
    }
  }

  /** Whether it has no name of its own, but only with its first indexes. */
  needsIndexes(global: Global): boolean {
    return (
      this.open.has(global) || (holdsBuiltIns(global) && (this.isPerVertex(global) || builtInOf(global) === undefined))
    );
  }

  value(global: Global): Spelt {
    if (global.kind === "variable") return this.start(global, []).start;
    if (global.kind === "constant" && global.type.kind !== "array")
      return this.spelling.constant(global.type, global.value!);
    if (global.opcode === SpvOp.Undef || global.opcode === SpvOp.ConstantNull) return this.spelling.zero(global.type);
    return getOrMake(this.constantNames, global, () => this.declareConstant(global));
  }

  /** The start of a path from a variable, its type, and how many of the indexes that has taken. */
  start(global: Global, indexes: readonly (number | Expression)[]): { start: Expression; type: Type; taken: number } {
    let type = pointeeOf(global);
    if (this.open.has(global)) {
      const index = indexes[0] as number;
      return { start: atom(this.spelling.member(type as StructType, index)), type: memberType(type, index)!, taken: 1 };
    }
    if (!holdsBuiltIns(global)) return { start: atom(this.spelling.global(global)), type, taken: 0 };
    let [holder, taken, vertex]: [Decorated, number, string] = [global, 0, ""];
    if (this.isPerVertex(global)) {
      const index = indexes[taken++]!;
      vertex = `gl_${STORAGE_WORDS[storageOf(global)]}[${typeof index === "number" ? index : index.text}].`;
      type = memberType(type, 0)!;
    }
    if (type.kind === "struct") {
      const member = type.members[indexes[taken++] as number]!;
      [holder, type] = [member, member.type];
    }
    this.builtIns.set(holder, { global, holder, type });
    return { start: atom(vertex + this.builtInName(builtInOf(holder)!, storageOf(global))), type, taken };
  }

  private isPerVertex(global: Global): boolean {
    const { model } = this.entry;
    const isArrayed =
      storageOf(global) === Input
        ? model >= ExecutionModel.TessellationControl && model <= ExecutionModel.Geometry
        : model === ExecutionModel.TessellationControl;
    return isArrayed && PER_VERTEX.includes(builtInOf(global) ?? BuiltIn.Position);
  }

  private builtInName(builtIn: number, storage: number): string {
    const { name, extension } = glslBuiltIn(builtIn);
    const { model } = this.entry;
    if (extension) this.spelling.needing(extension, null);
    const isLayer = builtIn === BuiltIn.Layer || builtIn === BuiltIn.ViewportIndex;
    if (isLayer && model < ExecutionModel.Geometry) this.spelling.needing("ARB_shader_viewport_layer_array", null);
    const isIn =
      builtIn === BuiltIn.SampleMask || (builtIn === BuiltIn.PrimitiveId && model === ExecutionModel.Geometry);
    return isIn && storage === Input ? `${name}In` : name;
  }

  private declareConstant(global: Global): Spelt {
    const { spelling } = this;
    if (builtInOf(global) === BuiltIn.WorkgroupSize) return atom("gl_WorkGroupSize");
    const id = annotationValue(global.decorations, Decoration.SpecId);
    const isDerived = global.kind === "opaque" && id === undefined && (specOperation(global) || global.value === null);
    const value = isDerived ? this.derived(global) : spelling.constant(global.type, global.value!);
    const name = spelling.global(global);
    const declared = qualified(
      id === undefined ? [] : [`constant_id = ${id}`],
      value.text.includes("BitsTo") ? "" : "const",
      spelling.declaration(global.type, name),
    );
    this.constants.push(`${declared} = ${value.text};`);
    return atom(name);
  }

  private derived(global: Global): Spelt {
    const isComposite = global.opcode === SpvOp.ConstantComposite;
    const { row, args, literals } =
      specOperation(isComposite ? ({ ...global, opcode: SpvOp.SpecConstantComposite } as Global) : global) ?? {};
    if (!row) throw notInGlsl(opcodeName(global.opcode));
    const leaves = args!.map((arg) => new Inst(0, op.global, arg.type, [], arg, NO_OFFSET));
    const values = args!.map((arg) => this.value(arg));
    const isVector = args![0]?.type.kind === "vector";
    if (row === op.extract)
      return isVector ? swizzled(values[0]!, literals!) : postfix(values[0]!, `[${literals!.join("][")}]`);
    const value = spellOperation(
      new Operands(this.spelling, new Inst(0, row, global.type, leaves, literals, NO_OFFSET), values),
    );
    if (!value) throw notInGlsl(`specialisation constants made by ${row.name}`);
    return value;
  }

  /** Array lengths may be specialisation constants, which are declared first. */
  private declareLengths(type: Type): void {
    if (type.kind === "struct") for (const member of type.members) this.declareLengths(member.type);
    if (type.kind !== "array") return;
    if (typeof type.count === "object" && type.count) this.value(type.count);
    this.declareLengths(type.element);
  }

  private noted(thing: Decorated, line: string): string {
    return this.notes.has(thing) ? `${line} // ${this.notes.get(thing)}` : line;
  }

  declare(global: Global): string[] {
    return holdsBuiltIns(global)
      ? []
      : this.declaration(global).map((line, index) => (index === 0 ? this.noted(global, line) : line));
  }

  private declaration(global: Global): string[] {
    const { spelling } = this;
    const storage = storageOf(global);
    const type = pointeeOf(global);
    const element = innermost(type);
    this.declareLengths(type);
    if (STORAGE_WORDS[storage] === undefined) throw notInGlsl(`${nameOf(StorageClass, storage)} variables`);
    if (type.kind === "array" && type.count === null) spelling.needing("EXT_nonuniform_qualifier", null);
    const isStageVariable = storage === Input || storage === Output;
    const layout = layoutQualifiers(global, isStageVariable);
    const words = wordQualifiers(global, spelling).filter(
      (word) => storage !== StorageClass.Private || word !== "readonly",
    );
    if (isBlock(element)) return this.declareBlock(global, element, layout, words);
    if (element.kind === "image" && element.sampled === 2) {
      layout.push(...formatQualifiers(element));
      const isRead = element.format === ImageFormat.Unknown && !words.includes("writeonly");
      if (isRead) spelling.needing("EXT_shader_image_load_formatted", null);
    }
    const first = storage === Output ? null : global.initializer;
    const initial = !first
      ? ""
      : storage === Workgroup
        ? spelling.needing("EXT_null_initializer", " = {}")
        : ` = ${this.initialValue(first)}`;
    return [
      `${qualified(layout, ...words, STORAGE_WORDS[storage]!, spelling.declaration(type, spelling.global(global)))}${initial};`,
    ];
  }

  private initialValue(global: Global): string {
    return (global.kind === "constant" ? this.spelling.constant(global.type, global.value!) : this.value(global)).text;
  }

  private declareBlock(global: Global, block: StructType, layout: string[], words: string[]): string[] {
    const { spelling } = this;
    const storage = has(block, Decoration.BufferBlock) ? StorageBuffer : storageOf(global);
    if (storage === PushConstant) layout.push("push_constant");
    if (storage === Workgroup) spelling.needing("EXT_shared_memory_block", null);
    const usual = storage === Input || storage === Output ? undefined : storage === Uniform ? "std140" : "std430";
    const name = spelling.names.of({}, block.name, "Block");
    let lengths = "";
    for (let type = pointeeOf(global); type.kind === "array"; type = type.element)
      lengths += `[${spelling.length(type.count)}]`;
    const instance = this.open.has(global) ? "" : ` ${spelling.global(global)}${lengths}`;
    return this.blockLines(block, usual, layout, words, `${STORAGE_WORDS[storage]} ${name}`, instance);
  }

  private blockLines(
    block: StructType,
    usual: Packing | undefined,
    layout: string[],
    words: string[],
    title: string,
    instance: string,
  ): string[] {
    const { spelling } = this;
    const placed = usual && layoutOf(block, usual);
    if (placed && placed.packing !== usual) layout.push(placed.packing);
    if (placed?.packing === "scalar" || (placed?.packing === "std430" && usual === "std140"))
      spelling.needing("EXT_scalar_block_layout", null);
    const own = block.members.map((member) => wordQualifiers(member, spelling));
    const common = usual ? (own[0] ?? []).filter((word) => own.every((list) => list.includes(word))) : [];
    const shared = [...new Set([...words, ...common])];
    const members = block.members.map((member, index) => {
      const declared = spelling.declaration(member.type, spelling.member(block, index));
      const rest = own[index]!.filter((word) => !shared.includes(word));
      return `${qualified(placed ? placed.members[index]! : layoutQualifiers(member, true), ...rest, declared)};`;
    });
    const head = qualified(layout, ...shared, title);
    if (members.length === 1) return [`${head} { ${members[0]} }${instance};`];
    return [
      `${head} {`,
      ...members.map((member, index) => this.noted(block.members[index]!, `  ${member}`)),
      `}${instance};`,
    ];
  }

  /** The blocks that device addresses lead to. Declaring one may bring up another. */
  declareReferences(uses: ReadonlyMap<Type, Reference>): string[] {
    const lines: string[] = [];
    for (const [pointee, name] of this.spelling.references) {
      const { alignment = 4, isVolatile = false } = uses.get(pointee) ?? {};
      const block = isBlock(pointee) ? pointee : structType([{ type: pointee, name: "value", decorations: [] }]);
      const layout = ["buffer_reference", `buffer_reference_align = ${alignment}`];
      lines.push(...this.blockLines(block, "std430", layout, isVolatile ? ["volatile"] : [], `buffer ${name}`, ""));
    }
    return lines;
  }

  /** Built-ins are declared again only for their lengths and qualifiers. */
  declareBuiltIns(): string[] {
    const { spelling } = this;
    const lines: string[] = [];
    const isOut = ({ global }: UsedBuiltIn): boolean => storageOf(global) === Output;
    const used = [...this.builtIns.values()].sort((a, b) => builtInOf(a.holder)! - builtInOf(b.holder)!);
    for (const group of [used.filter((each) => !isOut(each)), used.filter(isOut)]) {
      const members = group.filter(({ holder }) => PER_VERTEX.includes(builtInOf(holder)!));
      const feedback = ({ holder }: UsedBuiltIn): string[] =>
        layoutQualifiers(holder, true).filter((word) => word.startsWith("xfb"));
      const texts = members.map((each) => {
        const declared = spelling.declaration(each.type, glslBuiltIn(builtInOf(each.holder)!).name);
        return `${qualified(
          feedback(each).filter((word) => word.includes("offset")),
          has(each.holder, Decoration.Invariant) && isOut(each) ? "invariant" : "",
          declared,
        )};`;
      });
      const [first] = members;
      const word = first && STORAGE_WORDS[storageOf(first.global)]!;
      const isSized = members.some((each) => each.type.kind === "array" || feedback(each).length > 0);
      if (isSized && this.entry.model === ExecutionModel.Fragment) lines.push(...texts.map((text) => `in ${text}`));
      else if (isSized) {
        const buffer = members
          .flatMap(({ global }) => layoutQualifiers(global, false))
          .filter((text) => text.startsWith("xfb"));
        lines.push(
          `${qualified([...new Set(buffer)], word!, "gl_PerVertex")} { ${texts.join(" ")} }${this.isPerVertex(first!.global) ? ` gl_${word}[]` : ""};`,
        );
      } else if (texts[0]?.startsWith("invariant") && !this.isPerVertex(first!.global)) {
        lines.push(`invariant ${glslBuiltIn(builtInOf(first!.holder)!).name};`);
      }
    }
    return lines;
  }
}

function innermost(type: Type): Type {
  return type.kind === "array" ? innermost(type.element) : type;
}
