/** Lays a statement tree out as a flowchart. Each statement is a piece that control enters at the top of its axis. */

import { runPasses } from "../../../src/driver/index.js";
import { orderBlocks } from "../../../src/ir/cfg.js";
import type { Func } from "../../../src/ir/func.js";
import { NO_OFFSET } from "../../../src/ir/inst.js";
import { blockName, dumpCondition, dumpSimple } from "../../../src/structure/dump.js";
import { Convergence } from "../../../src/structure/ir/convergence.js";
import { flowGraphOf } from "../../../src/structure/ir/index.js";
import { structurize } from "../../../src/structure/structurize.js";
import type { Condition, LoopStatement, Statement } from "../../../src/structure/tree.js";
import { pastLimit } from "../../../src/support/errors.js";
import type { Chart, ChartNode } from "../protocol.js";
import type { Input } from "./input.js";

/** A picture of more is no help, and slow to draw. */
const MAX_BLOCKS = 1000;
const MAX_LABEL = 40;

// In pixels.
const CHARACTER = 7.3;
const NODE_HEIGHT = 24;
const GAP = 18;
const MARGIN = 14;

interface Piece {
  /** How far it reaches to each side of its axis. */
  left: number;
  right: number;
  height: number;
  /** Whether control can come out at the bottom of its axis. */
  isOpen: boolean;
  draw(x: number, y: number): void;
}

interface Arm {
  caption: string;
  piece: Piece;
  fallsThrough?: boolean;
}

export function chartOf({ shader, options }: Input): Chart {
  const { module } = runPasses(shader, options, "cleanup");
  const functions = module.functions.filter((fn) => fn.blocks.length > 0);
  const blocks = functions.reduce((sum, fn) => sum + fn.blocks.length, 0);
  if (blocks > MAX_BLOCKS) {
    throw pastLimit(`the graph has ${blocks} blocks, and at most ${MAX_BLOCKS} are drawn`, {
      advice: "Read the GLSL instead.",
    });
  }
  const convergence = new Convergence(module.functions);
  const chart: Chart = { width: 0, height: 0, nodes: [], frames: [], edges: [], captions: [] };
  for (const fn of functions) {
    orderBlocks(fn);
    const { body } = structurize(flowGraphOf(fn, convergence), options);
    const piece = new Layout(chart, fn).function(body);
    piece.draw(MARGIN + piece.left, chart.height + MARGIN);
    chart.width = Math.max(chart.width, piece.left + piece.right + 2 * MARGIN);
    chart.height += piece.height + 2 * MARGIN;
  }
  return chart;
}

function leavesOf(condition: Condition): Condition[] {
  if (condition.kind === "not") return leavesOf(condition.operand);
  if (condition.kind === "after") return [condition, ...leavesOf(condition.condition)];
  return "left" in condition ? [...leavesOf(condition.left), ...leavesOf(condition.right)] : [condition];
}

class Layout {
  /** The jumps of the loops and switches that are being drawn, innermost last. */
  private readonly jumps: { from: "loop" | "switch"; nodes: ChartNode[] }[] = [];

  constructor(
    private readonly chart: Chart,
    private readonly fn: Func,
  ) {}

  function(body: readonly Statement[]): Piece {
    return this.framed("function", this.fn.name ?? "function", this.sequence(body));
  }

  private nameOf(block: number): string {
    return this.fn.blocks[block]?.name || blockName(block);
  }

  private offsetsOf(block: number, withCode: boolean): number[] {
    const { insts, terminator } = this.fn.blocks[block]!;
    return [...new Set([...(withCode ? insts : []), terminator!].map(({ offset }) => offset))].filter(
      (each) => each !== NO_OFFSET,
    );
  }

  private edge(path: string, kind: Chart["edges"][number]["kind"] = "flow"): void {
    this.chart.edges.push({ path, kind });
  }

