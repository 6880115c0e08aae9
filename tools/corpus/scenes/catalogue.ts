/** The third-party scenes by name. */
import { glmark2Pairs, glmark2Scene } from "./glmark2.js";
import type { Scene } from "./scene.js";
import { transitionScene, transitions } from "./transitions.js";

export function sceneNames(prefix = ""): string[] {
  return [
    ...transitions().map(({ name }) => `gl-transitions/${name}`),
    ...glmark2Pairs().map((name) => `glmark2/${name}`),
  ].filter((name) => name.startsWith(prefix));
}

/** Throws a `Refusal` where glslang cannot build the shaders. */
export function sceneNamed(fullName: string, width = 128, height = 96): Scene {
  const [corpus, name = ""] = fullName.split("/");
  if (corpus === "glmark2") return glmark2Scene(name, width, height);
  const transition = transitions().find((each) => each.name === name);
  if (!transition) throw new Error(`There is no scene ${fullName}.`);
  return transitionScene(transition, width, height);
}
