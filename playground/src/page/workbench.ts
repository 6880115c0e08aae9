/** The panes, kept in step with one session. A pane is fetched and filled only once it can be seen. */

import { getOrMake } from "../../../src/support/maps.js";
import { stateOf } from "../json.js";
import type { LinkedText, Session, Summary, Trace } from "../protocol.js";
import type { CodePane } from "./code-pane.js";
import { Compiler } from "./compiler.js";
import { byId, element, fillSelect, messageOf } from "./dom.js";
import { withShader, withState } from "./edits.js";
import type { GraphPane } from "./graph-pane.js";
import { Links } from "./links.js";
import type { PictureHost } from "./picture-pane.js";
import { wireRenaming } from "./renaming.js";
import { wireTabs } from "./tabs.js";

interface Pane {
  clear(): void;
  /** Gives the function that shows what it has fetched, which is not called if the session has moved on. */
  fetch(session: Session): Promise<() => void>;
}

const bodyOf = (pane: string): HTMLElement => byId(pane).querySelector(".body")!;

export function showError(message: string): void {
  byId("error").textContent = message;
}

export class Workbench {
  readonly compiler = new Compiler();
  session: Session | undefined;
  private readonly links = new Links();
  private readonly panes = new Map<string, Pane>();
  /** For each pane, a token of its last fill. */
  private readonly filled = new Map<string, object>();
  private readonly pass = byId<HTMLSelectElement>("pass");
  private readonly texts = new Map<string, CodePane>();
  /** Those of the pixel that is pointed at. */
  private values: Trace["lines"] | undefined;
  private isReady = false;
  /** Someone else's shader may never end, so it runs only when asked. */
  private mayRun = false;
  private summary: Summary | undefined;
  /** The last form of this source that compiled, which an edit that does not can go back to. */
  private compiled: { session: Session; summary: Summary } | undefined;

  /** `changed` hears of each session that the user makes of the last. */
  constructor(private readonly changed: (session: Session) => void) {
    const { compiler, links } = this;
    this.addText("listing", (session) => compiler.ask("listing", session));
    this.addText("ir", (session) => compiler.ask("ir", session, this.pass.value || "lift"));
    const onWord = wireRenaming((from, to) => this.rename(from, to));
    this.addText("glsl", (session) => compiler.ask("glsl", session), onWord);
    this.addText("spirv", (session) => compiler.ask("spirv", session));
    this.addText("wgsl", (session) => compiler.ask("wgsl", session));
    let graph: GraphPane | undefined;
    this.panes.set("graph", {
      clear: () => graph?.show(undefined),
      async fetch(session) {
        const [{ GraphPane }, chart] = await Promise.all([import("./graph-pane.js"), compiler.ask("graph", session)]);
        graph ??= new GraphPane(bodyOf("graph"), links);
        return () => graph!.show(chart);
      },
    });
    this.addPlain("waves", async (session) => {
      const [{ showWaves }, waves] = await Promise.all([import("./waves-pane.js"), compiler.ask("waves", session)]);
      return () => showWaves(bodyOf("waves"), waves, links);
    });
    this.addPlain("result", (session) => this.fetchResult(session));
    // It is not cleared, so that a field keeps the focus while its value compiles.
    this.panes.set("state", { clear() {}, fetch: (session) => this.fetchState(session) });
    for (const list of document.querySelectorAll("[role=tablist]")) wireTabs(list, () => this.fillVisible());
    this.pass.onchange = () => this.refill("ir");
    byId("undo").onclick = () => {
      this.edit(this.compiled!.session);
      byId("state-tab").focus();
    };
  }

  /** Leaves nothing to show, save or share. */
  close(): void {
    this.reset(undefined);
    this.compiled = undefined;
    this.showSummary(undefined);
    bodyOf("state").replaceChildren();
    byId("summary").textContent = "Nothing is open";
  }

  async open(session: Session, mayRun: boolean): Promise<void> {
    this.compiled = undefined;
    this.mayRun = mayRun;
    bodyOf("state").replaceChildren();
    await this.compile(session);
  }

  edit(session: Session): void {
    this.changed(session);
    void this.compile(session);
  }

  private async compile(session: Session): Promise<void> {
    const isFirst = this.session === undefined;
    this.reset(session);
    byId("summary").textContent = "Compiling…";
    // The first picture does not share the network with the editor and the other targets.
    if (isFirst && this.mayRun) await this.fill("result");
    if (this.session !== session) return;
    const summary = await this.compiler.ask("summary", session).catch((error) => showError(messageOf(error)));
    if (summary) this.compiled = { session, summary };
    this.showSummary(summary ?? undefined);
    this.isReady = true;
    this.fillVisible();
  }

  /** For a change that only one pane shows, and that cannot stop a compilation. */
  private amend(session: Session): void {
    this.session = session;
    if (this.summary) this.compiled = { session, summary: this.summary };
    this.changed(session);
  }

  private async rename(from: string, to: string): Promise<void> {
    if (!this.session) return;
    const names = await this.compiler.ask("rename", this.session, from, to);
    this.amend(withShader(this.session, { names }));
    this.refill("glsl");
  }

