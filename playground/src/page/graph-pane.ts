/** Draws the flowchart that the worker laid out. */
import type { Chart, ChartNode } from "../protocol.js";
import { counted, element, svg } from "./dom.js";
import type { Linked, Links } from "./links.js";

/** A wide chart shrinks to fit, but no further than it can be read. */
const SMALLEST_SCALE = 0.7;

export class GraphPane implements Linked {
  private drawn = new Map<SVGElement, ChartNode>();

  constructor(
    private readonly parent: HTMLElement,
    private readonly links: Links,
  ) {
    links.add(this);
    parent.addEventListener("keydown", (event) => this.step(event));
  }

  show(chart: Chart | undefined): void {
    this.drawn = new Map(chart?.nodes.map((node) => [this.node(node), node]));
    this.parent.replaceChildren();
    if (chart === undefined) return;
    const { width, height } = chart;
    const guards = chart.nodes.filter(({ kind }) => kind === "guard").length;
    const picture = svg(
      "svg",
      { viewBox: `0 0 ${width} ${height}`, role: "group", "aria-label": "Control-flow graph" },
      [
        svg(
          "marker",
          { id: "tip", viewBox: "0 0 8 8", refX: 8, refY: 4, markerWidth: 6, markerHeight: 6, orient: "auto" },
          [svg("path", { d: "M0 0L8 4L0 8z" })],
        ),
        ...chart.frames.map(({ kind, label, ...box }) =>
          svg("g", { class: `frame ${kind}` }, [
            svg("rect", { ...box, rx: 8 }),
            svg("text", { x: box.x + 7, y: box.y + 14 }, [label]),
          ]),
        ),
        ...chart.edges.map(({ path, kind }) => svg("path", { class: `edge ${kind}`, d: path })),
        ...chart.captions.map(({ x, y, text }) => svg("text", { class: "caption", x, y }, [text])),
        ...this.drawn.keys(),
      ],
    );
    picture.style.cssText = `max-width: ${width}px; min-width: ${width * SMALLEST_SCALE}px`;
    const legend =
      guards === 0
        ? ["No guards: every branch is the shader's own."]
        : [
            element("mark", {}, [counted(guards, "guard")]),
            ": a guard tests a flag or a variable that the structurizer added.",
          ];
    this.parent.append(element("p", { class: "note" }, legend), picture);
    this.stops()[0]?.setAttribute("tabindex", "0");
    this.links.refresh(this);
  }

  light(wanted: ReadonlySet<number>, scrolls: boolean): void {
    const lit = [...this.drawn].filter(([shape, { offsets }]) =>
      shape.classList.toggle(
        "lit",
        offsets.some((each) => wanted.has(each)),
      ),
    );
    if (!scrolls || lit.length === 0) return;
    const [box, pane] = [lit[0]![0].getBoundingClientRect(), this.parent.getBoundingClientRect()];
    if (box.top < pane.top || box.bottom > pane.bottom) this.parent.scrollTop += box.top - pane.top - pane.height / 3;
    if (box.left < pane.left || box.right > pane.right) this.parent.scrollLeft += box.left - pane.left - pane.width / 3;
  }

  private node({ kind, label, offsets, ...box }: ChartNode): SVGElement {
    const shape = svg("g", { class: `node ${kind}`, role: "img", "aria-label": `${kind} ${label}` }, [
      svg("rect", { ...box, rx: kind === "block" || kind === "note" ? 4 : box.height / 2 }),
      svg("text", { x: box.x + box.width / 2, y: box.y + box.height / 2 }, [label]),
    ]);
    if (offsets.length === 0) return shape;
    shape.setAttribute("tabindex", "-1");
    for (const event of ["pointerenter", "focus"]) shape.addEventListener(event, () => this.links.point(this, offsets));
    return shape;
  }

  private stops(): SVGElement[] {
    return [...this.drawn.keys()].filter((shape) => shape.hasAttribute("tabindex"));
  }

  /** The graph is one stop for Tab, and the arrow keys move within it. */
  private step(event: KeyboardEvent): void {
    const direction = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (direction === undefined) return;
    const stops = this.stops();
    stops[stops.indexOf(event.target as SVGElement) + direction]?.focus();
    event.preventDefault();
  }
}
