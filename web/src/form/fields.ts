/** Labelled fields, for a single value or for a table of one row. */

import type { Column, Remark } from "../inputs/index.ts";
import { element, fill, newId, paragraph, sentence, textBox } from "./dom.ts";
import { type Entry, isBlank } from "./entry.ts";
import { type Editor, Marked } from "./marks.ts";
import { Questions } from "./questions.ts";

export class Fields implements Editor {
  readonly root = element("div");
  #fields: Marked<HTMLInputElement | HTMLSelectElement>[] = [];
  #general = element("div");
  #questions: Questions;

  constructor(private entry: Entry) {
    this.#questions = new Questions(entry);
    const fields = entry.input.columns.map((column, at) => this.#field(column, at));
    fill(this.root, ...fields, this.#general, this.#questions.root);
    entry.on(["checked"], () => this.#mark());
  }

  showProblem(): void {
    const bad = this.root.querySelector<HTMLElement>("[aria-invalid=true]");
    if (bad || !this.#questions.focusOpen()) (bad ?? this.#fields[0].box).focus();
  }

  #field(column: Column, at: number): HTMLElement {
    const id = newId();
    const hint = element("p", { class: "hint", id: newId() }, sentence(column.expects));
    const box = column.type.type === "Category"
      ? menu(id, column.type.labels)
      : textBox({ id, class: "answer" });
    const field = this.#fields[at] = new Marked(box, hint.id);
    box.setAttribute("aria-required", String(!column.missing));
    field.remark.setAttribute("role", "status");
    box.addEventListener("input", () => this.entry.type(0, at, box.value));
    const name = this.entry.input.layout === "table" ? column.name : this.entry.input.name;
    const label = element("label", { for: id }, name, column.missing && " (optional)");
    return element("div", { class: "field" }, label, hint, box, field.remark);
  }

  #mark(): void {
    const { checked, insists, rows, extent, input } = this.entry;
    const problems = extent ? checked?.problems ?? [] : [];
    const notes = checked?.notes ?? [];
    this.#fields.forEach((field, column) => {
      const here = (remark: Remark) => remark.column === column;
      if (!isBlank(rows[0]?.[column])) return field.mark(problems.filter(here), notes.filter(here));
      const isLacking = extent ? problems.some(here) : !input.columns[column].missing;
      field.mark(insists && isLacking ? [{ row: 0, column, message: "Fill this in" }] : [], []);
    });
    const general = problems.filter((each) => each.column === null);
    fill(this.#general, ...general.map((each) => paragraph(sentence(each.message), "error")));
  }
}

function menu(id: string, labels: string[]): HTMLSelectElement {
  const made = element("select", { id, class: "answer", autocomplete: "off" });
  made.append(element("option", { value: "" }, "Choose"));
  for (const label of labels) made.append(element("option", { value: label }, label));
  return made;
}
