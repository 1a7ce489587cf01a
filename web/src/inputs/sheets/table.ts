/** Chooses the rows and columns of a file that make up an input. */

import { asText, type Cell, isEmpty, shown, span, textOf } from "../cells/cell.ts";
import { isNumber } from "../cells/notation.ts";
import { isSummable } from "../columns.ts";
import type { Input } from "../description.ts";
import { type Answers, answerTo, counted, listed, Refusal } from "../dialogue.ts";
import { checkRows, SPARE_ROWS } from "../limits.ts";
import { withoutNotes } from "./footnotes.ts";
import { columnsUnder, findHeader, type Header } from "./headers.ts";
import { columnLabel, columnOf, refusalAt, type Row, type Sheet, type Sheets } from "./sheet.ts";
import { valueTest } from "./totals.ts";
import { findLayout } from "./unnamed.ts";
import { fitted } from "./widths.ts";

export interface Table {
  sheet: Sheet;
  /** All of one width. */
  rows: Row[];
  /** Where in a row each of the input's columns is. */
  columns: number[];
}

/** The table under a header with the input's names, if there is one. */
export function namedTable(input: Input, sheets: Sheets, answers: Answers): Table | undefined {
  if (input.layout !== "table" && input.columns.length !== 1) return undefined;
  const names = namesOf(input);
  const found = new Map<string, Header>();
  for (const [title, splittings] of sheets) {
    const header = findHeader(splittings, names);
    if (header) found.set(title, header);
  }
  if (!found.size) return undefined;
  const header = chosenSheet(found, answers);
  return tableOf(input, header.sheet, header.row, true, columnsUnder(header, names));
}

export function namesOf(input: Input): string[] {
  return input.layout === "table" ? input.columns.map(({ name }) => name) : [input.name];
}

/** Describes the row that comes nearest to being the header. */
export function noHeader(sheets: Sheets, names: string[]): Refusal {
  const found = new Map<Row, string[]>();
  for (const splittings of sheets.values()) {
    for (const name of names) {
      const header = findHeader(splittings, [name]);
      if (header) found.set(header.row, [...found.get(header.row) ?? [], name]);
    }
  }
  const [row, present] = [...found].sort((a, b) => b[1].length - a[1].length).at(0) ??
    [findLayout([...sheets.values()][0], false).row, []];
  const absent = listed(names.filter((name) => !present.includes(name)).map(shown));
  const has = listed(row.cells.filter((cell) => !isEmpty(cell)).map(shown));
  return new Refusal(`No column is named ${absent}. Row ${row.number} has ${has}.`);
}

/** A value or an array, from a file in which no column has its name. */
export function unnamedTable(input: Input, sheets: Sheets, answers: Answers): Table {
  const [splittings, width] = [chosenSheet(sheets, answers), input.columns.length];
  if (!input.columns.every(isSummable)) return listOf(input, splittings.at(-1)!, sheets, answers);
  const { sheet, row, hasHeader } = findLayout(splittings, width === 1);
  const { rows } = tableOf(input, sheet, row, hasHeader, []);
  // Neither empty columns count, nor the nameless row labels that pandas and R put first.
  const columns = [...row.cells.keys()].filter((at) =>
    !isEmpty(row.cells[at]) || (!(hasHeader && at === 0) && !columnOf(rows, at).every(isEmpty))
  );
  if (columns.length === width) {
    if (width > 1 && !hasHeader && row.cells.every((cell, at) => asText(cell) === String(at))) {
      sheet.notes.push(
        `Row ${row.number} was kept. Delete it if it is the header that pandas adds.`,
      );
    }
    return { sheet, rows, columns };
  }
  const problem = `It has ${counted(columns.length, "column")}, and the study needs ${width}.`;
  if (width > 1 || !columns.length) throw new Refusal(problem);
  if (hasHeader) {
    const choices = columns.map((at) => ({
      value: String(at),
      label: asText(row.cells[at]) || `Column ${columnLabel(at)}`,
    }));
    const text = `Which column holds ${shown(input.name)}?`;
    return { sheet, rows, columns: [+answerTo({ id: "column", text, choices }, answers)] };
  }
  // A list may be written across, unless its line could as well be one number.
  const isOneNumber = sheet.separator && isNumber(row.cells.map(asText).join(sheet.separator));
  if (rows.length > 1 || (isOneNumber && input.rows !== columns.length)) {
    throw new Refusal(`${problem} Add a header that names the column ${shown(input.name)}.`);
  }
  const across = columns.map((at) => ({ number: row.number, cells: [row.cells[at]] }));
  return { sheet, rows: across, columns: [0] };
}

