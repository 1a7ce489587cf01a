/** Invitation codes: a field for each party, since each gives out its own. */

import { checkCodes, type Description, inviterOf, isWhole } from "../inputs/index.ts";
import { element, newId, textBox } from "./dom.ts";
import { Marked } from "./marks.ts";

export class Codes {
  #fields = new Map<string, Marked<HTMLInputElement>>();

  constructor(private description: Description, root: HTMLElement) {
    for (const { name } of description.parties) {
      const box = textBox({ id: newId(), class: "wide" });
      const field = new Marked(box, "about-codes");
      const label = element("label", { for: box.id }, `Invitation code from ${name}`);
      box.addEventListener("input", () => isWhole(box.value) ? this.check() : field.mark([], []));
      root.append(element("div", { class: "field" }, label, box, field.remark));
      this.#fields.set(name, field);
    }
  }

  get given(): string[] {
    return [...this.#fields.values()].map(({ box }) => box.value.trim()).filter(Boolean);
  }

  /** The parties from which there is none. A code tells whose it is, in whichever field. */
  get lacking(): string[] {
    const inviters = this.given.map((code) => inviterOf(this.description, code)?.name);
    return [...this.#fields.keys()].filter((name) => !inviters.includes(name));
  }

  focusEmpty(): void {
    [...this.#fields.values()].find(({ box }) => !box.value.trim())?.box.focus();
  }

  /** Marks the codes that will not do, and gives the field of the first. */
  check(): HTMLElement | null {
    const good: string[] = [];
    let first = null;
    for (const field of this.#fields.values()) {
      const code = field.box.value.trim();
      const message = code && checkCodes(this.description, [...good, code]);
      field.mark(message ? [{ row: null, column: null, message }] : [], []);
      if (message) first ??= field.box;
      else if (code) good.push(code);
    }
    return first;
  }
}
