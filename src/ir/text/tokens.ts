/** Cuts the text form into tokens, and steps through them. */
import { badInput, type WaveliftError } from "../../support/errors.js";

/** The token that ends each line that has any. */
export const END = "\n";

const TOKEN = /"(?:[^"\\]|\\.)*"|;.*|->|-?\d[\w.]*(?:(?<=e)[+-]\d+)?|[%@&^$!]?[\w.]+|\S/g;

export class Tokens {
  position = 0;
  private readonly texts: string[] = [];
  private readonly lines: number[] = [];

  constructor(text: string) {
    for (const [index, line] of text.split("\n").entries()) {
      const found = (line.match(TOKEN) ?? []).filter((token) => token[0] !== ";");
      if (found.length === 0) continue;
      for (const token of [...found, END]) {
        this.texts.push(token);
        this.lines.push(index + 1);
      }
    }
  }

  get isDone(): boolean {
    return this.position >= this.texts.length;
  }

  /** A coming token, or the empty string past the last. */
  peek(ahead = 0): string {
    return this.texts[this.position + ahead] ?? "";
  }

  next(): string {
    if (this.isDone) throw this.error("the text ends too early");
    return this.texts[this.position++]!;
  }

  /** Steps over the next token if it is `token`. */
  take(token: string): boolean {
    const matches = this.peek() === token;
    if (matches) this.position++;
    return matches;
  }

  expect(token: string): void {
    if (!this.take(token)) throw this.unexpected(describe(token));
  }

  skipLine(): void {
    while (this.next() !== END);
  }

  /** Items with commas between them, up to and including `close`. */
  list<Item>(close: string, item: () => Item): Item[] {
    const items: Item[] = [];
    if (this.take(close)) return items;
    do items.push(item());
    while (this.take(","));
    this.expect(close);
    return items;
  }

  /** Reads something at another position, and comes back. */
  at<Result>(position: number, read: () => Result): Result {
    const saved = this.position;
    this.position = position;
    const result = read();
    this.position = saved;
    return result;
  }

  unexpected(wanted: string): WaveliftError {
    return this.error(`expected ${wanted}, found ${describe(this.peek())}`);
  }

  error(message: string): WaveliftError {
    return badInput(`line ${this.lines[this.position] ?? this.lines.at(-1) ?? 1}: ${message}`);
  }
}

function describe(token: string): string {
  return token === END || token === "" ? "the end of the line" : `\`${token}\``;
}