  private addText(name: string, ask: (session: Session) => Promise<LinkedText>, onWord?: CodePane["onWord"]): void {
    this.panes.set(name, {
      clear: () => this.texts.get(name)?.show(undefined),
      fetch: async (session) => {
        const [{ CodePane }, text] = await Promise.all([import("./code-pane.js"), ask(session)]);
        const make = () => new CodePane(bodyOf(name), byId(`${name}-tab`).textContent, this.links, onWord);
        return () => {
          getOrMake(this.texts, name, make).show(text);
          this.showValues(this.values);
        };
      },
    });
  }

  private addPlain(name: string, fetch: Pane["fetch"]): void {
    this.panes.set(name, { clear: () => bodyOf(name).replaceChildren(), fetch });
  }

  private reset(session: Session | undefined): void {
    this.compiler.abandon();
    this.session = session;
    this.isReady = false;
    this.values = undefined;
    this.filled.clear();
    this.links.point(undefined, []);
    for (const [name, { clear }] of this.panes) {
      clear();
      this.setStatus(name, "", session !== undefined);
    }
    showError("");
    byId("rename-problem").textContent = "";
    byId("name").textContent = session?.name ?? "";
    byId<HTMLButtonElement>("share").disabled = session === undefined;
    const stages = session?.pipeline ? session.shaders : [];
    byId("stage").replaceChildren(
      ...stages.map(
        ({ name, entry }, at) =>
          new Option(entry ? `${name}: ${entry}` : name, String(at), false, at === session!.shown),
      ),
    );
    byId("stage-choice").hidden = stages.length === 0;
  }

  private showSummary(summary: Summary | undefined): void {
    const { description = "Not compiled", passes = ["lift"], assumptions = [] } = summary ?? {};
    this.summary = summary;
    byId("summary").textContent = description;
    byId("assumed").textContent = assumptions.length > 0 ? String(assumptions.length) : "";
    byId("undo").hidden = summary !== undefined || this.compiled === undefined;
    for (const button of document.querySelectorAll<HTMLButtonElement>("[data-saves]")) button.disabled = !summary;
    fillSelect(this.pass, passes, this.pass.value);
  }

  private setStatus(pane: string, message: string, isBusy: boolean): void {
    byId(pane).setAttribute("aria-busy", String(isBusy));
    byId(pane).querySelector(":scope > .problem:not([id])")!.textContent = message;
  }

  private fillVisible(): void {
    for (const name of this.isReady ? this.panes.keys() : []) void this.fill(name);
  }

  private async fill(name: string): Promise<void> {
    if (byId(name).hidden || this.filled.has(name)) return;
    const token = {};
    this.filled.set(name, token);
    this.setStatus(name, "", true);
    let problem = "";
    const show = await this.panes
      .get(name)!
      .fetch(this.session!)
      .catch((error) => {
        // What stops the whole compilation is said once, at the top.
        if (messageOf(error) !== byId("error").textContent) problem = messageOf(error);
      });
    if (this.filled.get(name) !== token) return;
    show?.();
    this.setStatus(name, problem, false);
  }

  private refill(pane: string): void {
    this.filled.delete(pane);
    this.fillVisible();
  }

  private async fetchState(session: Session): Promise<() => void> {
    const { showState } = await import("./state-pane.js");
    const state = stateOf(session, session.shown);
    const assumptions =
      this.summary?.assumptions ?? this.compiled?.summary.assumptions.filter(({ field }) => !(field in state)) ?? [];
    return () =>
      showState(bodyOf("state"), state, assumptions, (edited) => this.edit(withState(this.session!, edited)));
  }

  private pictureHost(): PictureHost {
    const { compiler, links } = this;
    return {
      links,
      tuning: () => this.session!.shaders[this.session!.shown]!.tuning ?? { constants: {}, pictures: [] },
      tune: (tuning) => this.amend(withShader(this.session!, { tuning })),
      draw: () => compiler.ask("run", this.session!),
      trace: async (x, y) => {
        const trace = await compiler.ask("trace", this.session!, x, y).catch((error) => {
          this.showValues(undefined);
          throw error;
        });
        this.showValues(trace.lines);
        return trace;
      },
    };
  }

  private showValues(values: Trace["lines"] | undefined): void {
    this.values = values;
    this.texts.get("listing")?.annotate(values);
  }

  private async fetchResult(session: Session): Promise<() => void> {
    const body = bodyOf("result");
    if (this.mayRun) {
      const [{ showOutcome }, outcome] = await Promise.all([
        import("./result-pane.js"),
        this.compiler.ask("run", session),
      ]);
      return () => showOutcome(body, outcome, this.pictureHost());
    }
    const button = element("button", { type: "button", class: "primary" }, ["Run on this GPU"]);
    button.onclick = () => {
      this.mayRun = true;
      body.replaceChildren();
      body.focus();
      this.refill("result");
    };
    const note = `It runs through WebGPU, on ${session.job ? "the job's" : "stand-in"} inputs.`;
    return () => this.summary && body.replaceChildren(element("p", { class: "note" }, [note]), button);
  }
}
