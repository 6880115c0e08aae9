/** Wires the toolbar to the workbench. */
import type { HostName } from "../../../src/host/options.js";
import type { Structurizer } from "../../../src/structure/index.js";
import { baseName } from "../paths.js";
import type { NamedBlob, Session, Source, StageFile } from "../protocol.js";
import { byId, element, messageOf } from "./dom.js";
import { wireDrops } from "./drops.js";
import type { Library } from "./library.js";
import { EXAMPLES, shaderOf } from "./sources.js";
import { showError, Workbench } from "./workbench.js";

const [examples, structurizer, host, stage] = ["example", "structurizer", "host", "stage"].map(
  byId<HTMLSelectElement>,
) as [HTMLSelectElement, HTMLSelectElement, HTMLSelectElement, HTMLSelectElement];
const bench = new Workbench(changed);
let library: Library | undefined;

const fail = (error: unknown): void => showError(messageOf(error));

/** A listener whose failures are shown. */
function guarded<Args extends unknown[]>(listener: (...args: Args) => Promise<void>): (...args: Args) => Promise<void> {
  return (...args) => listener(...args).catch(fail);
}

async function theLibrary(): Promise<Library> {
  const { Library } = await import("./library.js");
  library ??= new Library(openSource, fail);
  return library;
}

const choices = () => ({ structurizer: structurizer.value as Structurizer, host: host.value as HostName });

function showChoices(session: Session): void {
  [structurizer.value, host.value, byId("notice").textContent] = [session.structurizer, session.host, ""];
}

/** A link in the address bar stands for the session only until that changes. */
function changed(session: Session): void {
  history.replaceState(null, "", location.pathname);
  showChoices(session);
  library?.remember(session);
}

function openSource(source: Source): void {
  const example = EXAMPLES.find((each) => each.source === source);
  examples.value = example?.title ?? "";
  if (example) library?.clear();
  const session = { shown: 0, ...source, ...choices() };
  changed(session);
  void bench.open(session, example !== undefined);
}

const openFiles = guarded(async (given: NamedBlob[] | Promise<NamedBlob[]>) => {
  const files = await given;
  if (files.length > 0) await (await theLibrary()).openFiles(files, bench.session);
});

const openAddress = guarded(async () => {
  if (location.hash === "") return openSource(EXAMPLES[0]!.source);
  examples.value = "";
  library?.clear();
  const session = await (await import("./link.js")).fromLink(location.hash).catch((error) => {
    bench.close();
    throw error;
  });
  showChoices(session);
  void bench.open(session, false);
  if (!session.pipeline && !session.job) await (await theLibrary()).listEntries(session.shaders[0]!);
});

const SAVED: Readonly<Record<string, (session: Session) => Promise<StageFile[]>>> = {
  glsl: async (session) => (await bench.compiler.ask("glsl", session)).files,
  "out.spv": (session) => bench.compiler.ask("binaries", session),
  wgsl: async (session) => (await bench.compiler.ask("wgsl", session)).files,
};

async function save(session: Session, extension: string): Promise<void> {
  const stem = session.saveAs ?? baseName(session.name).replace(/\.[^.]*$/, "");
  for (const { stage, contents } of await SAVED[extension]!(session)) {
    const href = URL.createObjectURL(new Blob([contents]));
    element("a", { href, download: `${stem}${session.pipeline ? `.${stage}` : ""}.${extension}` }).click();
    URL.revokeObjectURL(href);
  }
}

async function share(): Promise<void> {
  const { session } = bench;
  const fragment = await (await import("./link.js")).toLink(session!);
  if (session !== bench.session) return;
  history.replaceState(null, "", fragment);
  const isCopied = await navigator.clipboard?.writeText(location.href).then(
    () => true,
    () => false,
  );
  if (session !== bench.session) return;
  byId("notice").textContent =
    `${isCopied ? "Link copied" : "The link is in the address bar"}. It holds the whole shader.`;
}

examples.append(...EXAMPLES.map(({ title }) => new Option(title)));
examples.onchange = () => openSource(EXAMPLES.find(({ title }) => title === examples.value)!.source);
structurizer.onchange = host.onchange = () => bench.session && bench.edit({ ...bench.session, ...choices() });
stage.onchange = () => bench.edit({ ...bench.session!, shown: Number(stage.value) });

for (const id of ["files", "folder"]) {
  const input = byId<HTMLInputElement>(id);
  byId(`open-${id}`).onclick = () => input.click();
  input.onchange = () => {
    void openFiles([...input.files!].map((file) => [file.webkitRelativePath || file.name, file]));
    input.value = "";
  };
}
wireDrops(openFiles);

const dialog = byId<HTMLDialogElement>("paste-dialog");
byId("paste").onclick = () => dialog.showModal();
byId("paste-cancel").onclick = () => dialog.close();
dialog.onsubmit = guarded(async () => {
  const shader = shaderOf("pasted", new Blob([byId<HTMLTextAreaElement>("hex").value]));
  library?.clear();
  openSource({ name: shader.name, shaders: [shader] });
  await (await theLibrary()).listEntries(shader);
});

for (const button of document.querySelectorAll<HTMLElement>("[data-saves]"))
  button.onclick = guarded(() => save(bench.session!, button.dataset.saves!));
byId("share").onclick = guarded(share);

window.onhashchange = openAddress;
void openAddress();
