/** An input's cells, coded by their types. */

import { type Cell, isEmpty, shown } from "./cells/cell.ts";
import type { Coder, Context } from "./cells/coder.ts";
import { DateCoder } from "./cells/dates.ts";
import { InstantCoder } from "./cells/instants.ts";
import { KeyCoder } from "./cells/keys.ts";
import { LabelCoder } from "./cells/labels.ts";
import { decimalMarksOf } from "./cells/notation.ts";
import { NumberCoder } from "./cells/numbers.ts";
import { BytesCoder, TextCoder } from "./cells/texts.ts";
import type { Column, Input } from "./description.ts";
import type { Answers, Question, Remark } from "./dialogue.ts";
import type { Progress } from "./progress.ts";

/** What the source of some cells says about their numbers. */
export interface Origin {
  separator: string;
  /** Those that the columns which are not used show beyond doubt. */
  decimalMarks: string;
}

/** By column and row. A missing cell is null, and one that could not be read is undefined. */
export type Codes = (bigint | null | undefined)[][];

export interface Coded {
  codes: Codes;
  problems: Remark[];
  questions: Question[];
  notes: Remark[];
}

export function coderFor({ type, missing }: Column): Coder {
  switch (type.type) {
    case "Category":
      return new LabelCoder(type.labels);
    case "Date":
      return new DateCoder(type);
    case "DateTime":
      return new InstantCoder(type);
    case "Text":
      return new TextCoder(type.maxBytes, missing);
    case "Key":
      return new KeyCoder(type.ignoreCase);
    case "Bytes":
      return new BytesCoder(type.n);
    default:
      return new NumberCoder(type);
  }
}

/** Whether a totals row may sum it up. */
export function isSummable({ type }: Column): boolean {
  return type.type === "Int" || type.type === "Real" || type.type === "Element";
}

/** Codes the `wanted` columns. A table's column has one notation, and so has a whole array. */
export async function coded(
  input: Input,
  rows: readonly (readonly Cell[])[],
  origin: Origin,
  answers: Answers,
  progress: Progress,
  wanted: (column: Column) => boolean = () => true,
): Promise<Coded> {
  const all = [...input.columns.keys()];
  const result: Coded = { codes: all.map(() => []), problems: [], questions: [], notes: [] };
  let marks: string | undefined;
  const decimalMarks = () => {
    marks ??= origin.decimalMarks + decimalMarksOf(all.map((at) => rows.map((row) => row[at])));
    return [",", "."].filter((mark) => marks!.includes(mark)).join("");
  };
  const groups = (input.layout === "table" ? all.map((at) => [at]) : [all])
    .filter((group) => group.length && wanted(input.columns[group[0]]));
  for (const [done, group] of groups.entries()) {
    await progress.reach(done / groups.length);
    const declared = input.columns[group[0]];
    const coder = coderFor(declared);
    const cells: Cell[] = [];
    const places: { row: number; column: number }[] = [];
    for (const [row, line] of rows.entries()) {
      for (const column of group) {
        const cell = line[column];
        const isMissing = coder.isMissing(cell);
        const isAllowed = isMissing && declared.missing;
        result.codes[column].push(isAllowed ? null : undefined);
        if (isAllowed) continue;
        if (isMissing || (typeof cell !== "string" && cell.kind === "unreadable")) {
          result.problems.push({ row, column, message: whyAbsent(cell) });
        } else {
          cells.push(cell);
          places.push({ row, column });
        }
      }
    }
    const context: Context = {
      name: input.layout === "table" ? declared.name : input.name,
      separator: origin.separator,
      decimalMarks,
      bad: (index, message) => result.problems.push({ ...places[index], message }),
      note: (index, message) => result.notes.push({ ...places[index], message }),
      answer: (topic) => answers[`${topic} ${group[0]}`],
      ask: (topic, text, choices) =>
        result.questions.push({ id: `${topic} ${group[0]}`, text, choices }),
    };
    for (const [index, code] of coder.code(cells, context).entries()) {
      result.codes[places[index].column][places[index].row] = code;
    }
  }
  return result;
}

function whyAbsent(cell: Cell): string {
  if (typeof cell !== "string" && cell.kind === "unreadable") return cell.reason;
  return isEmpty(cell) ? "A value is needed." : `A value is needed, and ${shown(cell)} is none.`;
}
