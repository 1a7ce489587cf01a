/** A long table is shown a page at a time, which keeps it quick and keeps every cell a real field. */

import { button, element, numeral } from "./dom.ts";

export class Pager {
  readonly root: HTMLElement;
  first = 0;
  total = 0;
  #place = element("span", { class: "muted", role: "status" });
  #buttons: HTMLButtonElement[];

  constructor(private noun: string, readonly size: number, onTurn: () => void) {
    const turn = (label: string, to: () => number) =>
      button(label, () => {
        this.turnTo(to());
        onTurn();
      });
    this.#buttons = [
      turn("First", () => 0),
      turn("Previous", () => this.first - size),
      turn("Next", () => this.first + size),
      turn("Last", () => this.total - 1),
    ];
    const group = { class: "actions small", role: "group", "aria-label": `Pages of ${noun}` };
    this.root = element("div", group, ...this.#buttons, this.#place);
  }

  get end(): number {
    return Math.min(this.first + this.size, this.total);
  }

  /** To the page that holds this row or column, or the nearest. */
  turnTo(at: number): void {
    this.first = Math.floor(Math.max(0, Math.min(at, this.total - 1)) / this.size) * this.size;
  }

  resize(total: number): void {
    this.total = total;
    this.turnTo(this.first);
    this.root.hidden = total <= this.size;
    const place = `Showing ${this.noun} ${numeral(this.first + 1)} to ${numeral(this.end)}`;
    if (this.#place.textContent !== place) this.#place.textContent = place;
    // A button that was truly disabled would drop the keyboard's cursor.
    this.#buttons.forEach((each, at) => {
      each.setAttribute("aria-disabled", String(at < 2 ? !this.first : this.end === total));
    });
  }
}
