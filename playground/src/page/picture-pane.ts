/** What a fragment shader drew, with the controls for what it reads, and the values of the pixel that is pointed at. */
import type { Constant, Outcome, Trace, Tuning } from "../protocol.js";
import { element, messageOf } from "./dom.js";
import type { Links } from "./links.js";

type Drawn = Outcome & { kind: "picture" };

export interface PictureHost {
  links: Links;
  tuning(): Tuning;
  tune(tuning: Tuning): void;
  draw(): Promise<Outcome>;
  /** Also shows the values in the listing. */
  trace(x: number, y: number): Promise<Trace>;
}

const HALF = 0x3f000000;
const MAX_SLIDERS = 256;
const ARROWS: Readonly<Record<string, readonly [number, number]>> = {
  ArrowLeft: [-1, 0],
  ArrowRight: [1, 0],
  ArrowUp: [0, -1],
  ArrowDown: [0, 1],
};

const floatOf = (bits: number): number => new Float32Array(Uint32Array.of(bits).buffer)[0]!;
const bitsOf = (value: number): number => new Uint32Array(Float32Array.of(value).buffer)[0]!;

/** Hex is the word's bits, as an integer needs. */
function parseWord(text: string): number | undefined {
  if (/^0x[\da-f]{1,8}$/i.test(text)) return Number(text);
  return /^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i.test(text) ? bitsOf(Number(text)) : undefined;
}

function spellWord(bits: number): string {
  const short = Number(floatOf(bits).toPrecision(7));
  return bitsOf(short) === bits && (bits === 0 || Math.abs(short) > 1e-30) ? String(short) : `0x${bits.toString(16)}`;
}

/** Calls that come while the task runs become one more run. */
function coalesced(task: () => Promise<void>): () => Promise<void> {
  let [isRunning, isWanted] = [false, false];
  return async () => {
    isWanted = true;
    if (isRunning) return;
    for (isRunning = true; isWanted; await task()) isWanted = false;
    isRunning = false;
  };
}

export function showPicture(parent: HTMLElement, drawn: Drawn, host: PictureHost): void {
  const { size } = drawn;
  const label = "What the shader drew. The arrow keys choose a pixel.";
  const canvas = element("canvas", { width: size, height: size, role: "img", "aria-label": label, tabindex: 0 });
  const marker = element("span", { class: "marker", hidden: "" });
  const status = element("p", { id: "pixel", class: "note", role: "status" }, [
    "Point at a pixel to see its values in the listing.",
  ]);
  const problem = element("p", { class: "problem", role: "alert" });
  const paint = ({ pixels }: Drawn): void =>
    canvas.getContext("2d")!.putImageData(new ImageData(new Uint8ClampedArray(pixels), size), 0, 0);

  let pixel: number[] | undefined;
  const trace = coalesced(async () => {
    const [x, y] = pixel as [number, number];
    const outcome = await host.trace(x, y).then(({ outcome }) => outcome, messageOf);
    status.textContent = `Pixel (${x}, ${y}): ${outcome}`;
  });
  const point = (...place: number[]): void => {
    pixel = place.map((each) => Math.min(Math.max(Math.floor(each), 0), size - 1));
    const [left, top] = pixel.map((each) => `${(100 * (each + 0.5)) / size}%`);
    Object.assign(marker.style, { left, top });
    marker.hidden = false;
    void trace();
  };
  // A click holds the pixel, so that the pointer can leave for the listing. Another lets go.
  let isHeld = false;
  const follow = ({ offsetX, offsetY }: MouseEvent): void =>
    point(...[offsetX, offsetY].map((at) => (at * size) / canvas.clientWidth));
  canvas.onpointermove = (event) => isHeld || follow(event);
  canvas.onclick = (event) => {
    isHeld = !isHeld;
    follow(event);
  };
  canvas.onkeydown = (event) => {
    const step = ARROWS[event.key];
    if (!step) return;
    event.preventDefault();
    point(...step.map((each, axis) => (pixel?.[axis] ?? size / 2) + each * (event.shiftKey ? 16 : 1)));
  };

  const redraw = coalesced(async () => {
    await host.draw().then(
      (outcome) => paint(outcome as Drawn),
      (error) => problem.replaceChildren(messageOf(error)),
    );
    if (pixel) void trace();
  });
  const tune = (fields: Partial<Tuning>): Promise<void> => {
    problem.textContent = "";
    host.tune({ ...host.tuning(), ...fields });
    return redraw();
  };

  const slider = ({ name, offsets }: Constant): HTMLElement => {
    const range = element("input", { type: "range", step: "any", "aria-label": `Slider of ${name}` });
    const field = element("input", { "aria-label": name, spellcheck: "false", autocomplete: "off" });
    const show = (bits: number): void => {
      const value = floatOf(bits) || 0;
      const [min, max] = [Math.min(2 * value, 0), Math.max(2 * value, 1)].map(String);
      Object.assign(range, { min, max, value });
      field.value = spellWord(bits);
    };
    const set = (bits: number) => tune({ constants: { ...host.tuning().constants, [name]: bits } });
    range.oninput = () => {
      field.value = String(Number(range.valueAsNumber.toPrecision(4)));
      void set(parseWord(field.value)!);
    };
    field.onchange = () => {
      const bits = parseWord(field.value.trim().replace(",", "."));
      if (bits === undefined) problem.textContent = `${name} takes a number, such as 0.25, or bits, such as 0x10.`;
      else void set(bits);
      show(host.tuning().constants[name] ?? HALF);
    };
    show(host.tuning().constants[name] ?? HALF);
    const row = element("div", { class: "constant" }, [element("code", {}, [name]), range, field]);
    for (const event of ["pointerenter", "focusin"])
      row.addEventListener(event, () => host.links.point(undefined, offsets));
    return row;
  };

  const picker = (name: string): HTMLElement => {
    const input = element("input", { type: "file", accept: "image/*", hidden: "" });
    const choose = element("button", { type: "button", "aria-label": `Picture for ${name}` }, ["Picture…"]);
    const remove = element("button", { type: "button", "aria-label": `Remove the picture of ${name}` }, ["Remove"]);
    const set = (file?: Blob): void => {
      const others = host.tuning().pictures.filter(([each]) => each !== name);
      remove.disabled = !file;
      void tune({ pictures: file ? [...others, [name, file]] : others });
    };
    remove.disabled = !host.tuning().pictures.some(([each]) => each === name);
    choose.onclick = () => input.click();
    remove.onclick = () => {
      choose.focus();
      set();
    };
    input.onchange = async () => {
      const [file] = input.files!;
      input.value = "";
      // A file that is no picture must not stay in the session, where it would stop every draw.
      await createImageBitmap(file!).then(
        () => set(file),
        () =>
          problem.replaceChildren(`${file!.name} is no picture that this browser reads. Give a PNG, a JPEG or a WebP.`),
      );
    };
    return element("div", { class: "constant" }, [element("code", {}, [name]), choose, remove, input]);
  };

  const { constants, textures } = drawn;
  const extent = constants.length > MAX_SLIDERS ? `, the first ${MAX_SLIDERS} of ${constants.length}` : "";
  paint(drawn);
  parent.replaceChildren(
    element("div", { class: "picture" }, [canvas, marker]),
    status,
    problem,
    ...(textures.length > 0 ? [element("h2", {}, ["Textures"]), ...textures.map(picker)] : []),
    ...(constants.length > 0
      ? [element("h2", {}, [`Constants${extent}`]), ...constants.slice(0, MAX_SLIDERS).map(slider)]
      : []),
    element("p", { class: "note" }, [drawn.note]),
  );
}
