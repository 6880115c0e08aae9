/** The numbers of the pieces. Those that start the shaders of one table are in a row, so a lookup only adds. */
import type { Pipeline, Shader } from "./shader.js";

export interface Numbering {
  /** The piece that starts the first entry of each table. The ray-generation shader starts at 0. */
  callables: number;
  misses: number;
  hitGroups: number;
  traversal: number;
}

export function numberStarts({ raygen, callables, misses, hitGroups }: Pipeline): Numbering {
  const starts = [raygen, ...callables, ...misses, ...hitGroups.map((group) => group.closestHit)];
  starts.forEach((shader, piece) => {
    if (shader) shader.start = piece;
  });
  const firstHit = starts.length - hitGroups.length;
  return { callables: 1, misses: 1 + callables.length, hitGroups: firstHit, traversal: starts.length };
}

/** The ray-generation shader, which is the first, gets the highest numbers, so one comparison finds its pieces. */
export function numberResumes(shaders: readonly Shader[], { traversal }: Numbering): void {
  const calls = [...shaders.slice(1), shaders[0]!].flatMap((shader) => shader.calls);
  calls.forEach((call, index) => {
    call.resume = traversal + 1 + index;
  });
}
