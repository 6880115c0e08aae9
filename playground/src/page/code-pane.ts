/** A read-only pane of text. It tells which offsets the pointer or the cursor is on, and lights up those of others. */
import { standardKeymap } from "@codemirror/commands";
import { HighlightStyle, StreamLanguage, syntaxHighlighting } from "@codemirror/language";
import { EditorState, type Extension, StateEffect, StateField } from "@codemirror/state";
import { Decoration, type DecorationSet, EditorView, highlightSpecialChars, keymap } from "@codemirror/view";
import { tags } from "@lezer/highlight";
import type { LinkedText } from "../protocol.js";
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
const setLit = StateEffect.define<DecorationSet>();
const litLines = StateField.define<DecorationSet>({
  create: () => Decoration.none,
  update: (lit, { effects }) => effects.find((effect) => effect.is(setLit))?.value ?? lit,
  provide: (field) => EditorView.decorations.from(field),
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
  ) {
    this.extensions = [
      EditorState.readOnly.of(true),
      EditorView.contentAttributes.of({ "aria-label": label, inputmode: "none" }),
      keymap.of(standardKeymap),
      highlightSpecialChars(),
      language,
      syntaxHighlighting(HighlightStyle.define(STYLES)),
      litLines,
      EditorView.domEventHandlers({ mousemove: (event, view) => this.pointAt(view.posAtCoords(event, false)) }),
      // The view cannot be updated from inside its own update.
      EditorView.updateListener.of(
        ({ selectionSet, state }) => selectionSet && queueMicrotask(() => this.pointAt(state.selection.main.head)),
      ),
    ];
    this.view = new EditorView({ parent, extensions: this.extensions });
    links.add(this);
  }

  show(text: LinkedText | undefined): void {
    this.shown = text;
    this.pointedLine = 0;
    this.view.setState(EditorState.create({ doc: text?.text, extensions: this.extensions }));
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
    if (scrolls && positions.length > 0) this.reveal(positions[0]!);
  }

  /** Scrolls the pane alone: the editor's own way would scroll the page too. */
  private reveal(position: number): void {
    const { scrollDOM } = this.view;
    const { top, bottom } = this.view.lineBlockAt(position);
    const isVisible = top >= scrollDOM.scrollTop && bottom <= scrollDOM.scrollTop + scrollDOM.clientHeight;
    if (!isVisible) scrollDOM.scrollTop = top - scrollDOM.clientHeight / 3;
  }

  private pointAt(position: number): void {
    const line = this.view.state.doc.lineAt(position).number;
    if (this.shown === undefined || (line === this.pointedLine && this.links.isSource(this))) return;
    this.pointedLine = line;
    const { starts, offsets } = this.shown;
    this.links.point(this, offsets.subarray(starts[line - 1], starts[line]));
  }
}
