/** Paths inside what was dropped. Files that were written on Windows name others with backslashes. */

export const baseName = (path: string): string => path.replace(/.*[\\/]/s, "");

export const folderOf = (path: string): string => path.slice(0, path.length - baseName(path).length);

/** Where `name` leads from the file at `from`. */
export function resolvePath(from: string, name: string): string {
  const parts: string[] = [];
  for (const part of (folderOf(from) + name).split(/[\\/]/)) {
    if (part === "..") parts.pop();
    else if (part !== "." && part !== "") parts.push(part);
  }
  return parts.join("/");
}
