/** Changes one thing in an idiom, so that it looks like itself and means something else. */
import type { Random } from "../random.js";
import type { Lines } from "./writer.js";

/** What may stand for what. A replacement must assemble wherever its pattern is found. */
export type Swaps = readonly (readonly [pattern: RegExp, ...replacements: string[]])[];

export function nearMiss(random: Random, lines: Lines, swaps: Swaps): Lines {
  const at = random.between(0, lines.length - 1);
  const line = lines[at]!;
  const fitting = swaps.filter(([pattern]) => pattern.test(line));
  if (line.endsWith(":")) return lines;
  if (fitting.length > 0 && random.chance(0.75)) {
    const [pattern, ...replacements] = random.pick(fitting);
    return lines.with(at, line.replace(pattern, random.pick(replacements)));
  }
  return random.choose([
    [2, () => lines.toSpliced(at, 1)],
    [1, () => lines.toSpliced(at, 0, line)],
    [1, () => lines.toSpliced(at, 2, ...lines.slice(at, at + 2).reverse())],
  ]);
}
