/**
 * Gives a block of words typed members. Words first become rows, of which the code may take vectors. Then what it did
 * take of each row becomes a member.
 *
 *   uvec4 data[2]      →      vec3 c3_0;  float c3_c;  layout(offset = 20) int c3_14;
 */
import { Uses } from "../../../analysis/uses.js";
import type { Inst } from "../../../ir/inst.js";
import { annotation, type Global } from "../../../ir/module.js";
import { op } from "../../../ir/ops/index.js";
import { storageOf } from "../../../ir/pointers.js";
import {
  F32,
  type MatrixType,
  matrixType,
  partCount,
  pointerType,
  scalarOf,
  structType,
  type Type,
  U32,
  vectorType,
} from "../../../ir/types.js";
import { Decoration, StorageClass } from "../../../spirv-binary/enums.js";
import { times } from "../../../support/lists.js";
import { groupBy } from "../../../support/maps.js";
import { glslOp } from "../ops.js";
import type { GlslStage } from "../stage.js";
import { Graph, selectionOf } from "./graph.js";
import { memberName, namedOffsets } from "./naming.js";
import { columnOf } from "./products.js";

const offsetOf = (field: Inst): number => glslOp.field.of(field).offset;
const fieldsByBlock = ({ c }: GlslStage): Map<Global, Inst[]> =>
  groupBy(c.fn.withOp(glslOp.field), (field) => glslOp.field.of(field).block);

/** The first word and the count of each vector that a row can hold, the longest first. */
const SPANS = [
  [0, 4],
  [0, 3],
  [0, 2],
  [2, 2],
] as const;

export function formRows(stage: GlslStage): void {
  const graph = new Graph(stage);
  for (const [block, fields] of fieldsByBlock(stage)) {
    const named = namedOffsets(stage, block);
    for (const [row, words] of groupBy(fields, (field) => offsetOf(field) & ~15)) {
      for (const [first, count] of SPANS) {
        const offset = row + 4 * first;
        const inside = words.filter((word) => offsetOf(word) >= offset && offsetOf(word) < offset + 4 * count);
        const isOne =
          inside.every((word) => word.forward === null && word.type === inside[0]!.type) &&
          !times(count - 1, (at) => offset + 4 + 4 * at).some((at) => named.has(at));
        if (inside.length === 0 || !isOne) continue;
        const vector = graph.make(inside[0]!.block!, glslOp.field, vectorType(scalarOf(inside[0]!.type), count), [], {
          block,
          offset,
        });
        for (const word of inside) graph.replace(word, graph.select(vector, [(offsetOf(word) - offset) / 4]));
      }
    }
  }
  graph.finish();
}

interface Member {
  offset: number;
  type: Type;
  /** Replaces what it stands for, given its value. */
  adopt(value: Inst): void;
}

export function declareFields(stage: GlslStage): void {
  const { module, fn } = stage.c;
  const uses = new Uses(fn);
  const graph = new Graph(stage);
  const entry = fn.blocks[0]!;
  const built = fn.withOp(op.construct).filter(({ type, args }) => type.kind === "matrix" && args.every(columnOf));
  const matrices = groupBy(built, ({ args }) => columnOf(args[0]!)!.block);
  for (const [block, fields] of fieldsByBlock(stage)) {
    const rest = new Set(fields);
    const own = (matrices.get(block) ?? []).sort((a, b) => b.args.length - a.args.length);
    const members = [...groupBy(own, ({ args }) => columnOf(args[0]!)!.offset).values()].flatMap((alike) =>
      matrixMember(graph, uses, alike, rest),
    );
    const named = namedOffsets(stage, block);
    for (const field of rest) members.push(...rowMembers(graph, uses, field, named.has(offsetOf(field))));
    members.sort((a, b) => a.offset - b.offset);
    const struct = structType(
      members.map(({ offset, type }) => ({
        type,
        name: memberName(stage, block, offset, type),
        decorations: [
          annotation(Decoration.Offset, offset),
          ...(type.kind === "matrix" ? [annotation(Decoration.MatrixStride, 16)] : []),
        ],
      })),
      { decorations: [annotation(Decoration.Block)] },
    );
    const variable = module.addVariable(storageOf(block), struct, block.name, block.decorations);
    module.globals.splice(module.globals.indexOf(block), 0, module.globals.pop()!);
    stage.fieldBlocks.add(variable);
    for (const [index, { offset }] of storageOf(block) === StorageClass.PushConstant ? members.entries() : []) {
      const { name } = stage.reflection.push_constants.find((word) => word.offset === offset) ?? {};
      if (name && name !== struct.members[index]!.name) stage.notes.set(struct.members[index]!, name);
    }
    for (const [index, { type, adopt }] of members.entries()) {
      const pointer = graph.make(entry, op.accessChain, pointerType(storageOf(block), type), [
        fn.global(variable),
        fn.constant(U32, index),
      ]);
      adopt(graph.make(entry, op.load, type, [pointer]));
    }
  }
  graph.finish();
}

