/** Finds a table by the names of its columns. */

import { asText, type Cell, nameKey, shown } from "../cells/cell.ts";
import { isNumber } from "../cells/notation.ts";
import { stripped } from "../cells/strings.ts";
import { listed } from "../dialogue.ts";
import { columnLabel, refusalAt, type Row, type Sheet } from "./sheet.ts";

export interface Header {
  sheet: Sheet;
  row: Row;
  /** For each name, the columns that have it. */
  matches: number[][];
}

/** The row with all the names, under the separator that gives it the most cells. */
export function findHeader(splittings: Sheet[], names: string[]): Header | undefined {
  const found = splittings.flatMap((sheet) => headerIn(sheet, names.map(nameKey)) ?? []);
  const split = found.filter(({ row }) => row.cells.length > 1);
  const marked = split.filter(({ sheet }) => sheet.separator !== " ");
  // Under a header of one cell, a comma is part of a number and separates nothing.
  const best = marked.length ? marked : split.length ? split : found.slice(-1);
  return best.sort((a, b) => b.row.cells.length - a.row.cells.length).at(0);
}

/** The column that has each name. */
export function columnsUnder({ sheet, row, matches }: Header, names: string[]): number[] {
  const keys = names.map(nameKey);
  const isShared = keys.map((key) => keys.indexOf(key) !== keys.lastIndexOf(key));
  const columns = names.map((name, at) => {
    // Only their spelling tells apart names such as "n" and "N".
    const exact = matches[at].filter((column) => asText(row.cells[column]) === stripped(name));
    const chosen = isShared[at] && exact.length ? exact : matches[at];
    if (chosen.length === 1) return chosen[0];
    const problem = `columns ${listed(chosen.map(columnLabel))} have one name, ${shown(name)}.`;
    throw refusalAt(row.number, `${problem} Rename or delete one.`);
  });
  if (new Set(columns).size < names.length) {
    const alike = listed(names.filter((_, at) => isShared[at]).map(shown));
    throw refusalAt(row.number, `${alike} each need a column, spelt exactly so.`);
  }
  let below = row.number;
  for (const { number, cells } of sheet.head.slice(0, sheet.head.indexOf(row)).reverse()) {
    if (number + 1 < below) break;
    if (cells.length === row.cells.length && columns.some((column) => isNumber(cells[column]))) {
      throw refusalAt(
        number,
        `this looks like data, but the header is below it, in row ${row.number}. ` +
          "Move the header up or, if this is a title, put an empty row after it.",
      );
    }
    below = number;
  }
  return columns;
}

/** For each key, the columns of this row that have it. */
export function matchesIn(cells: Cell[], keys: string[]): number[][] {
  const found = cells.map(nameKey);
  // As NumPy's savetxt writes a header.
  if (!keys.includes(found[0])) found[0] = found[0].replace(/^# ?/, "");
  return keys.map((key) => found.flatMap((name, column) => name === key ? column : []));
}

function headerIn(sheet: Sheet, keys: string[]): Header | undefined {
  let header: Header | undefined;
  for (const row of sheet.head) {
    const matches = matchesIn(row.cells, keys);
    const hasAll = matches.every((columns) => columns.length);
    // An earlier one may have been a title with the same word.
    if (hasAll && (!header || namesIn(row) > namesIn(header.row))) header = { sheet, row, matches };
    else if (header && isData(row, header)) break;
  }
  return header;
}

function namesIn({ cells }: Row): number {
  return new Set(cells.filter((cell) => !isNumber(cell)).map(asText).filter(Boolean)).size;
}

function isData({ cells }: Row, header: Header): boolean {
  return cells.length === header.row.cells.length && isNumber(cells[header.matches[0][0]]);
}
