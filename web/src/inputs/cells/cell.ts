/** Cells before their declared type reads them. */

import { casefolded, trimmed, wordsOf } from "./strings.ts";

/** What a workbook holds besides text. `text` is how Python prints it. */
export type Stored =
  | { kind: "number"; text: string; value: number; isPadded?: boolean }
  | { kind: "boolean"; text: string; value: number }
  | { kind: "date"; text: string; days: number; nanoseconds: number }
  | { kind: "time"; text: string }
  | { kind: "unreadable"; text: string; reason: string; isGap?: boolean; isTotal?: boolean };

export type Cell = string | Stored;

/** Keeps a file's row of missing values from being skipped as an empty one. */
export const GAP: Stored = {
  kind: "unreadable",
  text: "(missing)",
  reason: "The value is missing.",
  isGap: true,
};

/** As a grid shows it. */
export function textOf(cell: Cell): string {
  return typeof cell === "string" ? cell : cell.text;
}

/** As the readers see it. */
export function asText(cell: Cell): string {
  return typeof cell === "string" ? trimmed(cell) : cell.kind === "unreadable" ? "" : cell.text;
}

export function isEmpty(cell: Cell): boolean {
  return typeof cell === "string" && !trimmed(cell);
}

/** The width up to the last cell that is not empty. */
export function span(cells: readonly Cell[]): number {
  return cells.findLastIndex((cell) => !isEmpty(cell)) + 1;
}

/** What two spellings of one column's name have in common. */
export function nameKey(cell: Cell): string {
  const text = casefolded(asText(cell).normalize("NFKC")).replace(/^'+|(?<!')'+$/g, "");
  return wordsOf(text.replaceAll("_", " ")).join(" ");
}

/** As a message quotes it. */
export function shown(cell: Cell): string {
  const text = trimmed(textOf(cell));
  return `“${text.length > 90 ? `${text.slice(0, 40)}…` : text}”`;
}

/** As Python, pandas, R and databases spell them. In another case they may be names. */
export const MARK_WORDS = new Set(["NA", "NaN", "nan", "NaT", "NULL", "null", "None"]);
const SIGNS =
  /^(?:|=""|n\/a|n\.a\.|#n\/?a|<na>|-nan|\\n|\(null\)|<null>|\[null\]|#null!|\.[_a-z]?|\?|\.\.\.?|…|:)$/;

/** Whether this gives no value, where a number or a date is due. */
export function isGap(cell: Cell): boolean {
  if (typeof cell !== "string") return cell.kind === "unreadable" && !!cell.isGap;
  const text = trimmed(cell).toLowerCase();
  return SIGNS.test(text) || /^(?:na[nt]?|null|none)$/.test(text);
}

/** Whether this gives no value, where any text may be one: Nat and Nan are names. */
export function isGapInWords(cell: Cell): boolean {
  if (typeof cell !== "string") return isGap(cell);
  const text = trimmed(cell);
  return MARK_WORDS.has(text) || SIGNS.test(text.toLowerCase());
}
