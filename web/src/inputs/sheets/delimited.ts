/** CSV, TSV and other text, split as Python's csv module splits it. */

// @ts-types="@types/papaparse"
import Papa from "papaparse";
import { isEmpty } from "../cells/cell.ts";
import { isNumber } from "../cells/notation.ts";
import { pattern, stripped, WORD, wordsOf } from "../cells/strings.ts";
import { checkCells, checkLines } from "../limits.ts";
import { HEAD_ROWS, refusalAt, type Row, type Rows, type Sheet } from "./sheet.ts";
import { lacksANameForRowNames } from "./widths.ts";

const ABSENT = "\x1f"; // A delimiter that splits nothing, for a file of one column.
const DECLARED = pattern("i")`^"?sep=([^"${WORD}])"?[,;\t ]*$`;

/** The text as each possible separator splits it. The last has one column, if it may. */
export function splittings(given: string, maySpaceCells: boolean): Sheet[] {
  const text = given.replace(/\r\n?/g, "\n");
  checkLines(text);
  const lines = text.split("\n", HEAD_ROWS);
  const declared = DECLARED.exec(lines[0]);
  if (declared) return [new Delimited(text.slice(lines[0].length), declared[1], declared[1])];
  const separators = [...",;\t|"].filter((mark) => text.includes(mark));
  if (text.includes(" ") && (maySpaceCells || (!separators.length && isSpaced(lines)))) {
    separators.push(" ");
  }
  // Only a writer that separates by commas has a reason to quote them.
  const quotesCommas = /(?:^|\n)"[^"\n]*\p{Nd},\p{Nd}/u.test(text);
  const whole = new Delimited(text, ABSENT, quotesCommas ? "," : "");
  return [...separators.map((mark) => new Delimited(text, mark, mark)), whole];
}

/** Cells as a spreadsheet copies them, with the empty rows. */
export function copiedBlock(given: string): string[][] {
  const text = given.replace(/\r\n?/g, "\n").replace(/\n$/, "");
  const { data, errors } = Papa.parse<string[]>(text, { delimiter: "\t", newline: "\n" });
  // It quotes a cell of several lines, but not one that only starts with a quotation mark.
  return errors.length ? text.split("\n").map((line) => line.split("\t")) : data;
}

/** Whether spaces separate columns, rather than words or thousands. */
function isSpaced(lines: string[]): boolean {
  const head = lines.filter(stripped);
  const isEven = new Set(head.map((line) => wordsOf(line).length)).size === 1;
  return isEven && !head.slice(1).every(isNumber);
}

class Delimited implements Sheet {
  readonly head: Row[] = [];
  readonly endsWithNewline: boolean;
  readonly notes: string[] = [];
  private readonly text: string;
  private readonly hasRowNames: boolean;

  constructor(text: string, private readonly delimiter: string, readonly separator: string) {
    this.endsWithNewline = !stripped(text.slice(text.lastIndexOf("\n") + 1));
    // Spaces do not count at a line's end, or before a cell and its quotation mark.
    const mark = `\\u{${delimiter.codePointAt(0)!.toString(16)}}`;
    const opening = new RegExp(`(?<=^|[\\n${mark}])(?: *("[^"]*(?:""[^"]*)*")| +)`, "gu");
    this.text = text.includes(" ")
      ? text.replace(/(?<! ) +(?=\n|$)/g, "").replace(opening, "$1")
      : text;
    this.split((row) => {
      if (!row.cells.every(isEmpty)) this.head.push(row);
      return this.head.length < HEAD_ROWS;
    });
    const isQuoted = text.split("\n", 2).every((line) => line.startsWith('"'));
    this.hasRowNames = this.head.length > 0 && lacksANameForRowNames(this, isQuoted);
    if (this.hasRowNames) this.head[0].cells.unshift("");
    if (this.hasRowNames && !isQuoted) {
      this.notes.push("The header is one cell short, so each row's first was taken for its name.");
    }
  }

  rowsFrom(first: number, most: number): Rows {
    const rows: Rows = { filled: [], empty: [] };
    this.split((row, source, isMalformed) => {
      if (row.number < first) return true;
      if (isMalformed) throw refusalAt(row.number, "a quotation mark is unclosed or misplaced.");
      if (source.includes("\n")) this.checkQuotes(row, source.split("\n"));
      // A file of one column quotes an empty cell, to tell it from an empty row.
      const isFilled = !row.cells.every(isEmpty) || (this.delimiter === ABSENT && source === '""');
      if (isFilled) rows.filled.push(this.hasRowNames && row.number === 1 ? this.head[0] : row);
      else rows.empty.push({ number: row.number, cells: source ? [""] : [] });
      return rows.filled.length <= most;
    });
    return rows;
  }

  /** Gives each row with its text, for as long as `take` says so. */
  private split(take: (row: Row, source: string, isMalformed: boolean) => boolean): void {
    let [number, start, count] = [1, 0, 0];
    // A title may have stray quotation marks, so after such a line it starts afresh.
    for (let goesOn = true; goesOn;) {
      const origin = start;
      goesOn = false;
      Papa.parse<string[]>(this.text.slice(origin), {
        delimiter: this.delimiter,
        newline: "\n",
        fastMode: false, // That would split all lines before it gives the first.
        step: ({ data, errors, meta }, parser) => {
          const isMalformed = errors.length > 0;
          const whole = this.text.slice(start, origin + meta.cursor).replace(/\n$/, "");
          const lines = whole.split("\n", isMalformed ? 1 : undefined);
          const source = isMalformed ? lines[0] : whole;
          const cells = isMalformed ? source.replaceAll('"', "").split(this.delimiter) : data;
          checkCells(count += cells.some(Boolean) ? cells.length : 0);
          const wantsMore = take({ number, cells }, source, isMalformed);
          [number, start] = [number + lines.length, start + source.length + 1];
          goesOn = wantsMore && isMalformed;
          if (!wantsMore || isMalformed) parser.abort();
        },
      });
    }
  }

  /** Refuses a cell of several lines if those look like rows between two stray quotes. */
  private checkQuotes({ number, cells }: Row, lines: string[]): void {
    const rows = lines.filter(Boolean).map((line) => line.split(this.delimiter));
    if (
      rows.every((row) => row.length === cells.length) &&
      cells.some((_, column) => rows.every((row) => isNumber(row[column])))
    ) {
      const last = number + lines.length - 1;
      throw refusalAt(number, `quotation marks join the rows up to ${last} into one. Remove them.`);
    }
  }
}
