/** Lists what was assumed and what is given. Editing a value puts it into the state. */
import { type Json, withField } from "../json.js";
import type { ShownAssumption } from "../protocol.js";
import { element } from "./dom.js";

/** A bare word such as `fragment` or `0x1f` is taken as a string. */
function parseValue(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return text.trim();
  }
}

/** The fields that hold one of RDNA2's registers, whose bits are read in hex. */
const REGISTER = /^rsrc|(Cntl|Control|Format|Ena|Addr)$/;

function textOf(field: string, value: unknown): string {
  if (typeof value === "number" && REGISTER.test(field)) return `0x${value.toString(16)}`;
  return typeof value === "string" ? value : JSON.stringify(value);
}

export function showState(
  parent: HTMLElement,
  state: Json,
  assumptions: readonly ShownAssumption[],
  change: (state: Json) => void,
): void {
  const row = (field: string, value: unknown, remark: Node | string, index: number): HTMLElement => {
    const input = element("input", {
      id: `field-${index}`,
      "data-field": field,
      spellcheck: "false",
      autocomplete: "off",
    });
    input.value = textOf(field, value);
    input.onchange = () => change(withField(state, field, parseValue(input.value)));
    return element("div", { class: "field" }, [
      element("label", { for: input.id }, [field]),
      input,
      element("small", {}, [remark]),
    ]);
  };
  const forget = (field: string): HTMLElement => {
    const button = element("button", { type: "button", class: "link", "aria-label": `Infer it instead: ${field}` }, [
      "Infer it instead",
    ]);
    button.onclick = () => change(Object.fromEntries(Object.entries(state).filter(([name]) => name !== field)));
    return button;
  };
  const assumed = assumptions.map(({ field, value, reason, isEditable }, index) =>
    isEditable
      ? row(field, value, `Because ${reason}.`, index)
      : element("div", { class: "field" }, [
          element("code", {}, [field]),
          element("span", {}, [textOf(field, value)]),
          element("small", {}, [`Because ${reason}.`]),
        ]),
  );
  const given = Object.entries(state).map(([field, value], index) =>
    row(field, value, forget(field), assumed.length + index),
  );
  const focused = parent.contains(document.activeElement)
    ? (document.activeElement as HTMLElement).dataset.field
    : undefined;
  parent.replaceChildren(
    element("h2", {}, ["Assumed"]),
    ...(assumed.length > 0 ? assumed : [element("p", { class: "note" }, ["Nothing."])]),
    element("h2", {}, ["Given"]),
    ...given,
    addition((field, value) => change(withField(state, field, value))),
  );
  [...parent.querySelectorAll("input")]
    .find(({ dataset }) => focused !== undefined && dataset.field === focused)
    ?.focus();
}

function addition(add: (field: string, value: unknown) => void): HTMLFormElement {
  const field = element("input", { placeholder: "field", "aria-label": "New field", required: "" });
  const value = element("input", { placeholder: "value", "aria-label": "Its value", required: "" });
  const form = element("form", { class: "addition" }, [field, value, element("button", {}, ["Add"])]);
  form.onsubmit = (event) => {
    event.preventDefault();
    add(field.value.trim(), parseValue(value.value));
  };
  return form;
}
