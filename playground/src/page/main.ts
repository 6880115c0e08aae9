/** Wires the toolbar to the workbench. */
import type { Structurizer } from "../../../src/structure/index.js";
import type { Session } from "../protocol.js";
import { byId, element, messageOf } from "./dom.js";
import { fromFiles } from "./files.js";
import { EXAMPLES, fromLink, fromText, type Source, toLink } from "./sources.js";
import { showError, Workbench } from "./workbench.js";

/** Chromium's limit on a URL. */
const MAX_LINK_LENGTH = 2_000_000;

const examples = byId<HTMLSelectElement>("example");
const structurizer = byId<HTMLSelectElement>("structurizer");
const bench = new Workbench(change);

/** A listener whose failures are shown. */
function guarded<Args extends unknown[]>(listener: (...args: Args) => unknown): (...args: Args) => Promise<void> {
  return async (...args) => {
    try {
      await listener(...args);
    } catch (error) {
      showError(messageOf(error));
    }
  };
}

/** A link in the address bar stands for the session only until that changes. */
function change(session: Session, mayRun?: boolean): void {
  history.replaceState(null, "", location.pathname);
  byId("notice").textContent = "";
  void bench.open(session, mayRun);
}

function openSource(source: Source): void {
  const example = EXAMPLES.find((each) => each.source === source);
  examples.value = example?.title ?? "";
  change({ ...source, structurizer: structurizer.value as Structurizer }, example !== undefined);
}

const openFiles = guarded(async (files: FileList | null | undefined) => {
  if (files?.length) openSource(await fromFiles([...files], bench.session ?? fromText("")));
});

const openAddress = guarded(async () => {
  if (location.hash === "") return openSource(EXAMPLES[0]!.source);
  examples.value = "";
  byId("notice").textContent = "";
  const session = await fromLink(location.hash).catch((error) => {
    bench.close();
    throw error;
  });
  structurizer.value = session.structurizer;
  await bench.open(session, false);
});

function save(extension: string, contents: BlobPart): void {
  const href = URL.createObjectURL(new Blob([contents]));
  element("a", { href, download: `${bench.session!.name.replace(/\.[^.]*$/, "")}.${extension}` }).click();
  URL.revokeObjectURL(href);
}

async function share(): Promise<void> {
  const { session } = bench;
  const fragment = await toLink(session!);
  if (session !== bench.session) return;
  if (fragment.length > MAX_LINK_LENGTH) throw new Error("This shader is too large for a link. Send the file instead.");
  history.replaceState(null, "", fragment);
  const isCopied = await navigator.clipboard?.writeText(location.href).then(
    () => true,
    () => false,
  );
  byId("notice").textContent =
    `${isCopied ? "Link copied" : "The link is in the address bar"}. It holds the whole shader.`;
}

examples.append(...EXAMPLES.map(({ title }) => new Option(title)));
examples.onchange = () => openSource(EXAMPLES.find(({ title }) => title === examples.value)!.source);
structurizer.onchange = () =>
  bench.session && change({ ...bench.session, structurizer: structurizer.value as Structurizer });
byId("entry").onchange = () => change({ ...bench.session!, entry: byId<HTMLSelectElement>("entry").value });

const files = byId<HTMLInputElement>("files");
byId("open").onclick = () => files.click();
files.onchange = async () => {
  await openFiles(files.files);
  files.value = "";
};
document.ondragover = (event) => {
  event.preventDefault();
  document.body.classList.add("dropping");
};
document.ondragleave = () => document.body.classList.remove("dropping");
// In the capturing phase, ahead of the editors, which would take the file for themselves.
document.addEventListener(
  "drop",
  (event) => {
    event.preventDefault();
    event.stopPropagation();
    document.body.classList.remove("dropping");
    void openFiles(event.dataTransfer?.files);
  },
  true,
);

const dialog = byId<HTMLDialogElement>("paste-dialog");
byId("paste").onclick = () => dialog.showModal();
byId("paste-cancel").onclick = () => dialog.close();
dialog.onsubmit = () => openSource(fromText(byId<HTMLTextAreaElement>("hex").value));

byId("save-spirv").onclick = guarded(async () =>
  save("out.spv", (await bench.compiler.ask("binary", bench.session!)) as BlobPart),
);
byId("save-wgsl").onclick = guarded(async () =>
  save("wgsl", `${(await bench.compiler.ask("wgsl", bench.session!)).text}\n`),
);
byId("share").onclick = guarded(share);

window.onhashchange = openAddress;
void openAddress();