/** A header cannot be told from text by its look, so without one every row must be a value. */
function listOf(input: Input, sheet: Sheet, sheets: Sheets, answers: Answers): Table {
  const width = input.columns.length;
  if (width > 1) {
    throw new Refusal("A file cannot fill this array. Copy its cells, and paste them here.");
  }
  if (sheet.head.some(({ cells }) => span(cells) > 1)) throw noHeader(sheets, [input.name]);
  const [first] = sheet.head;
  const hasHeader = ["Key", "Text"].includes(input.columns[0].type.type) && answerTo({
        id: "header",
        text: `No column is named ${shown(input.name)}. What is ${shown(first.cells[0])}?`,
        choices: [{ value: "header", label: "A header" }, { value: "value", label: "A value" }],
      }, answers) === "header";
  return tableOf(input, sheet, first, hasHeader, [0]);
}

function chosenSheet<T>(sheets: Map<string, T>, answers: Answers): T {
  const choices = [...sheets.keys()].map((title) => ({ value: title, label: title }));
  const question = { id: "sheet", text: "Which sheet holds your data?", choices };
  return sheets.get(choices.length > 1 ? answerTo(question, answers) : choices[0].value)!;
}

function tableOf(
  input: Input,
  sheet: Sheet,
  top: Row,
  hasHeader: boolean,
  columns: number[],
): Table {
  const start = hasHeader || top !== sheet.head[0] ? top.number : 1;
  let { filled, empty } = sheet.rowsFrom(start, input.maxRows + SPARE_ROWS);
  checkRows(input, filled.length);
  const [first] = filled;
  if (top !== sheet.head[0]) {
    sheet.notes.push(`What is above row ${top.number} was taken for a title and left out.`);
  }
  if (hasHeader) {
    filled = filled.slice(filled.length > 1 && isRule(filled[1].cells) ? 2 : 1);
    ({ filled, empty } = withoutNotes(sheet, first, { filled, empty }, valueTest(input, columns)));
    const repeat = filled.find(({ cells }) =>
      cells.length === first.cells.length &&
      cells.every((cell, at) => textOf(cell) === textOf(first.cells[at]))
    );
    if (repeat) throw refusalAt(repeat.number, "the header is repeated. Delete this row.");
  }
  const table = { sheet, rows: fitted(sheet, first, hasHeader, filled), columns };
  return input.columns.every(({ missing }) => missing) ? withEmptyRows(table, empty) : table;
}

/** As databases print below a header. */
function isRule(cells: Cell[]): boolean {
  const texts = cells.map(asText).filter(Boolean);
  return texts.length > 0 &&
    texts.every((text) => /^[-=+:| ]*$/.test(text) && /[-=]{3}/.test(text));
}

/** For a table whose cells may all be missing. Like pandas, it skips only blank lines. */
function withEmptyRows(table: Table, empty: Row[]): Table {
  const { sheet, rows, columns } = table;
  if (!rows.length || !empty.length) return table;
  const cells = rows[0].cells.map(() => "");
  const isAlwaysFilled = (at: number) => !columnOf(rows, at).some(isEmpty);
  if (cells.some((_, at) => !columns.includes(at) && isAlwaysFilled(at))) return table;
  const spelt = empty.filter((row) => row.cells.length).map(({ number }) => ({ number, cells }));
  if (spelt.length) {
    const others = spelt.length > 1 ? `, as were ${counted(spelt.length - 1, "other")}` : "";
    const what = `The empty row ${spelt[0].number} was read as a row of missing values${others}.`;
    sheet.notes.push(`${what} Delete it if it is none.`);
  } else if (cells.length === 1 && empty[0].number < rows.at(-1)!.number) {
    sheet.notes.push(
      `The blank line ${empty[0].number} was skipped. Write NA for a missing value.`,
    );
  }
  return { sheet, columns, rows: [...rows, ...spelt].sort((a, b) => a.number - b.number) };
}