  private node(kind: ChartNode["kind"], text: string, offsets: number[] = [], jumpsFrom?: "loop" | "switch"): Piece {
    const label = text.length > MAX_LABEL ? `${text.slice(0, MAX_LABEL - 1)}…` : text;
    const half = Math.ceil((label.length * CHARACTER) / 2) + 12;
    const draw = (x: number, y: number): void => {
      const node = { kind, label, offsets, x: x - half, y, width: 2 * half, height: NODE_HEIGHT };
      this.chart.nodes.push(node);
      this.jumps.findLast(({ from }) => from === jumpsFrom)?.nodes.push(node);
    };
    return { left: half, right: half, height: NODE_HEIGHT, isOpen: kind !== "jump", draw };
  }

  private sequence(statements: readonly Statement[]): Piece {
    return this.stacked(statements.map((statement) => this.statement(statement)));
  }

  /** Each piece comes after a gap, which holds the arrow into it. */
  private stacked(pieces: readonly Piece[]): Piece {
    const draw = (x: number, top: number): void => {
      let y = top;
      for (const [index, piece] of pieces.entries()) {
        if (pieces[index - 1]?.isOpen ?? true)
          this.edge(`M${x} ${y}v${GAP}`, piece.height === NODE_HEIGHT ? "arrow" : "flow");
        piece.draw(x, y + GAP);
        y += GAP + piece.height;
      }
    };
    return {
      left: pieces.reduce((most, { left }) => Math.max(most, left), MARGIN),
      right: pieces.reduce((most, { right }) => Math.max(most, right), MARGIN),
      height: pieces.reduce((sum, { height }) => sum + GAP + height, 0),
      isOpen: pieces.at(-1)?.isOpen ?? true,
      draw,
    };
  }

  private statement(statement: Statement): Piece {
    const nameOf = (block: number): string => this.nameOf(block);
    switch (statement.kind) {
      case "block":
        return this.node("block", nameOf(statement.block), this.offsetsOf(statement.block, true));
      case "return":
        return this.node("jump", "return", this.offsetsOf(statement.block, false));
      case "break":
      case "continue":
        return this.node("jump", statement.kind, [], statement.kind === "break" ? statement.from : "loop");
      case "loop":
        return this.loop(statement);
      case "if": {
        const leaves = leavesOf(statement.condition);
        const offsets = leaves.flatMap((leaf) =>
          "block" in leaf ? this.offsetsOf(leaf.block, leaf.kind === "after") : [],
        );
        const isGuard = leaves.some((leaf) => !("block" in leaf));
        const test = this.node(isGuard ? "guard" : "test", dumpCondition(statement.condition, nameOf), offsets);
        const yes = { caption: "yes", piece: this.sequence(statement.whenTrue) };
        return this.selection("if", test, [{ caption: "no", piece: this.sequence(statement.whenFalse) }, yes]);
      }
      case "switch": {
        const { selector, cases } = statement;
        const isOwn = selector.kind === "branch";
        const test = isOwn
          ? this.node("test", `${nameOf(selector.block)}?`, this.offsetsOf(selector.block, false))
          : this.node("guard", selector.variable);
        const arms = cases.map(({ values, body, fallsThrough }) => ({
          caption: isOwn ? values.join() : values.map(nameOf).join(),
          piece: this.sequence(body),
          fallsThrough,
        }));
        return this.catching("switch", this.selection("switch", test, arms));
      }
      default:
        return this.node("note", dumpSimple(statement, nameOf));
    }
  }

