const PAGE_WORDS = 64;
const PAGE_BYTES = 4 * PAGE_WORDS;

/** A map by the offsets of words in code. Neighbours share a page, so a walk through the code hardly ever hashes. */
export class WordMap<Value> {
  private readonly pages = new Map<number, (Value | undefined)[]>();
  private lastNumber = Number.NaN;
  private lastPage: (Value | undefined)[] | undefined = undefined;

  get(offset: number): Value | undefined {
    return (offset & 3) === 0 ? this.pageOf(offset)?.[(offset >> 2) & (PAGE_WORDS - 1)] : undefined;
  }

  has(offset: number): boolean {
    return this.get(offset) !== undefined;
  }

  /** `offset` must be a multiple of 4. */
  set(offset: number, value: Value): void {
    if (this.pageOf(offset) === undefined) {
      this.lastPage = EMPTY_PAGE.slice();
      this.pages.set(this.lastNumber, this.lastPage);
    }
    this.lastPage![(offset >> 2) & (PAGE_WORDS - 1)] = value;
  }

  private pageOf(offset: number): (Value | undefined)[] | undefined {
    const number = Math.floor(offset / PAGE_BYTES);
    if (number !== this.lastNumber) {
      this.lastNumber = number;
      this.lastPage = this.pages.get(number);
    }
    return this.lastPage;
  }
}

const EMPTY_PAGE = Array.from({ length: PAGE_WORDS }, () => undefined);
