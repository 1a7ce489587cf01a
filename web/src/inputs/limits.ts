/** How much a page reads. `docs/form.md` states these. */

import type { Input } from "./description.ts";
import { counted, Refusal } from "./dialogue.ts";

export const MOST_FILE_BYTES = 30_000_000;
/** Of a number or a date. */
export const MOST_CHARACTERS = 1000;
/** As in a spreadsheet, with the empty ones. */
export const MOST_LINES = 2 ** 20;
/** So many rows too many may be totals or notes, or can be deleted in the grid. */
export const SPARE_ROWS = 200;

const MOST_EXPANDED_BYTES = 200_000_000;
const MOST_CELLS = 5_000_000;

function check(amount: number, most: number, limit: string): void {
  if (amount <= most) return;
  throw new Refusal(
    `This page reads at most ${limit}. Leave out what the study does not use, or submit with ` +
      "“cotally submit”.",
  );
}

export function checkSize(bytes: number): void {
  check(bytes, MOST_FILE_BYTES, `${MOST_FILE_BYTES / 1e6} MB`);
}

/** Of the parts of a workbook that are read. */
export function checkExpansion(bytes: number): void {
  check(bytes, MOST_EXPANDED_BYTES, `a workbook that expands to ${MOST_EXPANDED_BYTES / 1e6} MB`);
}

/** With the columns that the study does not use. */
export function checkCells(count: number): void {
  check(count, MOST_CELLS, `${MOST_CELLS / 1e6} million cells`);
}

export function checkLines(text: string): void {
  check(text.split("\n", MOST_LINES + 2).length - 1, MOST_LINES, counted(MOST_LINES, "line"));
}

export function checkRows(input: Input, count: number): void {
  if (count > input.maxRows + SPARE_ROWS) throw new Refusal(tooManyRows(input));
}

export function tooManyRows({ maxRows, isPadded, rows }: Input): string {
  const problem = `There are too many rows. ${
    isPadded || rows !== null ? "The study" : "This page"
  }`;
  const advice = isPadded || rows !== null ? "" : " Submit more with “cotally submit”.";
  return `${problem} takes at most ${counted(maxRows, "row")}.${advice}`;
}
