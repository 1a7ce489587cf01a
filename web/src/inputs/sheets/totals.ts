/** Asks about rows that look like totals, and leaves out those that are. */

import { sha256 } from "@noble/hashes/sha2.js";
import { bytesToHex, utf8ToBytes } from "@noble/hashes/utils.js";
import { asText, type Cell, textOf } from "../cells/cell.ts";
import { stripped } from "../cells/strings.ts";
import { type Coded, coderFor, isSummable } from "../columns.ts";
import type { Input } from "../description.ts";
import { type Answers, listed, type Question } from "../dialogue.ts";
import type { IsValue } from "./footnotes.ts";
import type { Row } from "./sheet.ts";
import { byLabel, type Suspects } from "./summaries.ts";
import { bySum } from "./sums.ts";

const MOST_TRAILING = 5;

export interface Data {
  rows: Row[];
  coded: Coded;
  /** About a row, by its number. */
  notes: [number, string][];
  /** The same, of rows that were kept though they may be totals. */
  doubts: [number, string][];
  question?: Question;
}

/** `columns` says where in a row each of the input's columns is. */
export function valueTest(input: Input, columns: number[]): IsValue {
  const coders = input.columns.map(coderFor);
  return (cells, text) =>
    columns.some((column, at) =>
      column < cells.length && asText(cells[column]) === stripped(text) &&
      coders[at]?.expects?.(text)
    );
}

/** `code` is given the input's own cells, and must code at least the columns of numbers. */
export async function withoutTotals(
  input: Input,
  given: Row[],
  columns: number[],
  answers: Answers,
  code: (rows: Cell[][]) => Promise<Coded>,
): Promise<Data> {
  const isValue = valueTest(input, columns);
  const own = ({ cells }: Row) => columns.map((column) => cells[column] ?? "");
  const notes: Data["notes"] = [];
  for (let rows = given;;) {
    const coded = await code(rows.map(own));
    const data: Data = { rows, coded, notes, doubts: [] };
    const table = { rows: rows.map(({ cells }) => cells), isValue };
    const numbers = coded.codes.filter((_, at) => isSummable(input.columns[at]))
      .map((codes) => codes.map((each) => each ?? 0n));
    let totals: Row[] = [];
    for (const suspects of [...byLabel(table), ...bySum(table, numbers)]) {
      const found = suspects.rows.map((index) => rows[index]);
      // By content, so that an answer holds wherever the rows move.
      const content = JSON.stringify(found.map((row) => own(row).map(textOf)));
      const id = `totals ${bytesToHex(sha256(utf8ToBytes(content))).slice(0, 16)}`;
      if (answers[id] === "data") continue;
      if (!suspects.isLikely) {
        data.doubts.push([
          found[0].number,
          `may be a total, as ${suspects.why}. If so, delete it.`,
        ]);
        continue;
      }
      if (answers[id] !== "totals") return { ...data, question: questionOn(id, found, suspects) };
      totals = found;
      break;
    }
    if (!totals.length) return data;
    for (const { number } of totals) notes.push([number, "is left out as a total."]);
    const below = rows.slice(rows.indexOf(totals.at(-1)!) + 1);
    if (below.length && below.length <= MOST_TRAILING) {
      notes.push([
        below[0].number,
        "follows a total. Delete it and those below if they are no data.",
      ]);
    }
    const gone = new Set(totals);
    rows = rows.filter((row) => !gone.has(row));
  }
}

function questionOn(id: string, rows: Row[], { why }: Suspects): Question {
  const [numbers, isOne] = [listed(rows.map(({ number }) => number)), rows.length === 1];
  const which = isOne
    ? `Row ${numbers} looks like a totals row, as ${why}.`
    : `Rows ${numbers} look like totals. In the first, ${why}.`;
  return {
    id,
    text: `${which} A total would count its rows twice.`,
    choices: [
      { value: "totals", label: isOne ? "Leave it out" : "Leave them out" },
      { value: "data", label: isOne ? "Keep it: it is data" : "Keep them: they are data" },
    ],
  };
}
