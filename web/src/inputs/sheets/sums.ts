/** Tells a totals row by its numbers. Read as data, it would count everything twice. */

import { asText, type Cell, isEmpty } from "../cells/cell.ts";
import { isNumber } from "../cells/notation.ts";
import { hasDigit } from "../cells/strings.ts";
import { HEAD_ROWS } from "./sheet.ts";
import { HINT, markedRows, type Suspects, type Table } from "./summaries.ts";

const RARE = 1000n; // A sum of so many steps is hardly met by chance.
const TRAILING = 5; // How many rows may follow a totals row at the end.

interface Match {
  isExact: boolean;
  /** The sum, in the coarsest unit that its column is written in. */
  steps: bigint;
  /** How many other rows are not zero. */
  parts: number;
}

const abs = (x: bigint) => x < 0n ? -x : x;
const max = (x: bigint, y: bigint) => x > y ? x : y;
const sum = (values: bigint[]) => values.reduce((x, y) => x + y, 0n);

/** Rows that are the sum of others in some of these columns. */
export function* bySum(table: Table, columns: bigint[][]): Generator<Suspects> {
  const { rows } = table;
  if (rows.length < 3 || !columns.length) return;
  const marks = markedRows(table);
  for (const marked of marks.filter((each) => areSubtotals(columns, each))) {
    yield { rows: marked, why: "it is the sum of a group of rows", isLikely: true };
  }
  // Notes that could not be told from rows may follow the last row with a number.
  const ending = [...rows.keys()].slice(-TRAILING - 1);
  const last = ending.findLast((index) => rows[index].some(isNumber)) ?? rows.length - 1;
  const largest = columns.map((x) => x.reduce((at, y, i) => abs(y) > abs(x[at]) ? i : at, 0));
  const candidates = [...new Set([last, 0, ...largest])].map((index) => [index, rows.length]);
  // Other figures, such as an average, may follow a total.
  for (let index = Math.max(last - TRAILING, 2); index < last; index++) {
    candidates.push([index, index + 1]);
  }
  for (const [index, end] of candidates) {
    const matches = columns.flatMap((column) => {
      const parts = column.slice(0, end);
      return match(parts, column[index], sum(parts) - column[index]) ?? [];
    });
    if (!matches.length) continue;
    const cells = rows[index];
    // If the study declares the row's label, it expects the row.
    if (texts(cells).some((text) => HINT.test(text) && table.isValue(cells, text))) return;
    const isLikely = judge(table, index, last, matches, columns.length);
    if (isLikely === null) continue;
    const how = matches.every(({ isExact }) => isExact) ? "equals" : "is about";
    yield { rows: [index], why: `it ${how} the sum of the other rows`, isLikely };
    return;
  }
  for (const index of new Set([0, last])) {
    // The rows may be a selection from what it sums.
    const tops = (x: bigint[]) => x[index] > x.filter((_, at) => at !== index).reduce(max, 0n);
    if (marks.some((marked) => marked.includes(index)) && columns.some(tops)) {
      yield { rows: [index], why: "it has a word for a total", isLikely: false };
    }
  }
}

/** Whether `value` is `total`, or would be if it or the parts had not been rounded. */
function match(parts: bigint[], value: bigint, total: bigint): Match | null {
  const [error, size] = [abs(value - total), abs(value)];
  if (!value || 10n * error > size) return null;
  const [step, count] = [stepOf(parts), parts.filter(Boolean).length];
  const ofParts = step * BigInt(Math.floor(Math.min(count / 2, Math.sqrt(count))));
  if (error > ofParts && (error > stepOf([value]) / 2n || error > size / 50n)) return null;
  return { isExact: !error, steps: size / max(step, 2n * error), parts: count - 1 };
}

/** The largest power of ten that divides them all. */
function stepOf(values: bigint[]): bigint {
  let step = values.some(Boolean) ? 1n : 10n;
  while (values.some(Boolean) && values.every((x) => x % (10n * step) === 0n)) step *= 10n;
  return step;
}

/** True where chance is an unlikely cause, false where it may be, and null where it is likely. */
function judge(
  { rows }: Table,
  index: number,
  last: number,
  matches: Match[],
  columns: number,
): boolean | null {
  const [cells, others] = [rows[index], rows.filter((_, at) => at !== index)];
  const [isExact, isEdge] = [matches.every((each) => each.isExact), index === 0 || index === last];
  const parts = matches.reduce((most, each) => Math.max(most, each.parts), 0);
  const isRare = parts > 1 && matches.reduce((all, { steps }) => all * steps, 1n) >= RARE;
  const isPlain = isExact && matches.length === columns;
  const isLabelled = cells.some((cell, at) =>
    typeof cell === "string" && HINT.test(cell) && !others.some((row) => row[at] === cell)
  );
  const standsOut = cells.some((cell, at) =>
    isEmpty(cell)
      ? !others.some((row) => isEmpty(row[at]))
      : asText(cell) && !isNumber(cell) && others.every((row) => isNumber(row[at]))
  );
  if (isLabelled && (isPlain || parts > 1)) return true;
  const isLikely = (standsOut && (isRare || (isPlain && index === last))) || (isRare && parts > 3);
  if (isEdge && isLikely) return true;
  const hasName = texts(cells).some((text) => text.length > 2 && !hasDigit(text));
  const isRoundSum = isEdge && (parts > 2 || (parts > 1 && isExact && hasName));
  return isRare || isRoundSum || (standsOut && parts > 1) ? false : null;
}

/** Most marked rows must be sums, since among many rows of "Total knee" some are by chance. */
function areSubtotals(columns: bigint[][], marked: number[]): boolean {
  const bounds = [-1, ...marked, columns[0].length].slice(0, HEAD_ROWS + 2);
  const rows = bounds.slice(1, -1);
  const isMarked = new Set(marked);
  const matchRows = (totals: bigint[], parts: bigint[]) =>
    match([...parts, totals[0]], sum(totals), sum(parts));
  return columns.some((column) => {
    // A group is above its subtotal, or below it.
    const endsGroups = [0, 1].some((side) => {
      const sums = rows.flatMap((index, at) =>
        matchRows([column[index]], column.slice(bounds[at + side] + 1, bounds[at + side + 1])) ?? []
      );
      const given = rows.filter((index) => column[index]).length;
      return sums.some(({ parts }) => parts > 1) && 2 * sums.length >= given;
    });
    // Statistical offices list all men, then all women, and then all totals.
    const all = marked.length > 1 &&
      matchRows(marked.map((index) => column[index]), column.filter((_, at) => !isMarked.has(at)));
    return endsGroups || (all && all.parts > marked.length && all.steps >= RARE);
  });
}

function texts(cells: readonly Cell[]): string[] {
  return cells.filter((cell) => typeof cell === "string");
}
