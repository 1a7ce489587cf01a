/** Files and pasted cells, on their way into the grid. One that is refused changes nothing. */

import { type Answers, type Imported, MOST_FILE_BYTES, type Question } from "../inputs/index.ts";
import {
  bar,
  button,
  causeOf,
  counted,
  element,
  fill,
  notice,
  paragraph,
  sentence,
} from "./dom.ts";
import { type Entry, withBlock } from "./entry.ts";
import type { Place } from "./grid.ts";
import { choices } from "./questions.ts";

type Read = Extract<Imported, { kind: "grid" }>;

interface Source {
  name: string;
  read(answers: Answers, onProgress: (fraction: number) => void): Promise<Imported>;
  /** Puts it in, and says what it did. Throws if it does not fit. */
  take(read: Read, answers: Answers): string;
}

export class Importer {
  readonly root = element("div", { role: "status", tabindex: "-1" });
  /** A file is being read, or waits for an answer, so the grid is not yet what is meant. */
  isPending = false;
  #latest = 0;

  constructor(private entry: Entry, private onTaken: (at: Place) => void) {}

  clear(): void {
    this.#latest++;
    this.isPending = false;
    fill(this.root);
  }

  file(file: File): void {
    this.#run({
      name: file.name,
      read: async (answers, onProgress) => {
        if (file.size > MOST_FILE_BYTES) {
          throw new Error(`It is larger than the limit of ${Math.floor(MOST_FILE_BYTES / 1e6)} MB`);
        }
        const bytes = new Uint8Array(await file.arrayBuffer());
        return this.entry.reader.readFile(file.name, bytes, answers, onProgress);
      },
      take: (read, answers) => this.#replace(read, answers, `from ${file.name}`),
    }, {});
  }

  paste(text: string, at: Place): void {
    this.#run({
      name: "what you pasted",
      read: (answers) => this.entry.reader.readPaste(text, answers),
      take: (read, answers) => {
        const isBelow = this.entry.extent > 0 && at.row >= this.entry.extent;
        if (read.hasHeader && !isBelow) return this.#replace(read, answers, "that you pasted");
        return this.#insert(read, answers, read.hasHeader ? { row: at.row, column: 0 } : at);
      },
    }, {});
  }

  async #run(source: Source, answers: Answers): Promise<void> {
    const run = ++this.#latest;
    const progress = bar(`Reading ${source.name}`);
    this.isPending = true;
    fill(this.root, notice("", paragraph(`Reading ${source.name}…`), progress));
    try {
      const result = await source.read(answers, (fraction) => progress.value = fraction);
      if (run !== this.#latest) return;
      if (result.kind === "question") return this.#ask(source, answers, result.question);
      if (result.kind === "refusal") throw new Error(result.message);
      const said = [source.take(result, answers), ...result.notes];
      const tone = result.notes.length ? "warn" : "";
      fill(this.root, notice(tone, ...said.map((each) => paragraph(sentence(each)))));
    } catch (error) {
      if (run !== this.#latest) return;
      const lead = paragraph(`The table is unchanged, as the page cannot use ${source.name}.`);
      fill(this.root, notice("bad", lead, paragraph(causeOf(error))));
    }
    this.isPending = false;
  }

  #ask(source: Source, answers: Answers, question: Question): void {
    let chosen = "";
    const leaving = (act: () => void) => () => {
      this.root.focus();
      act();
    };
    const again = () => this.#run(source, { ...answers, [question.id]: chosen });
    const go = button("Continue", leaving(again), "primary");
    go.disabled = true;
    const asked = choices(question, (value) => {
      chosen = value;
      go.disabled = false;
    });
    const cancel = button("Cancel", leaving(() => this.clear()));
    fill(this.root, notice("warn", asked, element("div", { class: "actions" }, go, cancel)));
    asked.querySelector("input")?.focus();
  }

  #replace({ grid }: Read, answers: Answers, whence: string): string {
    const hadRows = this.entry.extent > 0;
    this.entry.replace(grid, answers);
    this.onTaken({ row: 0, column: 0 });
    const said = `The table now holds the ${counted(this.entry.extent, "row")} ${whence}.`;
    return hadRows ? `${said} Undo brings back what it held before.` : said;
  }

  #insert({ grid }: Read, answers: Answers, at: Place): string {
    const { input, rows, extent } = this.entry;
    const isList = input.layout === "array" && input.columns.length === 1;
    const block = isList && grid.rows.length === 1 ? grid.rows[0].map((x) => [x]) : grid.rows;
    const width = block.reduce((widest, row) => Math.max(widest, row.length), 0);
    const room = input.columns.length - at.column;
    if (width > room) {
      throw new Error(
        `It has ${counted(width, "column")}, and from this cell there is room for ${room}. ` +
          (input.layout === "table"
            ? "Copy the headings too, and the page finds its columns."
            : ""),
      );
    }
    const made = withBlock(rows, input.columns.length, block, at.row, at.column);
    // What is known of a source holds only for a grid that is all from that source.
    const isWhole = !extent && !at.row && !at.column && block === grid.rows;
    this.entry.replace(isWhole ? { ...grid, rows: made } : { rows: made }, isWhole ? answers : {});
    this.onTaken(at);
    return `Pasted ${counted(block.length, "row")}, starting at row ${at.row + 1}.`;
  }
}
