/** The control stack at run time, for the rare shader in which a pop's target depends on the path taken to it. */
import type { Builder } from "../../../ir/builder.js";
import type { Inst, Variable } from "../../../ir/inst.js";
import { op } from "../../../ir/ops/index.js";
import { arrayType, pointerType, U32 } from "../../../ir/types.js";
import { StorageClass } from "../../../spirv-binary/enums.js";
import type { Token } from "../flow/explore.js";
import { TOKEN_KINDS, type TokenKind } from "../flow/transfers.js";

/** The hardware's stack ends too, and faults there. This is twice what nouveau gives a warp. */
export const STACK_TOKENS = 256;
const KIND_BITS = 3;

/** What the stack holds for a token. */
export function entryOf(token: Token): number {
  return (token.id << KIND_BITS) | TOKEN_KINDS.indexOf(token.kind);
}

export class TokenStack {
  private readonly entries: Inst;
  private readonly height: Variable;

  /** The builder must be in the entry block. */
  constructor(
    private readonly b: Builder,
    bottom: Token,
  ) {
    const type = pointerType(StorageClass.Function, arrayType(U32, STACK_TOKENS));
    this.entries = b.emit(op.local, type, [], [StorageClass.Function]);
    this.height = b.fn.addVariable(U32, "tokens");
    b.store(b.accessChain(this.entries, b.u32(0)), b.u32(entryOf(bottom)));
    b.setVar(this.height, b.u32(1));
  }

  /** On a full stack the thread ends. */
  push(token: Token): void {
    const { b } = this;
    const height = b.getVar(this.height);
    const [fault, room] = [b.fn.addBlock(), b.fn.addBlock()];
    b.branch(b.op(op.ult, height, b.u32(STACK_TOKENS)), room, fault);
    b.block = fault;
    b.terminate(op.return);
    b.block = room;
    b.store(b.accessChain(this.entries, height), b.u32(entryOf(token)));
    b.setVar(this.height, b.op(op.iadd, height, b.u32(1)));
  }

  /** Gives the entry of the nearest token of a kind. Flow recovery has shown that there is one. */
  pop(kind: TokenKind): Inst {
    const { b } = this;
    const [height, entry] = b.doWhile([b.getVar(this.height), b.u32(0)], ([above]) => {
      const index = b.op(op.isub, above!, b.u32(1));
      const found = b.load(b.accessChain(this.entries, index));
      const foundKind = b.op(op.bitAnd, found, b.u32(2 ** KIND_BITS - 1));
      return { values: [index, found], again: b.op(op.ine, foundKind, b.u32(TOKEN_KINDS.indexOf(kind))) };
    });
    b.setVar(this.height, height!);
    return entry!;
  }
}
