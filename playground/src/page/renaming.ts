/** The bar above the GLSL, which renames the word that the cursor is on. */
import { byId, messageOf } from "./dom.js";

/** Returns what the pane calls with the word at its cursor. With `edits`, the focus goes to the new name. */
export function wireRenaming(
  rename: (from: string, to: string) => Promise<void>,
): (word: string, edits: boolean) => void {
  const [from, to] = [byId<HTMLInputElement>("rename-from"), byId<HTMLInputElement>("rename-to")];
  const problem = byId("rename-problem");
  byId("rename").onsubmit = async (event) => {
    event.preventDefault();
    problem.textContent = "";
    try {
      await rename(from.value.trim(), to.value.trim());
      [from.value, to.value] = [to.value.trim(), ""];
    } catch (error) {
      problem.textContent = messageOf(error);
    }
  };
  return (word, edits) => {
    [from.value, problem.textContent] = [word, ""];
    if (edits) to.select();
  };
}
