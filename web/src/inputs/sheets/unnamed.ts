/** Finds an array in a file when no column's name is known. */

import { asText, type Cell, isEmpty, isGap, span, textOf } from "../cells/cell.ts";
import { isNumber } from "../cells/notation.ts";
import { LETTER, pattern, START } from "../cells/strings.ts";
import type { Row, Sheet } from "./sheet.ts";

const SAMPLED_CELLS = 30;
const HAS_LETTER = pattern()`[${LETTER}]`;
const HAS_WORD = pattern()`[${LETTER}]{4}`;
const HAS_NUMBER = pattern()`${START}\d`;

export interface Layout {
  sheet: Sheet;
  /** The table's first row, which is in the sheet's head. */
  row: Row;
  hasHeader: boolean;
}

/** Takes the separator that makes the most numbers of the cells. No sheet may be empty. */
export function findLayout(splittings: Sheet[], isOneColumn: boolean): Layout {
  const shares = splittings.map(shareOfNumbers);
  const most = Math.max(...shares);
  const best = splittings[shares.indexOf(most)];
  const [split, whole] = [layoutOf(best), layoutOf(splittings.at(-1)!)];
  const below = best.head.slice(best.head.indexOf(split.row) + Number(split.hasHeader));
  if (below.length && below.every(({ cells }) => cells.length === 1)) return whole;
  // Under a header of one cell, 1,5 is one number.
  const isOneName = whole.hasHeader && !textOf(whole.row.cells[0]).includes(best.separator);
  return isOneColumn && isOneName && shares.at(-1) === most && most > 0 ? whole : split;
}

function filled({ cells }: Row): Cell[] {
  return cells.filter((cell) => !isEmpty(cell)).slice(0, SAMPLED_CELLS);
}

function shareOfNumbers({ head }: Sheet): number {
  return head.map(filled).reduce((sum, row) => sum + row.filter(isNumber).length / row.length, 0);
}

/** Goes up from the first value to the top of its block, so that a bad cell is not a title. */
function layoutOf(sheet: Sheet): Layout {
  const { head } = sheet;
  const rows = head.map(filled);
  let first = rows.findIndex((cells) => isValue(cells[0]));
  if (first < 0) first = rows.findIndex((cells) => cells.some(isNumber));
  if (first < 0) {
    const widths = rows.map((cells) => cells.length);
    return { sheet, row: head[widths.indexOf(Math.max(...widths))], hasHeader: true };
  }
  const width = span(head[first].cells);
  let start = first;
  for (; start; start--) {
    const { number, cells } = head[start - 1];
    const isAdjacent = number + 1 === head[start].number;
    const isComment = textOf(cells[0]).startsWith("# ");
    const belongs = cells.some(isNumber)
      ? isAdjacent
      : span(cells) >= width && (start === first || (isAdjacent && !isComment));
    if (!belongs) break;
  }
  return { sheet, row: head[start], hasHeader: start < first && isHeader(rows[start]) };
}

/** Whether this is a number or a failed attempt at one, rather than a name or a title. */
function isValue(cell: Cell): boolean {
  if (typeof cell !== "string" || isNumber(cell) || isGap(cell)) return true;
  return !HAS_LETTER.test(cell) || /^#[A-Z/0]+[!?]$/.test(cell) ||
    /^(?:[-+]?inf(?:\w{5})?|nil|missing|unknown)$/i.test(asText(cell)) ||
    (HAS_NUMBER.test(cell) && !HAS_WORD.test(cell));
}

function isHeader(cells: Cell[]): boolean {
  if (cells.length > 1) return !cells.some(isNumber);
  // Alone, "about 12" is more likely a bad value than a name.
  return !isValue(cells[0]) && !HAS_NUMBER.test(textOf(cells[0]));
}