/** The components that an instruction takes of a row. */
function taken(user: Inst, row: Inst): readonly number[] {
  return selectionOf(user)?.[1] ?? times(partCount(row.type), (index) => index);
}

/** Gives the users of a row's components from `first` on another vector, or a scalar. */
function redirect(graph: Graph, row: Inst, users: readonly Inst[], first: number, value: Inst): void {
  const selections = users.filter((user) => selectionOf(user));
  const replacements = selections.map((user) =>
    value.type.kind === "vector"
      ? graph.select(
          value,
          taken(user, row).map((index) => index - first),
        )
      : value,
  );
  for (const [index, user] of selections.entries()) graph.replace(user, replacements[index]!);
  if (selections.length < users.length) graph.replace(row, value);
}

function rowMembers(graph: Graph, uses: Uses, row: Inst, isNamed: boolean): Member[] {
  if (row.type.kind !== "vector")
    return [{ offset: offsetOf(row), type: row.type, adopt: (value) => graph.replace(row, value) }];
  const users = uses.of(row);
  const spans = users
    .map((user) => taken(user, row))
    .map((list) => [Math.min(...list), Math.max(...list) + 1] as const);
  const joins = (cut: number): boolean => spans.some(([from, to]) => from < cut && cut < to);
  // A vector that reaches past the second word must start at the first.
  const end = isNamed ? Math.max(...spans.map(([, to]) => to)) : joins(2) ? (joins(3) ? 4 : 3) : joins(1) ? 2 : 1;
  const cuts = [0, ...[1, 2, 3].filter((cut) => cut >= end && !joins(cut)), 4];
  return cuts.slice(1).flatMap((to, index) => {
    const from = cuts[index]!;
    const own = users.filter((_, at) => spans[at]![0] >= from && spans[at]![0] < to);
    const type = to - from > 1 ? vectorType(scalarOf(row.type), to - from) : scalarOf(row.type);
    return own.length === 0
      ? []
      : { offset: offsetOf(row) + 4 * from, type, adopt: (value: Inst) => redirect(graph, row, own, from, value) };
  });
}

/** `alike` start at one place, and the first has the most columns. The rows that it takes leave `rest`. */
function matrixMember(graph: Graph, uses: Uses, alike: readonly Inst[], rest: Set<Inst>): Member[] {
  const rows = alike[0]!.args.map((column) => selectionOf(column)?.[0] ?? column);
  if (!rows.every((row) => rest.has(row))) return [];
  for (const row of rows) rest.delete(row);
  const height = 1 + Math.max(...rows.flatMap((row) => uses.of(row).flatMap((user) => taken(user, row))));
  const type: MatrixType = matrixType(vectorType(F32, height), rows.length);
  const adopt = (value: Inst): void => {
    for (const matrix of alike)
      graph.replace(
        matrix,
        matrix.type === type ? value : graph.make(value.block!, op.construct, matrix.type, [value]),
      );
    for (const [index, row] of rows.entries())
      redirect(graph, row, uses.of(row), 0, graph.make(value.block!, op.extract, type.element, [value], [index]));
  };
  return [{ offset: offsetOf(rows[0]!), type, adopt }];
}
