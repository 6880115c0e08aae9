/** A read-only pane of text. It tells which offsets the pointer or the cursor is on, and lights up those of others. */
import { standardKeymap } from "@codemirror/commands";
import { HighlightStyle, StreamLanguage, syntaxHighlighting } from "@codemirror/language";
import { EditorState, type Extension, StateEffect, type StateEffectType, StateField } from "@codemirror/state";
import { Decoration, type DecorationSet, EditorView, highlightSpecialChars, keymap } from "@codemirror/view";
import { tags } from "@lezer/highlight";
import type { LinkedText, Trace } from "../protocol.js";
import type { Linked, Links } from "./links.js";

/** One set of rules serves all five languages. The first that matches wins. */
const TOKENS: readonly (readonly [RegExp, string | null])[] = [
  [/^\/\/.*/, "comment"],
  [/^"(\\.|[^"\\])*"/, "string"],
  [
    /^(if|else|while|loop|continuing|switch|case|default|break|continue|return|discard|for|do|layout|precise|fn|func|let|var|const|struct)\b/,
    "keyword",
  ],
  [/^(Op[A-Z]\w*|([sv]|ds|buffer|image|global|flat)_[a-z]\w*(?=\s|$)|exp(?= )|[A-Z]{3,}\d*I?\b|@\w+)/, "keyword"],
  [
    /^([uif]\d\d(x\d)?|bool|(u?int|u?long|float|half|double)\d?|[biud]?vec\d\w?|mat\d(x\d)?\w?|void|array)\b/,
    "typeName",
  ],
  [/^\d[\w.]*/, "number"],
  [/^[%\w]+/, null],
];

const language = StreamLanguage.define({
  token(stream) {
    if (stream.sol() && stream.match(/^[\da-f]{4,} {2}/)) return "comment";
    const rule = TOKENS.find(([pattern]) => stream.match(pattern));
    if (rule === undefined) stream.next();
    return rule?.[1] ?? null;
  },
});

const STYLES = (["comment", "string", "keyword", "typeName", "number"] as const).map((name) => ({
  tag: tags[name],
  class: name,
}));

const LIT = Decoration.line({ class: "lit" });

/** Decorations of lines, which an effect replaces all at once. */
function lineLayer(): [StateEffectType<DecorationSet>, Extension] {
  const set = StateEffect.define<DecorationSet>();
  const field = StateField.define<DecorationSet>({
    create: () => Decoration.none,
    update: (old, { effects }) => effects.find((effect) => effect.is(set))?.value ?? old,
    provide: (self) => EditorView.decorations.from(self),
  });
  return [set, field];
}

const [setLit, litLines] = lineLayer();
const [setValues, valueLines] = lineLayer();

/** Scrolls the pane alone to a lit line, once the lines are measured. The editor's own way would scroll the page too. */
const revealing = EditorView.scrollHandler.of((view, { head }, { y }) => {
  if (y !== "center") return false;
  const { scrollDOM } = view;
  const { top, bottom } = view.lineBlockAt(head);
  const isVisible = top >= scrollDOM.scrollTop && bottom <= scrollDOM.scrollTop + scrollDOM.clientHeight;
  if (!isVisible) scrollDOM.scrollTop = top - scrollDOM.clientHeight / 3;
  return true;
});

export class CodePane implements Linked {
  private readonly view: EditorView;
  private readonly extensions: Extension;
  private shown: LinkedText | undefined;
  private pointedLine = 0;

  constructor(
    parent: HTMLElement,
    label: string,
    private readonly links: Links,
    /** Hears of the word at the cursor, and whether the user asks to edit it. */
    readonly onWord?: (word: string, edits: boolean) => void,
  ) {
    this.extensions = [
      EditorState.readOnly.of(true),
      EditorView.contentAttributes.of({ "aria-label": label, tabindex: "0", inputmode: "none" }),
      keymap.of([...standardKeymap, { key: "F2", run: () => this.tellWord(true) }]),
      highlightSpecialChars(),
      language,
      syntaxHighlighting(HighlightStyle.define(STYLES)),
      litLines,
      valueLines,
      revealing,
      EditorView.domEventHandlers({
        mousemove: (event, view) => this.pointAt(view.posAtCoords(event, false)),
        dblclick: () => this.tellWord(true),
      }),
      // The view cannot be updated from inside its own update.
      EditorView.updateListener.of(
        ({ selectionSet, state }) =>
          selectionSet &&
          queueMicrotask(() => {
            this.pointAt(state.selection.main.head);
            this.tellWord(false);
          }),
      ),
    ];
    this.view = new EditorView({ parent, extensions: this.extensions });
    links.add(this);
  }

  show(text: LinkedText | undefined): void {
    const { view } = this;
    // A renamed text takes the other's place where that is scrolled to.
    const top = this.shown && view.scrollDOM.scrollTop;
    this.shown = text;
    this.pointedLine = 0;
    view.setState(EditorState.create({ doc: text?.text, extensions: this.extensions }));
    view.scrollDOM.scrollTop = top ?? 0;
    this.links.refresh(this);
  }

  light(wanted: ReadonlySet<number>, scrolls: boolean): void {
    if (this.shown === undefined) return;
    const { starts, offsets } = this.shown;
    const positions: number[] = [];
    for (let at = 0, line = 0; at < offsets.length; at++) {
      if (!wanted.has(offsets[at]!)) continue;
      while (starts[line + 1]! <= at) line++;
      const { from } = this.view.state.doc.line(line + 1);
      if (positions.at(-1) !== from) positions.push(from);
    }
    this.view.dispatch({ effects: setLit.of(Decoration.set(positions.map((from) => LIT.range(from)))) });
    if (scrolls && positions.length > 0)
      this.view.dispatch({ effects: EditorView.scrollIntoView(positions[0]!, { y: "center" }) });
  }

  /** Puts values under the lines, each of which stands for one instruction. */
  annotate(values: Trace["lines"] | undefined): void {
    const { offsets = [] } = this.shown ?? {};
    const { doc } = this.view.state;
    const marks = [...(values ? offsets : [])].flatMap((offset, line) => {
      const { text, count = 1 } = values!.get(offset) ?? {};
      if (text === undefined) return [];
      const attributes = { "data-value": count > 1 ? `${text} ×${count}` : text };
      return Decoration.line({ attributes }).range(doc.line(line + 1).from);
    });
    this.view.dispatch({ effects: setValues.of(Decoration.set(marks)) });
  }

  private tellWord(edits: boolean): boolean {
    const { state } = this.view;
    const word = state.wordAt(state.selection.main.head);
    if (word) this.onWord?.(state.sliceDoc(word.from, word.to), edits);
    return word !== null && this.onWord !== undefined;
  }

  private pointAt(position: number): void {
    const line = this.view.state.doc.lineAt(position).number;
    if (this.shown === undefined || (line === this.pointedLine && this.links.isSource(this))) return;
    this.pointedLine = line;
    const { starts, offsets } = this.shown;
    this.links.point(this, offsets.subarray(starts[line - 1], starts[line]));
  }
}
