/** What one request knows of guest memory or of a constant bank, and which of that it has used. */
import { badInput } from "../../support/errors.js";

export const PAGE_BYTES = 4096;
/** Of one fact. */
const LARGEST_HOLE = 1 << 24;

const [UNKNOWN, MAPPED, HOLE] = [0, 1, 2];

interface Page {
  bytes: Uint8Array;
  states: Uint8Array;
  used: Uint8Array;
}

/** Without bytes it is a hole, in which no aligned word can be read. */
export interface Run {
  where: number;
  size: number;
  bytes?: Uint8Array;
}

export class Pages {
  private readonly pages = new Map<number, Page>();

  /** What was known first stays, since the guest goes on changing its memory. */
  learn({ where, size, bytes }: Run): void {
    if (!bytes && size > LARGEST_HOLE) throw badInput(`a hole may be up to ${LARGEST_HOLE >> 20} MiB long`);
    this.eachPart(where, size, (page, start, end, done) => {
      if (!page.states.includes(MAPPED) && !page.used.includes(1)) {
        page.states.fill(bytes ? MAPPED : HOLE, start, end);
        if (bytes) page.bytes.set(bytes.subarray(done, done + end - start), start);
        return;
      }
      for (let at = start; at < end; at++) {
        if (page.states[at] === MAPPED || page.used[at]) continue;
        page.states[at] = bytes ? MAPPED : HOLE;
        page.bytes[at] = bytes?.[done + at - start] ?? 0;
      }
    });
  }

  /** Null where it is known not to be mapped. */
  read(where: number, size: number): Uint8Array | null | undefined {
    const bytes = new Uint8Array(size);
    let [isMapped, hasHole] = [true, false];
    this.eachPart(where, size, ({ states, bytes: known }, start, end, done) => {
      bytes.set(known.subarray(start, end), done);
      for (let at = start; at < end; at++) {
        isMapped &&= states[at] === MAPPED;
        hasHole ||= states[at] === HOLE && (at & ~3) >= start && (at | 3) < end;
      }
    });
    if (!isMapped && !hasHole) return undefined;
    this.eachPart(where, size, ({ used, states }, start, end) => {
      for (let at = start; at < end; at++) if (isMapped || states[at] === HOLE) used[at] = 1;
    });
    return isMapped ? bytes : null;
  }

  /** Whether all of the page around an address is known. */
  hasPage(where: number): boolean {
    return this.pages.get(Math.floor(where / PAGE_BYTES))?.states.includes(UNKNOWN) === false;
  }

  /** All that is known of the aligned lines in which something was used. */
  usedRuns(line: number): Run[] {
    const runs: Run[] = [];
    for (const [number, { bytes, states, used }] of [...this.pages].sort(([a], [b]) => a - b)) {
      if (!used.includes(1)) continue;
      const kept = new Uint8Array(PAGE_BYTES);
      for (let at = used.indexOf(1); at >= 0; ) {
        const start = at - (at % line);
        kept.set(states.subarray(start, start + line), start);
        at = used.indexOf(1, start + line);
      }
      for (let start = 0, end = 1; start < PAGE_BYTES; start = end++) {
        while (end < PAGE_BYTES && kept[end] === kept[start]) end++;
        if (kept[start] === UNKNOWN) continue;
        const where = number * PAGE_BYTES + start;
        runs.push({ where, size: end - start, ...(kept[start] === MAPPED && { bytes: bytes.slice(start, end) }) });
      }
    }
    return runs;
  }

  private eachPart(where: number, size: number, visit: (page: Page, start: number, end: number, done: number) => void) {
    for (let done = 0; done < size; ) {
      const [number, start] = [Math.floor((where + done) / PAGE_BYTES), (where + done) % PAGE_BYTES];
      const end = Math.min(PAGE_BYTES, start + size - done);
      if (!this.pages.has(number)) {
        const [bytes, states, used] = [0, 1, 2].map(() => new Uint8Array(PAGE_BYTES));
        this.pages.set(number, { bytes: bytes!, states: states!, used: used! });
      }
      visit(this.pages.get(number)!, start, end, done);
      done += end - start;
    }
  }
}
