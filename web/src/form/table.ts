/** The editor of a table or an array: its grid, its tools, and the state of its check. */

import type { Remark } from "../inputs/index.ts";
import {
  button,
  counted,
  element,
  fill,
  newId,
  notice,
  numeral,
  paragraph,
  sentence,
} from "./dom.ts";
import { type Entry, withBlock } from "./entry.ts";
import { GridView, type Place } from "./grid.ts";
import { Importer } from "./importing.ts";
import type { Editor } from "./marks.ts";
import { Questions } from "./questions.ts";

const MOST_LISTED = 10;
const KEYS = "Tab, Enter and the arrow keys move between cells. Escape leaves the table.";

export class TableEditor implements Editor {
  readonly root = element("div");
  #grid: GridView;
  #importer: Importer;
  #questions: Questions;
  #summary = element("div", { role: "status", tabindex: "-1", class: "summary" });
  #next = button("Go to the next problem", () => this.#showNext(this.#grid.cursor));
  #empty = button("Empty row 1", () => this.#emptyRow());
  #undo = button("Undo", () => this.#step(-1));
  #redo = button("Redo", () => this.#step(1));

  constructor(private entry: Entry) {
    this.#importer = new Importer(entry, (at) => this.#grid.show(at));
    this.#questions = new Questions(entry);
    this.#grid = new GridView(
      entry,
      (text, at) => this.#importer.paste(text, at),
      () => this.#summary.focus(),
    );
    const tools = [
      this.#undo,
      this.#redo,
      this.#empty,
      button("Empty the table", () => this.#emptyAll()),
    ];
    fill(
      this.root,
      paragraph(this.#instructions()),
      this.#filePicker(),
      this.#importer.root,
      this.#grid.root,
      paragraph(KEYS, "hint keys"),
      this.#summary,
      element("div", { class: "actions small" }, this.#next, ...tools),
      this.#questions.root,
    );
    this.root.addEventListener("drop", (event) => {
      const file = event.dataTransfer?.files[0];
      if (file && !this.root.closest(":disabled")) this.#importer.file(file);
    });
    this.#grid.root.addEventListener("focusin", () => {
      this.#empty.textContent = `Empty row ${numeral(this.#grid.cursor.row + 1)}`;
    });
    entry.on(["replaced", "checked"], () => this.#summarise());
    this.#summarise();
  }

  get isPending(): boolean {
    return this.#importer.isPending;
  }

  showProblem(): void {
    if (this.isPending) return this.#importer.root.focus();
    if (!this.entry.extent) return this.#grid.focus({ row: 0, column: 0 });
    if (this.#showNext({ row: -1, column: 0 }) || this.#questions.focusOpen()) return;
    this.#summary.focus();
  }

  #instructions(): string {
    const { rows, layout } = this.entry.input;
    const size = rows === null ? "" : ` It needs exactly ${counted(rows, "row")}.`;
    const headings = layout === "table"
      ? " Columns are found by their headings, and any others are left out."
      : "";
    return `Type in the table, paste cells from a spreadsheet, or choose a file.${headings}${size}`;
  }

  #filePicker(): HTMLElement {
    const accept = ".csv,.tsv,.txt,.xlsx,.xlsm,text/csv";
    const picker = element("input", { type: "file", id: newId(), accept });
    picker.addEventListener("change", () => {
      const file = picker.files?.[0];
      if (file) this.#importer.file(file);
      picker.value = ""; // Or the same file, once corrected, could not be chosen again.
    });
    const label = element("label", { for: picker.id }, "CSV or Excel file");
    const hint = paragraph("The file is read on this device, and is not uploaded.", "hint");
    return element("div", { class: "field" }, label, hint, picker);
  }

  #step(by: -1 | 1): void {
    this.#importer.clear();
    this.entry.step(by);
  }

  #emptyRow(): void {
    const { input, rows, draft } = this.entry;
    const { row } = this.#grid.cursor;
    this.#grid.focus(this.#grid.cursor); // It may be on another page.
    if (row >= rows.length) return;
    const emptied = withBlock(rows, input.columns.length, [input.columns.map(() => "")], row, 0);
    this.entry.replace({ ...draft.grid, rows: emptied }, draft.answers, draft.answered);
  }

  #emptyAll(): void {
    this.#importer.clear();
    if (this.entry.extent) this.entry.replace({ rows: [] });
  }

  /** Goes to the first bad cell after this one, or else to the first of all. */
  #showNext(after: Place): boolean {
    const order = (a: Place, b: Place) => a.row - b.row || a.column - b.column;
    const places = (this.entry.checked?.problems ?? [])
      .flatMap(({ row, column }) => row === null ? [] : { row, column: column ?? 0 })
      .sort(order);
    if (!places.length) return false;
    this.entry.insist();
    this.#grid.focus(places.find((place) => order(place, after) > 0) ?? places[0]);
    return true;
  }

  #summarise(): void {
    const { checked, extent } = this.entry;
    const problems = extent ? checked?.problems ?? [] : [];
    this.#next.hidden = !problems.some(({ row }) => row !== null);
    this.#undo.setAttribute("aria-disabled", String(!this.entry.canStep(-1)));
    this.#redo.setAttribute("aria-disabled", String(!this.entry.canStep(1)));
    const made = this.#state();
    // A screen reader says it again whenever it is replaced.
    if (!this.#summary.firstChild?.isEqualNode(made)) fill(this.#summary, made);
  }

  #state(): HTMLElement {
    const { checked, extent, insists, input } = this.entry;
    if (!extent) return notice("", paragraph("The table is empty."));
    if (!checked) return notice("", paragraph("Checking the table…"));
    const { problems, questions, notes, rows } = checked;
    const size = counted(rows, "row");
    if (problems.length) {
      const inCells = problems.filter(({ row }) => row !== null);
      const first = inCells.reduce((least, { row }) => Math.min(least, row!), Infinity);
      const lead = inCells.length > 0 && paragraph(
        `${counted(inCells.length, "cell")} still to correct or fill in, ` +
          `${inCells.length > 1 ? "the first " : ""}in row ${numeral(first + 1)}.`,
      );
      const others = problems.filter(({ row }) => row === null);
      return notice(insists ? "bad" : "warn", lead, this.#list(others));
    }
    if (questions.length) return notice("warn", paragraph(`${size}. Please answer below.`));
    const ready = input.layout === "table" ? `${size}, and every cell` : "Every cell";
    return notice("good", paragraph(`${ready} is in order.`), this.#list(notes));
  }

  #list(remarks: Remark[]): HTMLElement | null {
    const lines = remarks.slice(0, MOST_LISTED).map(({ row, column, message }) => {
      const where = [
        ...row === null ? [] : [`Row ${numeral(row + 1)}`],
        ...column === null ? [] : [this.entry.input.columns[column].name],
      ];
      return sentence(where.length ? `${where.join(", ")}: ${message}` : message);
    });
    const more = remarks.length - MOST_LISTED;
    if (more > 0) lines.push(`There are ${numeral(more)} more.`);
    return lines.length ? element("ul", {}, ...lines.map((x) => element("li", {}, x))) : null;
  }
}
