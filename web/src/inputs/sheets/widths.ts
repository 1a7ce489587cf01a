/** Fits rows to their header, unless cells may have moved into the wrong column. */

import { asText, type Cell, isEmpty, isGap, span, textOf } from "../cells/cell.ts";
import { isNumber } from "../cells/notation.ts";
import { hasDigit, pattern, WORD } from "../cells/strings.ts";
import { counted, type Refusal } from "../dialogue.ts";
import { HEAD_ROWS, refusalAt, type Row, type Sheet } from "./sheet.ts";

const SPLIT_NUMBER = pattern()`(?<![^,])[^${WORD}]{0,2}[1-9]\d{0,2},\d{3}(?:\.\d+)?\)?(?![^,])`;

/** `first` is the header, or else the first row. Short rows get empty cells at their end. */
export function fitted(sheet: Sheet, first: Row, hasHeader: boolean, rows: Row[]): Row[] {
  const named = span(first.cells);
  const isEven = new Set(rows.map(({ cells }) => cells.length)).size === 1;
  const width = isEven && differByAFinalSeparator(sheet, rows, first.cells.length, named)
    ? rows[0].cells.length
    : first.cells.length;
  // Between spaces, an empty cell leaves no trace, wherever it is.
  const least = hasHeader && sheet.separator !== " " ? 1 : width;
  const odd = rows.find(({ cells }) => cells.length < least || cells.length > width);
  if (odd) throw misfit(sheet, odd, hasHeader ? "the header" : `row ${first.number}`, width);
  if (hasHeader && named < width && sheet.separator) {
    const long = rows.find(({ cells }) => cells.slice(named).map(textOf).some(hasDigit));
    const problem = "there is a value beyond the last named column.";
    if (long) throw refusalAt(long.number, `${problem} ${fix(sheet, long.cells)}`);
  }
  const short = rows.filter(({ cells }) => cells.length < named);
  if (short.length) checkShortRows(sheet, rows, short, named);
  return rows.map((row) =>
    row.cells.length === width
      ? row
      : { ...row, cells: Array.from({ length: width }, (_, at) => row.cells[at] ?? "") }
  );
}

/** Whether the rows, all of one width, differ from the header only by empty end cells. */
function differByAFinalSeparator(sheet: Sheet, rows: Row[], width: number, named: number): boolean {
  const found = rows[0].cells.length;
  if (found <= width) return found >= named;
  return rows.every(({ cells }) => span(cells) <= named && !splitNumber(sheet, cells));
}

/** Some writers leave out a row's last cells if they are empty. A cell may also be lost. */
function checkShortRows(sheet: Sheet, rows: Row[], short: Row[], width: number): void {
  if (short[0] === rows.at(-1) && !sheet.endsWithNewline) {
    throw misfit(sheet, short[0], "the header", width, "The file may be cut short. ");
  }
  const full = rows.filter(({ cells }) => cells.length >= width).slice(0, HEAD_ROWS);
  const kinds = Array.from(
    { length: width },
    (_, at) => new Set(full.map(({ cells }) => cells[at]).filter((x) => !isGap(x)).map(isNumber)),
  );
  for (const row of short) {
    const end = row.cells.length - 1;
    const kind = isNumber(row.cells[end]);
    const isForeign = !isGap(row.cells[end]) && kinds[end].size === 1 && !kinds[end].has(kind);
    if (isForeign && kinds.slice(end + 1).some((later) => later.has(kind))) {
      throw misfit(sheet, row, "the header", width, "A cell before its last seems to be lost. ");
    }
  }
  // Where rows may be short, an unquoted 1,000 does not make its row too long.
  for (const column of new Set(short.map(({ cells }) => cells.length))) {
    const pair = ({ cells }: Row) => cells.slice(column - 1, column + 1);
    const numbers = rows.filter(({ cells }) => cells.length > column && isNumber(cells[column]));
    if (numbers.length && numbers.every((row) => splitNumber(sheet, pair(row)))) {
      const advice = `${fix(sheet, pair(numbers[0]))} Otherwise, complete the short rows.`;
      throw refusalAt(numbers[0].number, `other rows are shorter than this one. ${advice}`);
    }
  }
  const others = short.length > 1 ? `, as were those of ${counted(short.length - 1, "other")}` : "";
  sheet.notes.push(
    `Row ${short[0].number} is short. Its last cells were taken for empty${others}.`,
  );
}

/** Two cells that may be one number with a thousands separator. */
function splitNumber(sheet: Sheet, cells: Cell[]): string {
  return (sheet.separator === "," && SPLIT_NUMBER.exec(cells.map(asText).join(","))?.[0]) || "";
}

function misfit(sheet: Sheet, row: Row, model: string, width: number, cause = ""): Refusal {
  const { number, cells } = row;
  const advice = cells.length < width
    ? "Complete it, or delete it if it is a note."
    : fix(sheet, cells);
  const problem = `it has ${counted(cells.length, "cell")}, and ${model} has ${width}.`;
  return refusalAt(number, `${problem} ${cause}${advice}`);
}

function fix(sheet: Sheet, cells: Cell[]): string {
  const number = splitNumber(sheet, cells);
  if (number) return `If ${number} is one number, remove its comma or put it in quotation marks.`;
  const name = { "\t": "a tab", " ": "a space" }[sheet.separator] ?? `“${sheet.separator}”`;
  return `Put quotation marks around any cell that contains ${name}.`;
}

/** Whether this is from R's write.table, whose header has no cell above the row names. */
export function lacksANameForRowNames(sheet: Sheet, isQuoted: boolean): boolean {
  const [{ number, cells: header }, ...below] = sheet.head;
  const rows = below.map(({ cells }) => cells);
  const names = rows.map(([name]) => asText(name));
  if (
    number !== 1 || !rows.length || rows.some((cells) => cells.length !== header.length + 1) ||
    header.some((cell) => isEmpty(cell) || isNumber(cell)) ||
    new Set(names.filter(Boolean)).size < names.length ||
    rows.every((cells) => isEmpty(cells.at(-1)!))
  ) return false;
  if (sheet.separator === ",") { // A comma within a number also adds a cell to every row.
    const countsUp = names.every((name, at) => name === String(at + 1));
    return isQuoted && (countsUp || !rows.every((cells) => splitNumber(sheet, cells.slice(1))));
  }
  // Otherwise the first row may be a title, above a header.
  return isQuoted || (header.length > 1 && rows[0].some(isNumber));
}
