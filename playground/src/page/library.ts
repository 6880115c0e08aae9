/** The list of the shaders in a folder or a file, with its search. A worker of its own makes it. */
import type { NamedBlob, Row, Session, Shader, Source } from "../protocol.js";
import { Compiler } from "./compiler.js";
import { byId, counted } from "./dom.js";

const PAGE = 200;

type Listed = Row & { index: number; text: string };

const ORDERS: Readonly<Record<string, (a: Listed, b: Listed) => number>> = {
  "as found": () => 0,
  "largest first": (a, b) => b.bytes - a.bytes,
  "smallest first": (a, b) => a.bytes - b.bytes,
};

/** `>4k` and `<200` are sizes in bytes. Any other word must be in the name, the stage or the hash. */
function testOf(term: string): (row: Listed) => boolean {
  const [, relation, digits, unit] = /^([<>])(\d+(?:\.\d+)?)([km]?)b?$/.exec(term) ?? [];
  if (!relation) return ({ text }) => text.includes(term);
  const bound = Number(digits) * 1024 ** ["", "k", "m"].indexOf(unit!);
  return ({ bytes }) => (relation === "<" ? bytes < bound : bytes > bound);
}

export class Library {
  private readonly worker = new Compiler();
  private readonly list = byId<HTMLSelectElement>("rows");
  private readonly search = byId<HTMLInputElement>("search");
  private readonly order = byId<HTMLSelectElement>("order");
  private rows: Listed[] = [];
  private filesLeft = 0;
  private limit = PAGE;
  /** The row that was last asked for, and the one that is open. */
  private wanted: number | undefined;
  private chosen: number | undefined;
  /** What the user has made of each row, so that names and states last while another is open. */
  private readonly edited = new Map<number, Source>();

  constructor(
    private readonly open: (source: Source) => void,
    private readonly fail: (error: unknown) => void,
  ) {
    this.order.replaceChildren(...Object.keys(ORDERS).map((name) => new Option(name)));
    this.search.oninput = this.order.onchange = () => this.draw(PAGE);
    byId("more").onclick = () => this.draw(this.limit + PAGE);
    this.list.onchange = () => this.choose(Number(this.list.value)).catch(fail);
  }

  clear(): void {
    this.worker.abandon();
    this.empty();
  }

  remember(session: Session): void {
    if (this.chosen !== undefined) this.edited.set(this.chosen, session);
  }

  async openFiles(files: NamedBlob[], current: Session | undefined): Promise<void> {
    // A scan that is still going would take the first rows of these files for its own.
    if (this.worker.isBusy) this.clear();
    const completed = await this.worker.ask("shelve", files, current, current?.shown ?? 0);
    if (completed) return this.open(completed);
    await this.fill(true);
    if (this.rows.length === 0 && this.filesLeft === 0) throw new Error("There is no shader among these files.");
  }

  /** For a shader that is open already. Files that were given meanwhile come first. */
  async listEntries(shader: Shader): Promise<void> {
    if (this.worker.isBusy) return;
    await this.worker.ask("shelveShader", shader);
    await this.fill(false);
  }

  private empty(): void {
    [this.rows, this.filesLeft, this.wanted, this.chosen, this.search.value] = [[], 0, undefined, undefined, ""];
    this.edited.clear();
    this.draw(PAGE);
  }

  private async fill(opens: boolean): Promise<void> {
    this.empty();
    const { rows } = this;
    let opened: Promise<void> | undefined;
    do {
      const scan = await this.worker.ask("scan");
      for (const row of scan.rows) {
        const text = `${row.name} ${row.stage} ${row.aliases}`.toLowerCase();
        rows.push({ ...row, index: rows.length, text });
      }
      if (rows !== this.rows) return;
      this.filesLeft = scan.filesLeft;
      if (opens && rows.length > 0) opened ??= this.choose(0).catch(this.fail);
      this.draw(this.limit);
    } while (this.filesLeft > 0);
    await opened;
  }

  private async choose(index: number): Promise<void> {
    const { rows } = this;
    this.list.value = String(index);
    this.wanted = index;
    const source = this.edited.get(index) ?? (await this.worker.ask("take", index));
    if (rows !== this.rows || index !== this.wanted) return;
    this.chosen = index;
    this.open(source);
  }

  private draw(limit: number): void {
    this.limit = limit;
    const tests = (
      this.search.value
        .toLowerCase()
        .replace(/([<>])\s+/g, "$1")
        .match(/\S+/g) ?? []
    ).map(testOf);
    const found = this.rows.filter((row) => tests.every((test) => test(row))).sort(ORDERS[this.order.value]);
    const options = found.slice(0, limit).map(({ name, stage, bytes, index }) => {
      const text = `${stage.padEnd(10)} ${bytes.toLocaleString("en").padStart(7)} B  ${name}`;
      return new Option(text.replaceAll(" ", "\u00a0"), String(index), false, index === this.wanted);
    });
    const isSame = (option: HTMLOptionElement, at: number): boolean => option.value === this.list.options[at]!.value;
    // A list that is left alone keeps its place while the scan goes on.
    if (options.length !== this.list.length || !options.every(isSame)) this.list.replaceChildren(...options);
    const all = counted(this.rows.length, "shader");
    const reading = this.filesLeft > 0 ? `, ${counted(this.filesLeft, "file")} to go` : "";
    byId("found").textContent = (tests.length > 0 ? `${found.length.toLocaleString("en")} of ${all}` : all) + reading;
    byId("more").hidden = found.length <= limit;
    byId("library").hidden = this.rows.length < 2 && this.filesLeft === 0;
  }
}
