import { list, truncate } from "../../../support/lists.js";
import type { Piece, Pieces } from "./pieces.js";

/** A map by piece that is filled and emptied many times. */
export class PieceMap<Value> {
  /** In the order of their first `set`. */
  readonly keys = list<Piece>();
  private readonly values: (Value | undefined)[];

  constructor(pieces: Pieces) {
    this.values = pieces.all.map(() => undefined);
  }

  get(piece: Piece): Value | undefined {
    return this.values[piece.id];
  }

  has(piece: Piece): boolean {
    return this.values[piece.id] !== undefined;
  }

  set(piece: Piece, value: Value): void {
    if (!this.has(piece)) this.keys.push(piece);
    this.values[piece.id] = value;
  }

  clear(): void {
    for (const { id } of this.keys) this.values[id] = undefined;
    truncate(this.keys, 0);
  }
}
