/** Rows of cells, from a text file or a worksheet, before anything is known of the header. */

import type { Cell } from "../cells/cell.ts";
import { Refusal } from "../dialogue.ts";

/** How far down a header is looked for. */
export const HEAD_ROWS = 200;

export interface Row {
  /** As the contributor's editor or spreadsheet gives it. */
  number: number;
  cells: Cell[];
}

export interface Rows {
  filled: Row[];
  /** A blank line has no cell. */
  empty: Row[];
}

export interface Sheet {
  /** The first rows that are not empty. */
  head: Row[];
  /** Empty where nothing separates the cells. */
  separator: string;
  endsWithNewline: boolean;
  notes: string[];
  /** It may stop once it has more than `most` filled ones. */
  rowsFrom(number: number, most: number): Rows;
}

/** By title, each sheet in the ways that it may be split into cells. A text file has one. */
export type Sheets = Map<string, Sheet[]>;

export function refusalAt(number: number, problem: string): Refusal {
  return new Refusal(`Row ${number}: ${problem}`);
}

/** A spreadsheet's letters for it. */
export function columnLabel(column: number): string {
  const higher = Math.floor(column / 26);
  return (higher ? columnLabel(higher - 1) : "") + String.fromCharCode(65 + column % 26);
}

export function columnOf(rows: readonly Row[], column: number): Cell[] {
  return rows.map(({ cells }) => cells[column] ?? "");
}
