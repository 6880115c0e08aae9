/** A report as one HTML page that needs nothing else, and runs no script. */
import { describeFailure } from "../failure.js";
import { type Difference, type FileReport, type Group, outputBytesOf, type Report } from "./report.js";

/** Text that is already HTML. Only `html` makes it, so whatever else reaches the page is escaped. */
class Markup {
  constructor(readonly text: string) {}
}

type Part = Markup | string | number | readonly Part[];

function html(literals: TemplateStringsArray, ...parts: Part[]): Markup {
  return new Markup(String.raw({ raw: literals }, ...parts.map(render)));
}

function render(part: Part): string {
  if (part instanceof Markup) return part.text;
  if (typeof part === "number") return Math.round(part).toLocaleString("en-US");
  if (typeof part !== "string") return part.map(render).join("");
  return part.replace(/[&<>"']/g, (special) => `&#${special.charCodeAt(0)};`);
}

const STYLE = html`
:root { color-scheme: light dark; font: 15px/1.45 system-ui, sans-serif; }
body { max-width: 72rem; margin: 2rem auto; padding: 0 1rem; }
table { border-collapse: collapse; margin: 0.5rem 0; }
th, td { padding: 0.25rem 0.75rem; text-align: left; vertical-align: top; border-bottom: 1px solid #8884; }
td { white-space: pre-wrap; overflow-wrap: anywhere; }
.number { text-align: right; white-space: nowrap; font-variant-numeric: tabular-nums; }
summary { cursor: pointer; }
ul { margin: 0.25rem 0; font-family: ui-monospace, monospace; }
`;

const RANKED_FILES = 10;

export function reportPage(report: Report): string {
  const { counts, files } = report;
  const built = files.filter(({ status }) => status === "ok");
  const top = (measure: (file: FileReport) => number): FileReport[] =>
    built
      .filter((file) => measure(file) > 0)
      .sort((a, b) => measure(b) - measure(a))
      .slice(0, RANKED_FILES);
  return html`<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width">
<title>wavelift: ${counts.ok} ok, ${counts.failed} failed</title>
<style>${STYLE}</style>
<h1>${counts.ok} of ${counts.ok + counts.failed} shader files compile</h1>
${table(
  ["Failed", "Skipped", "From the cache", "Instructions compiled", "Compile ms", "Wall ms", "Output bytes", "wavelift"],
  [
    [
      counts.failed,
      counts.skipped,
      counts.cached,
      report.instructions,
      report.compileMs,
      report.wallMs,
      report.outputBytes,
      report.compiler,
    ],
  ],
)}
${report.difference ? section("Since the earlier report", differenceTables(report.difference)) : ""}
${section("Failures by cause", groupTable("Cause", report.failures))}
${section("Unsupported instructions", groupTable("Instruction", report.unsupportedInstructions))}
${section("Assumptions", countTable("Assumed", report.assumptions))}
${section("Wave modes", countTable("Mode", report.waveModes))}
${section("Largest outputs", fileTable(top(outputBytesOf)))}
${section("Slowest to compile", fileTable(top(({ compileMs }) => compileMs)))}
${section("All files", html`<details><summary>${files.length} files</summary>${fileTable(files)}</details>`)}
</html>
`.text;
}

function section(title: string, body: Part): Markup {
  return html`<h2>${title}</h2>\n${body}`;
}

function table(titles: readonly string[], rows: readonly (readonly Part[])[]): Markup {
  if (rows.length === 0) return html`<p>None.</p>`;
  const align = (cell: Part | undefined): Part => (typeof cell === "number" ? html` class="number"` : "");
  const head = titles.map((title, column) => html`<th${align(rows[0]![column])}>${title}</th>`);
  const body = rows.map((row) => html`<tr>${row.map((cell) => html`<td${align(cell)}>${cell}</td>`)}</tr>\n`);
  return html`<table>\n<tr>${head}</tr>\n${body}</table>`;
}

function pathList(paths: readonly string[]): Markup {
  const items = paths.map((path) => html`<li>${path}</li>`);
  return html`<details><summary>${paths.length} ${paths.length === 1 ? "file" : "files"}</summary><ul>${items}</ul></details>`;
}

function groupTable(title: string, groups: readonly Group[]): Markup {
  return table(
    ["Shaders", title, "Where"],
    groups.map(({ name, shaders, paths }) => [shaders, name, pathList(paths)]),
  );
}

function countTable(title: string, groups: readonly Omit<Group, "paths">[]): Markup {
  return table(
    ["Shaders", title],
    groups.map(({ name, shaders }) => [shaders, name]),
  );
}

function differenceTables({ resized, ...lists }: Difference): Part {
  const changes = Object.entries(lists).filter(([, paths]) => paths.length > 0);
  const sizes = resized.map(({ path, before, after }) => [path, before, after]);
  if (changes.length + sizes.length === 0) return html`<p>Nothing changed.</p>`;
  return [
    changes.length > 0
      ? table(
          ["Change", "Where"],
          changes.map(([change, paths]) => [change, pathList(paths)]),
        )
      : "",
    sizes.length > 0 ? table(["File", "Output bytes before", "After"], sizes) : "",
  ];
}

function fileTable(files: readonly FileReport[]): Markup {
  const row = (file: FileReport): Part[] => [
    file.path,
    file.status,
    [...new Set(file.shaders.flatMap(({ stage }) => stage ?? []))].join(", "),
    file.shaders.reduce((sum, { instructions = 0 }) => sum + instructions, 0),
    outputBytesOf(file),
    file.compileMs,
    file.error ? describeFailure(file.error) : (file.reason ?? ""),
  ];
  return table(["File", "Status", "Stage", "Instructions", "Output bytes", "ms", "Cause"], files.map(row));
}
