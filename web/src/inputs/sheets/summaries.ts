/** Tells by its label or its formula a row that sums up others. */

import { asText, type Cell, isEmpty, shown } from "../cells/cell.ts";
import { END, pattern, START, WORD } from "../cells/strings.ts";
import type { IsValue } from "./footnotes.ts";

export interface Table {
  /** All of one width. */
  rows: readonly (readonly Cell[])[];
  isValue: IsValue;
}

/** Rows that may be totals. */
export interface Suspects {
  rows: number[];
  why: string;
  /** Whether chance is an unlikely cause. */
  isLikely: boolean;
}

// Alone in a cell, these mark a totals row.
const TOTALS = `total|totals|subtotal|sum|summe|gesamt|gesamtsumme|gesamtergebnis|insgesamt
  |zwischensumme|totaal|eindtotaal|totale|totales|totaux|totalt|yhteensä|összesen|celkem|razem
  |ogółem|ukupno|toplam|итого|всего|σύνολο|المجموع|合計|総計|小計|集計|合计|总计|小计|總計|합계|총계`;
// These are names and labels too, so the numbers must agree.
const HINTS = `all|overall|combined|altogether|ensemble|tous|toutes|somme|alle|zusammen|ergebnis
  |todos|todas|suma|soma|somma|summa|tutti|spolu|kokku|jumlah|разом|計|全体|全国`;
const AVERAGES = "average|mean|median|mittelwert|durchschnitt|moyenne|promedio|gemiddelde|平均";
const TOTAL = `(?:grand |sub[\\- ]|sous-)?(?:${TOTALS})(?: général| general| geral)?`;
const SIGNS = `[^${WORD}]*`;
const REST = String.raw`(?:(?:[^${WORD}]|\d)*| \(.*\)${SIGNS})`;
const LABEL = pattern("i")`^${SIGNS}${TOTAL}${REST}$`;
const LAST_LABEL = pattern("i")`^${SIGNS}(?:${TOTAL}|${AVERAGES})${REST}$`;
const COUNT = pattern("i")`^(?:(?:row |record )?count|rows|records|trailer|anzahl)${SIGNS}$`;
const STEM = pattern("i")`${TOTALS}`; // It is quicker than the others.
const WORD_FOR_TOTAL = pattern("i")`${START}(?:${TOTALS})${END}`;
export const HINT = pattern("i")`${START}(?:${TOTALS}|${HINTS})${END}`;

/** Rows that start with a word for a total or sum their column, and a last row with such a word. */
export function* byLabel(table: Table): Generator<Suspects> {
  const { rows, isValue } = table;
  const sums = (cell: Cell) =>
    typeof cell !== "string" && cell.kind === "unreadable" && cell.isTotal;
  const summing = [...rows.keys()].filter((index) => rows[index].some(sums));
  if (summing.length) yield { rows: summing, why: "a formula sums up its column", isLikely: true };
  if (rows.length < 2) return;
  const firsts = firstCells(table);
  const found = marked(table, firsts).filter((index) => LABEL.test(firsts[index] as string));
  if (found.length) {
    yield { rows: found, why: `it says ${shown(firsts[found[0]])}`, isLikely: true };
  }
  const [last, above] = [rows.at(-1)!, rows.slice(0, -1)];
  const givesCount = last.map(asText).includes(String(above.length));
  const label = last.find((cell, column) =>
    typeof cell === "string" && (LAST_LABEL.test(cell) || (givesCount && COUNT.test(cell))) &&
    !isValue(last, cell) && !above.some((cells) => cells[column] === cell)
  );
  if (label && !found.includes(above.length)) {
    yield { rows: [above.length], why: `it says ${shown(label)}`, isLikely: true };
  }
}

/** Column by column, the rows that have a word for a total, as in "North total". */
export function markedRows(table: Table): number[][] {
  const later = table.rows[0].slice(1).map((_, at) => table.rows.map((cells) => cells[at + 1]));
  return [firstCells(table), ...later].map((cells) => marked(table, cells)).filter((x) => x.length);
}

function firstCells({ rows }: Table): Cell[] {
  return rows.map((cells) => cells.find((cell) => !isEmpty(cell)) ?? "");
}

function marked({ rows, isValue }: Table, column: Cell[]): number[] {
  return [...column.keys()].filter((index) => {
    const cell = column[index];
    return typeof cell === "string" && STEM.test(cell) &&
      (WORD_FOR_TOTAL.test(cell) || LABEL.test(cell)) && !isValue(rows[index], cell);
  });
}
