/**
 * One program for a graph, as SPIR-V with no merges and as LLVM IR. Every block stirs one word and branches on a bit of
 * it, so there is a phi at every join.
 */

import { Builder } from "../../src/ir/builder.js";
import { Func } from "../../src/ir/func.js";
import { op } from "../../src/ir/ops/index.js";
import { U32 } from "../../src/ir/types.js";
import { constructSsa } from "../../src/opt/ssa.js";
import { emitSpirv } from "../../src/targets/spirv/emit.js";
import { wordShader } from "../../tools/corpus/graphs/programs.js";

const MULTIPLIER = 1664525;

export function spirvProgram(graph: readonly number[][]): Uint32Array {
  const fn = new Func(null, U32);
  const b = new Builder(fn);
  const word = fn.addVariable(U32, "word");
  const blocks = graph.map(() => fn.addBlock());
  b.setVar(word, fn.addParameter(U32));
  b.jump(blocks[0]!);
  graph.forEach((successors, id) => {
    b.block = blocks[id]!;
    const stirred = b.op(op.iadd, b.op(op.imul, b.getVar(word), b.u32(MULTIPLIER)), b.u32(1 + (id % 256)));
    b.setVar(word, stirred);
    const [first, second] = successors.map((successor) => blocks[successor]!);
    if (!first) b.terminate(op.returnValue, [stirred]);
    else if (!second) b.jump(first);
    else b.branch(b.op(op.slt, stirred, b.u32(0)), first, second);
  });
  constructSsa(fn);
  return emitSpirv(wordShader(() => [fn])).words;
}

export function llvmProgram(graph: readonly number[][]): string {
  const incoming = graph.map((_, id) => (id === 0 ? ["[%seed, %entry]"] : []));
  graph.forEach((successors, id) => {
    for (const successor of successors) incoming[successor]!.push(`[%out${id}, %b${id}]`);
  });
  const lines = ["define i32 @f(i32 %seed) {", "entry:", "br label %b0"];
  graph.forEach(([first, second], id) => {
    const sources = incoming[id]!;
    lines.push(`b${id}:`);
    if (sources.length > 1) lines.push(`%in${id} = phi i32 ${sources.join(", ")}`);
    const word = sources.length > 1 ? `%in${id}` : sources[0]!.slice(1).split(",")[0];
    lines.push(
      `%product${id} = mul i32 ${word}, ${MULTIPLIER}`,
      `%out${id} = add i32 %product${id}, ${1 + (id % 256)}`,
    );
    if (first === undefined) lines.push(`ret i32 %out${id}`);
    else if (second === undefined) lines.push(`br label %b${first}`);
    else lines.push(`%bit${id} = icmp slt i32 %out${id}, 0`, `br i1 %bit${id}, label %b${first}, label %b${second}`);
  });
  return `${lines.join("\n")}\n}\n`;
}
