/** Shows what a run left: a picture, or buffers with the words that changed. */
import type { Outcome } from "../protocol.js";
import { element } from "./dom.js";
import { type PictureHost, showPicture } from "./picture-pane.js";

const WORDS_PER_ROW = 4;
const MAX_ROWS = 64;

const FORMATS: Readonly<Record<string, (view: DataView, at: number) => string>> = {
  unsigned: (view, at) => String(view.getUint32(at, true)),
  signed: (view, at) => String(view.getInt32(at, true)),
  hex: (view, at) => view.getUint32(at, true).toString(16).padStart(8, "0"),
  float: (view, at) => String(Number(view.getFloat32(at, true).toPrecision(6))),
};

export function showOutcome(parent: HTMLElement, outcome: Outcome, host: PictureHost): void {
  const note = element("p", { class: "note" }, [outcome.note]);
  if (outcome.kind === "picture") showPicture(parent, outcome, host);
  else parent.replaceChildren(note, ...(outcome.kind === "buffers" ? buffers(outcome.buffers) : []));
}

type Buffer = (Outcome & { kind: "buffers" })["buffers"][number];

function buffers(all: readonly Buffer[]): HTMLElement[] {
  const select = element(
    "select",
    {},
    Object.keys(FORMATS).map((name) => new Option(name)),
  );
  const tables = element("div");
  const fill = (): void => tables.replaceChildren(...all.map((buffer) => table(buffer, select.value)));
  select.onchange = fill;
  fill();
  return [element("label", {}, ["Words as ", select]), tables];
}

/** Of a long buffer, the rows that changed, or else the first. */
function table({ name, before, after }: Buffer, format: string): HTMLTableElement {
  const [old, fresh] = [before, after].map((bytes) => new DataView(bytes.buffer, bytes.byteOffset, bytes.length)) as [
    DataView,
    DataView,
  ];
  const isChanged = (at: number): boolean => old.getUint32(at) !== fresh.getUint32(at);
  const rowBytes = 4 * WORDS_PER_ROW;
  const wordsFrom = (start: number): number[] =>
    Array.from({ length: WORDS_PER_ROW }, (_, index) => start + 4 * index).filter((at) => at + 4 <= after.length);
  const starts = Array.from({ length: Math.ceil(after.length / rowBytes) }, (_, row) => row * rowBytes);
  const changed = starts.filter((start) => wordsFrom(start).some(isChanged));
  const shown = (starts.length > MAX_ROWS && changed.length > 0 ? changed : starts).slice(0, MAX_ROWS);
  const rows = shown.map((start) =>
    element("tr", {}, [
      element("th", { scope: "row" }, [start.toString(16).padStart(4, "0")]),
      ...wordsFrom(start).map((at) => {
        const text = FORMATS[format]!(fresh, at);
        return element("td", {}, [
          isChanged(at) ? element("mark", { title: `was ${FORMATS[format]!(old, at)}` }, [text]) : text,
        ]);
      }),
    ]),
  );
  const extent = shown.length < starts.length ? `, ${shown.length} of ${starts.length} rows` : "";
  return element("table", { class: "words" }, [
    element("caption", {}, [`${name} (${changed.length > 0 ? "changes marked" : "unchanged"}${extent})`]),
    ...rows,
  ]);
}
