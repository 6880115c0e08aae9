/** The panes, kept in step with one session. A pane is filled only once it can be seen. */
import type { Session, Summary } from "../protocol.js";
import { CodePane } from "./code-pane.js";
import { Compiler } from "./compiler.js";
import { byId, element, fillSelect, messageOf } from "./dom.js";
import { GraphPane } from "./graph-pane.js";
import { Links } from "./links.js";
import { showOutcome } from "./result-pane.js";
import { showState } from "./state-pane.js";
import { wireTabs } from "./tabs.js";

const TEXTS = ["listing", "ir", "decompiled", "spirv", "wgsl"] as const;

interface Pane {
  clear(): void;
  fill(): Promise<void>;
}

const bodyOf = (pane: string): HTMLElement => byId(pane).querySelector(".body")!;

export function showError(message: string): void {
  byId("error").textContent = message;
}

export class Workbench {
  readonly compiler = new Compiler();
  private readonly links = new Links();
  private readonly panes = new Map<string, Pane>();
  private readonly filled = new Set<string>();
  private readonly pass = byId<HTMLSelectElement>("pass");
  private isReady = false;
  /** Someone else's shader may never end, so it runs only when asked. */
  private mayRun = false;

  /** The last form of this source that compiled, which an edit that does not can go back to. */
  private compiled: { session: Session; summary: Summary } | undefined;
  session: Session | undefined;

  /** `change` is asked to open what the user makes of the session here. */
  constructor(private readonly change: (session: Session) => void) {
    for (const name of TEXTS) {
      const pane = new CodePane(bodyOf(name), byId(`${name}-tab`).textContent, this.links);
      const fill = async (): Promise<void> =>
        pane.show(await this.compiler.ask(name, this.session!, this.pass.value || undefined));
      this.panes.set(name, { clear: () => pane.show(undefined), fill });
    }
    const graph = new GraphPane(bodyOf("graph"), this.links);
    this.panes.set("graph", {
      clear: () => graph.show(undefined),
      fill: async () => graph.show(await this.compiler.ask("graph", this.session!)),
    });
    this.panes.set("result", { clear: () => bodyOf("result").replaceChildren(), fill: () => this.fillResult() });
    for (const list of document.querySelectorAll("[role=tablist]")) wireTabs(list, () => this.fillVisible());
    this.pass.onchange = () => this.refill("ir");
    byId("undo").onclick = () => {
      change(this.compiled!.session);
      byId("state-tab").focus();
    };
  }

  /** Leaves nothing to show, save or share. */
  close(): void {
    this.reset(undefined);
    this.compiled = undefined;
    this.showSummary(undefined);
    byId("summary").textContent = "Nothing is open";
  }

  async open(session: Session, mayRun = this.mayRun): Promise<void> {
    if (session.code !== this.session?.code) this.compiled = undefined;
    this.reset(session);
    this.mayRun = mayRun;
    byId("summary").textContent = "Compiling…";
    const entries = await this.compiler.ask("entries", session).catch(() => []);
    fillSelect(byId("entry"), entries, session.entry);
    byId("entry-choice").hidden = entries.length < 2;
    if (entries.length > 1) session.entry ??= entries[0];
    const summary = await this.compiler.ask("summary", session).catch((error) => showError(messageOf(error)));
    if (summary) this.compiled = { session, summary };
    this.showSummary(summary ?? undefined);
    this.isReady = true;
    this.fillVisible();
  }

  private reset(session: Session | undefined): void {
    this.compiler.abandon();
    this.session = session;
    this.isReady = false;
    this.filled.clear();
    this.links.point(undefined, []);
    for (const [name, { clear }] of this.panes) {
      clear();
      this.setStatus(name, "", session !== undefined);
    }
    showError("");
    byId("name").textContent = session?.name ?? "";
    byId<HTMLButtonElement>("share").disabled = session === undefined;
  }

  private showSummary(summary: Summary | undefined): void {
    const { session, compiled } = this;
    const { description = "Not compiled", passes = ["lift"] } = summary ?? {};
    const assumptions =
      summary?.assumptions ?? compiled?.summary.assumptions.filter(({ field }) => !(field in session!.state)) ?? [];
    byId("summary").textContent = description;
    byId("assumed").textContent = assumptions.length > 0 ? String(assumptions.length) : "";
    byId("undo").hidden = summary !== undefined || compiled === undefined;
    for (const id of ["save-spirv", "save-wgsl"]) byId<HTMLButtonElement>(id).disabled = summary === undefined;
    fillSelect(this.pass, passes, this.pass.value);
    if (session) showState(bodyOf("state"), session.state, assumptions, (state) => this.change({ ...session, state }));
    else bodyOf("state").replaceChildren();
  }

  private setStatus(pane: string, message: string, isBusy: boolean): void {
    byId(pane).setAttribute("aria-busy", String(isBusy));
    byId(pane).querySelector(".problem")!.textContent = message;
  }

  private fillVisible(): void {
    for (const [name, { fill }] of this.isReady ? this.panes : []) {
      if (byId(name).hidden || this.filled.has(name)) continue;
      this.filled.add(name);
      this.setStatus(name, "", true);
      fill().then(
        () => this.setStatus(name, "", false),
        // What stops the whole compilation is said once, at the top.
        (error) => this.setStatus(name, messageOf(error) === byId("error").textContent ? "" : messageOf(error), false),
      );
    }
  }

  private refill(pane: string): void {
    this.filled.delete(pane);
    this.fillVisible();
  }

  private async fillResult(): Promise<void> {
    if (this.mayRun) {
      bodyOf("result").replaceChildren();
      showOutcome(bodyOf("result"), await this.compiler.ask("run", this.session!));
    } else if (byId("error").textContent === "") {
      const button = element("button", { type: "button", class: "primary" }, ["Run on this GPU"]);
      button.onclick = () => {
        this.mayRun = true;
        bodyOf("result").focus();
        this.refill("result");
      };
      bodyOf("result").replaceChildren(
        element("p", { class: "note" }, [
          `It runs through WebGPU, on ${this.session!.job ? "the job's" : "stand-in"} inputs.`,
        ]),
        button,
      );
    }
  }
}
