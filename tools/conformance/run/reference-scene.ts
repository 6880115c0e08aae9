/** A third-party scene with the picture that its original SPIR-V draws on lavapipe. */
import { Refusal } from "../../corpus/programs.js";
import { sceneNamed } from "../../corpus/scenes/catalogue.js";
import { agreement, type Picture, type Scene } from "../../corpus/scenes/scene.js";
import { excluded, type Result } from "../harness/suite.js";
import { lavapipe } from "./devices.js";
import { runOnce } from "./launch.js";
import { describeDraw, originalDraw } from "./original.js";

/** Gives an exclusion where the original cannot judge. */
export function referenceScene(name: string): { scene: Scene; wanted: Picture } | Result {
  let scene: Scene;
  try {
    scene = sceneNamed(name);
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    return excluded(name, "a template that glslang cannot build", error.message);
  }
  const wanted = runOnce(originalDraw(lavapipe(), describeDraw(scene)));
  return agreement(wanted, scene.target) > 0.9
    ? excluded(name, "the original draws next to nothing")
    : { scene, wanted };
}
