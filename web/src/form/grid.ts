/** The cells of a table or an array, as fields that the keys of a spreadsheet move between. */

import { type Remark, textOf } from "../inputs/index.ts";
import { element, fill, newId, numeral, textBox } from "./dom.ts";
import { type Entry, isBlank } from "./entry.ts";
import { Marked } from "./marks.ts";
import { Pager } from "./pager.ts";

const FEWEST_ROWS = 3;
const PAGE_ROWS = 15;
const PAGE_COLUMNS = 40;

export interface Place {
  row: number;
  column: number;
}

export class GridView {
  readonly root: HTMLElement;
  cursor: Place = { row: 0, column: 0 };
  #rows = new Pager("rows", PAGE_ROWS, () => this.#draw());
  #columns = new Pager("columns", PAGE_COLUMNS, () => this.#draw());
  #head = element("tr");
  #body = element("tbody");
  #hintIds: string[] = [];
  #cells: Marked<HTMLInputElement>[][] = [];
  #page = "";
  #typingIn: number | null = null;

  constructor(
    private entry: Entry,
    private onPaste: (text: string, at: Place) => void,
    private onEscape: () => void,
  ) {
    const table = element("table", { class: "grid" }, element("thead", {}, this.#head), this.#body);
    table.setAttribute("aria-label", entry.input.name);
    const scroll = element("div", { class: "scroll" }, table);
    this.root = element("div", {}, scroll, this.#rows.root, this.#columns.root);
    entry.on(["typed"], () => this.#draw());
    entry.on(["checked"], () => this.#mark());
    entry.on(["replaced"], () => {
      const hadFocus = this.#body.contains(document.activeElement);
      this.#page = "";
      this.#typingIn = null;
      this.#draw();
      if (hadFocus) this.focus(this.cursor);
    });
    this.#draw();
  }

  /** Turns to the cell's page. */
  show({ row, column }: Place): void {
    this.#rows.turnTo(row);
    this.#columns.turnTo(column);
    this.#draw();
  }

  focus(place: Place): void {
    const row = Math.max(0, Math.min(place.row, this.#rows.total - 1));
    const column = Math.max(0, Math.min(place.column, this.#columns.total - 1));
    this.show({ row, column });
    const { box } = this.#cells[row - this.#rows.first][column - this.#columns.first];
    box.focus();
    box.select();
    box.parentElement!.scrollIntoView({ block: "nearest", inline: "nearest" });
  }

  /** Within a page it only adds rows, so that the field being typed in stays as it is. */
  #draw(): void {
    const { input, extent } = this.entry;
    const wanted = input.rows ?? Math.min(Math.max(extent + 1, FEWEST_ROWS), input.maxRows);
    const kept = this.#page ? this.#rows.total : 0;
    this.#rows.resize(Math.max(wanted, extent, kept, 1));
    this.#columns.resize(input.columns.length);
    const page = `${this.#rows.first} ${this.#columns.first}`;
    if (page !== this.#page) {
      this.#page = page;
      this.#cells = [];
      fill(this.#body);
      this.#drawHead();
    }
    const drawn = this.#rows.first + this.#cells.length;
    for (let row = drawn; row < this.#rows.end; row++) this.#drawRow(row);
    if (drawn === this.#rows.first) this.#mark();
  }

  #drawHead(): void {
    const columns = this.entry.input.columns.slice(this.#columns.first, this.#columns.end);
    this.#hintIds = columns.map(newId);
    const headings = columns.map(({ name, expects, missing }, at) => {
      const hint = element("span", { class: "hint", id: this.#hintIds[at] }, expects);
      return element("th", { scope: "col" }, name, missing && " (optional)", hint);
    });
    fill(this.#head, element("th", { scope: "col" }, "Row"), ...headings);
  }

  #drawRow(row: number): void {
    const cells = this.#hintIds.map((hintId, at) => {
      const column = this.#columns.first + at;
      const label = `${this.entry.input.columns[column].name}, row ${row + 1}`;
      const cell = new Marked(textBox({ "aria-label": label, enterkeyhint: "next" }), hintId);
      cell.box.value = textOf(this.entry.rows[row]?.[column] ?? "");
      this.#listen(cell.box, { row, column });
      return cell;
    });
    this.#cells.push(cells);
    const heading = element("th", { scope: "row" }, numeral(row + 1));
    const data = cells.map(({ box, remark }) => element("td", {}, box, remark));
    this.#body.append(element("tr", {}, heading, ...data));
  }

  #listen(box: HTMLInputElement, place: Place): void {
    box.addEventListener("focus", () => {
      this.cursor = place;
      if (this.#typingIn === null || this.#typingIn === place.row) return;
      this.#typingIn = null;
      if (this.entry.isChecked) this.#mark();
    });
    box.addEventListener("input", () => {
      this.#typingIn = place.row;
      this.entry.type(place.row, place.column, box.value);
    });
    box.addEventListener("paste", (event) => {
      const text = event.clipboardData?.getData("text/plain") ?? "";
      if (!/[\t\r\n]/.test(text)) return;
      event.preventDefault();
      this.onPaste(text, place);
    });
    box.addEventListener("keydown", (event) => {
      if (event.isComposing || event.altKey || event.ctrlKey || event.metaKey) return;
      if (event.key === "Escape") return this.onEscape();
      const to = this.#destination(event, box, place);
      if (!to) return;
      event.preventDefault();
      this.focus(to);
    });
  }

  #destination(event: KeyboardEvent, box: HTMLInputElement, { row, column }: Place): Place | null {
    const [start, end, length] = [box.selectionStart, box.selectionEnd, box.value.length];
    const isLastColumn = column === this.#columns.total - 1;
    if (event.shiftKey) return event.key === "Enter" ? { row: row - 1, column } : null;
    switch (event.key) {
      case "Tab":
        if (!isLastColumn) return { row, column: column + 1 };
        return row + 1 < this.#rows.total ? { row: row + 1, column: 0 } : null;
      case "Enter":
      case "ArrowDown":
        return { row: row + 1, column };
      case "ArrowUp":
        return { row: row - 1, column };
      case "PageDown":
        return { row: row + PAGE_ROWS, column };
      case "PageUp":
        return { row: row - PAGE_ROWS, column };
      case "ArrowLeft":
        return end === 0 && column > 0 ? { row, column: column - 1 } : null;
      case "ArrowRight":
        return start === length && !isLastColumn ? { row, column: column + 1 } : null;
    }
    return null;
  }

  /** A remark on a whole row stands at the row's first cell. */
  #mark(): void {
    const { checked, insists, rows } = this.entry;
    const [top, left] = [this.#rows.first, this.#columns.first];
    const inView = (all: Remark[] = []) =>
      all.filter(({ row }) => row !== null && row >= top && row < this.#rows.end);
    const [problems, notes] = [inView(checked?.problems), inView(checked?.notes)];
    this.#cells.forEach((cells, down) => {
      const row = top + down;
      const isUnfinished = row === this.#typingIn || (rows[row] ?? []).every(isBlank);
      cells.forEach((cell, across) => {
        const column = left + across;
        const here = (each: Remark) => each.row === row && (each.column ?? 0) === column;
        const isSpared = !insists && isUnfinished && isBlank(rows[row]?.[column]);
        cell.mark(isSpared ? [] : problems.filter(here), notes.filter(here));
      });
    });
  }
}
