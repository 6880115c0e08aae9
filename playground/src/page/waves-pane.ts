/** Says how the shader's waves run on the host, and lists the instructions that keep it from running as single threads. */
import type { Waves } from "../protocol.js";
import { counted, element } from "./dom.js";
import type { Links } from "./links.js";

const MAX_PLACES = 200;

const MODES: Readonly<Record<Waves["mode"], string>> = {
  lane: "Each thread runs alone, as in a shader that was written for the host.",
  subgroup: "The shader stays in wave form, on the host's subgroups.",
  emulated: "The shader stays in wave form, and the wave is emulated, which is the slowest way.",
};

export function showWaves(parent: HTMLElement, waves: Waves | undefined, links: Links): void {
  if (waves === undefined) {
    parent.replaceChildren(element("p", { class: "note" }, ["SPIR-V is written for threads, so it has no wave."]));
    return;
  }
  const { mode, reason, waveSize, places } = waves;
  const rows = places.slice(0, MAX_PLACES).map(({ offset, text, reason }) => {
    const code = element("code", {}, [`${offset.toString(16).padStart(4, "0")} ${text}`]);
    const row = element("button", { type: "button", class: "place" }, [code, element("small", {}, [reason])]);
    row.onpointerenter = row.onfocus = () => links.point(undefined, [offset]);
    return row;
  });
  const extent = rows.length < places.length ? `, the first ${rows.length}` : "";
  parent.replaceChildren(
    element("h2", {}, [`${mode} mode, waves of ${waveSize}`]),
    element("p", {}, [MODES[mode], reason ? ` That is because ${reason}.` : ""]),
    ...(rows.length > 0 ? [element("h2", {}, [counted(places.length, "place") + extent]), ...rows] : []),
  );
}