  /** The test stands over the first arm, and the others follow to its right. */
  private selection(label: string, test: Piece, arms: readonly Arm[]): Piece {
    const axes: number[] = [];
    let right = 0;
    for (const [index, { piece, caption }] of arms.entries()) {
      axes.push(index === 0 ? 0 : right + MARGIN + piece.left);
      right = axes[index]! + Math.max(piece.right, caption.length * CHARACTER + 6, index === 0 ? test.right : 0);
    }
    const armsTop = GAP + test.height + 6;
    const height = armsTop + arms.reduce((most, { piece }) => Math.max(most, piece.height), 0) + GAP;
    const draw = (x: number, y: number): void => {
      this.edge(`M${x} ${y}v${GAP}`, "arrow");
      test.draw(x, y + GAP);
      for (const [index, { piece, caption, fallsThrough }] of arms.entries()) {
        const axis = x + axes[index]!;
        const end = y + armsTop + piece.height;
        this.edge(
          index === 0
            ? `M${x} ${y + GAP + test.height}V${y + armsTop}`
            : `M${x + test.right} ${y + GAP + test.height / 2}H${axis}V${y + armsTop}`,
        );
        this.chart.captions.push({ x: axis + 5, y: y + armsTop + 6, text: caption });
        piece.draw(axis, y + armsTop);
        if (!piece.isOpen) continue;
        const next = x + (axes[index + 1] ?? 0);
        if (fallsThrough)
          this.edge(`M${axis} ${end}v6H${axis + piece.right + MARGIN / 2}V${y + armsTop}H${next}`, "arrow");
        else this.edge(`M${axis} ${end}V${y + height}H${x}`);
      }
    };
    const isOpen = label === "switch" || arms.some(({ piece }) => piece.isOpen);
    return this.framed("selection", label, {
      left: Math.max(test.left, arms[0]!.piece.left),
      right,
      height,
      isOpen,
      draw,
    });
  }

  private loop({ body, continuing }: LoopStatement): Piece {
    const first = this.sequence(body);
    const second = this.sequence(continuing);
    const left = Math.max(first.left, second.left) + MARGIN;
    const height = first.height + second.height + 2 * GAP;
    const draw = (x: number, y: number): void => {
      first.draw(x, y);
      second.draw(x, y + first.height);
      const turn = y + first.height + second.height;
      this.edge(`M${x} ${turn}v${GAP / 2}H${x - left}V${y + 4}H${x - 2}`, "arrow");
      for (const node of this.jumps.at(-1)!.nodes.filter(({ label }) => label === "continue")) {
        this.edge(
          `M${node.x} ${node.y + node.height / 2}H${x - left + MARGIN / 2}V${y + first.height + 4}H${x}`,
          "jump",
        );
      }
    };
    const right = Math.max(first.right, second.right);
    return this.framed("loop", "loop", this.catching("loop", { left, right, height, isOpen: true, draw }));
  }

  /** Leads the breaks in a piece down its right side, to its bottom. */
  private catching(from: "loop" | "switch", inner: Piece): Piece {
    const right = inner.right + MARGIN;
    const draw = (x: number, y: number): void => {
      this.jumps.push({ from, nodes: [] });
      inner.draw(x, y);
      for (const node of this.jumps.pop()!.nodes.filter(({ label }) => label === "break")) {
        this.edge(`M${node.x + node.width} ${node.y + node.height / 2}H${x + right}V${y + inner.height}H${x}`, "jump");
      }
    };
    return { ...inner, right, draw };
  }

  private framed(kind: Chart["frames"][number]["kind"], label: string, inner: Piece): Piece {
    const left = Math.max(inner.left, kind === "function" ? 0 : label.length * CHARACTER) + MARGIN;
    const right = Math.max(inner.right + MARGIN, Math.min(label.length, MAX_LABEL) * CHARACTER + MARGIN - left);
    const top = kind === "selection" ? 0 : GAP;
    const height = top + inner.height + MARGIN;
    const draw = (x: number, y: number): void => {
      this.chart.frames.push({ kind, label: label.slice(0, MAX_LABEL), x: x - left, y, width: left + right, height });
      if (kind === "loop") this.edge(`M${x} ${y}v${top}`);
      inner.draw(x, y + top);
      if (inner.isOpen && kind !== "function") this.edge(`M${x} ${y + height - MARGIN}v${MARGIN}`);
    };
    return { left, right, height, isOpen: inner.isOpen, draw };
  }
}
