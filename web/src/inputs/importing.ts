/** A file or pasted text as a grid of an input's columns. */

import { type Cell, GAP, isEmpty, nameKey } from "./cells/cell.ts";
import { decimalMarksOf } from "./cells/notation.ts";
import { coded, isSummable, type Origin } from "./columns.ts";
import type { Input } from "./description.ts";
import { type Answers, type Question, Refusal, Unanswered } from "./dialogue.ts";
import { checkCells, checkRows, checkSize } from "./limits.ts";
import type { Progress } from "./progress.ts";
import { decoded } from "./sheets/decoding.ts";
import { copiedBlock, splittings } from "./sheets/delimited.ts";
import { matchesIn } from "./sheets/headers.ts";
import { columnOf, type Sheets } from "./sheets/sheet.ts";
import { namedTable, namesOf, noHeader, type Table, unnamedTable } from "./sheets/table.ts";
import { withoutTotals } from "./sheets/totals.ts";
import { worksheets } from "./sheets/xlsx.ts";

export interface Grid {
  /** Rows that are wholly empty do not count. */
  rows: Cell[][];
  /** Of the file or the paste that all of them came from. */
  origin?: Origin;
}

export type Imported =
  | { kind: "grid"; grid: Grid; hasHeader: boolean; notes: string[] }
  | { kind: "question"; question: Question }
  | { kind: "refusal"; message: string };

const OTHER_FORMATS =
  /\.(xls|xlsb|ods|numbers|parquet|pq|dta|z?sav|por|sas7bdat|xpt|npy|json|xml|pdf|docx?|gz|zip)$/i;

export async function fromFile(
  input: Input,
  name: string,
  bytes: Uint8Array,
  answers: Answers,
  progress: Progress,
): Promise<Imported> {
  checkSize(bytes.length);
  const suffix = OTHER_FORMATS.exec(name)?.[0];
  if (suffix) throw new Refusal(`This page cannot read ${suffix} files. Save it as xlsx or CSV.`);
  if (bytes[0] === 0xd0 && bytes[1] === 0xcf) {
    throw new Refusal("This workbook has a password or an old format. Save it as plain xlsx.");
  }
  const isZipped = [0x50, 0x4b, 3, 4].every((byte, at) => bytes[at] === byte);
  const sheets = filledSheets(
    isZipped || /\.xls[xm]$/i.test(name)
      ? await worksheets(bytes, progress.part(0, 0.7))
      : new Map([["", splittings(decoded(bytes, answers), /\.(txt|dat)$/i.test(name))]]),
  );
  if (!sheets.size) throw new Refusal("The file is empty.");
  await progress.reach(0.7);
  const table = namedTable(input, sheets, answers);
  if (!table && input.layout === "table") throw noHeader(sheets, namesOf(input));
  return gridOf(
    input,
    table ?? unnamedTable(input, sheets, answers),
    answers,
    progress.part(0.8, 1),
  );
}

export async function fromPaste(
  input: Input,
  text: string,
  answers: Answers,
  progress: Progress,
): Promise<Imported> {
  checkSize(text.length);
  const sheets = filledSheets(new Map([["", splittings(text, false)]]));
  const table = namedTable(input, sheets, answers);
  if (table) return await gridOf(input, table, answers, progress);
  const rows = copiedBlock(text);
  // Put in by position, columns under part of a header could land in each other's place.
  const matches = rows[0]?.length > 1 ? matchesIn(rows[0], namesOf(input).map(nameKey)) : [];
  if (matches.some((columns) => columns.length)) {
    const advice = "Paste all the columns with their header, or some of them without it.";
    throw new Refusal(`${noHeader(sheets, namesOf(input)).message} ${advice}`);
  }
  checkCells(rows.reduce((count, cells) => count + cells.length, 0));
  checkRows(input, rows.filter((cells) => !cells.every(isEmpty)).length);
  const grid = { rows, origin: { separator: "\t", decimalMarks: "" } };
  return { kind: "grid", grid, hasHeader: false, notes: [] };
}

function filledSheets(sheets: Sheets): Sheets {
  const filled = [...sheets].map(([title, all]) =>
    [title, all.filter(({ head }) => head.length)] as const
  );
  return new Map(filled.filter(([, all]) => all.length));
}

async function gridOf(
  input: Input,
  { sheet, rows, columns }: Table,
  answers: Answers,
  progress: Progress,
): Promise<Imported> {
  checkRows(input, rows.length);
  const unused = [...rows[0]?.cells.keys() ?? []].filter((at) => !columns.includes(at));
  const decimalMarks = decimalMarksOf(unused.map((at) => columnOf(rows, at)));
  const origin = { separator: sheet.separator, decimalMarks };
  // A total's label may be in a column that the grid will not have.
  const code = (cells: Cell[][]) => coded(input, cells, origin, answers, progress, isSummable);
  const data = await withoutTotals(input, rows, columns, answers, code);
  if (data.question) throw new Unanswered(data.question);
  const own = data.rows.map(({ cells }) => columns.map((column) => cells[column] ?? ""));
  const remarks = [...data.notes, ...data.doubts].map(([number, text]) => `Row ${number} ${text}`);
  await progress.reach(1);
  return {
    kind: "grid",
    grid: { rows: own.map((cells) => cells.every(isEmpty) ? cells.map(() => GAP) : cells), origin },
    hasHeader: true,
    notes: [...sheet.notes, ...remarks],
  };
}
