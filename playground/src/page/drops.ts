/** Files and folders that are dropped anywhere on the page. */
import type { NamedBlob } from "../protocol.js";

async function filesUnder(entry: FileSystemEntry): Promise<NamedBlob[]> {
  if (entry.isFile) {
    const file = await new Promise<File>((...settle) => (entry as FileSystemFileEntry).file(...settle));
    return [[entry.fullPath.slice(1), file]];
  }
  const reader = (entry as FileSystemDirectoryEntry).createReader();
  const next = (): Promise<FileSystemEntry[]> => new Promise((...settle) => reader.readEntries(...settle));
  const found: NamedBlob[] = [];
  for (let some = await next(); some.length > 0; some = await next())
    for (const files of await Promise.all(some.map(filesUnder))) for (const file of files) found.push(file);
  return found;
}

async function filesOf(item: DataTransferItem): Promise<NamedBlob[]> {
  const [entry, file] = [item.webkitGetAsEntry(), item.getAsFile()];
  return entry?.isDirectory ? filesUnder(entry) : file ? [[file.name, file]] : [];
}

export function wireDrops(open: (files: Promise<NamedBlob[]>) => void): void {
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
      open(Promise.all([...(event.dataTransfer?.items ?? [])].map(filesOf)).then((all) => all.flat()));
    },
    true,
  );
}
