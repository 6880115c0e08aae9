import { readdirSync, readFileSync } from "node:fs";

const FOLDER = new URL("graphs/", import.meta.url);

/** Lines of `block: successors`. The first block is the entry. */
export function parseGraph(text: string) {
  const rows = text
    .split(/[\n;]/)
    .filter((line) => line.includes(":"))
    .map((line) =>
      line
        .trim()
        .split(/[:\s]+/)
        .filter(Boolean),
    );
  const names = rows.map(([name]) => name!);
  return { names, graph: rows.map(([, ...targets]) => ({ successors: targets.map((name) => names.indexOf(name)) })) };
}

export const NAMED_GRAPHS = readdirSync(FOLDER)
  .filter((file) => file.endsWith(".txt"))
  .map((file) => {
    const text = readFileSync(new URL(file, FOLDER), "utf8");
    return { name: file.slice(0, -4), ...parseGraph(text.replace(/^#.*/gm, "")) };
  });
