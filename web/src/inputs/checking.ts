/** A whole grid, read as an input's values. */

import { type Cell, isEmpty, nameKey, shown } from "./cells/cell.ts";
import { type Coded, coded } from "./columns.ts";
import type { Input } from "./description.ts";
import { type Answers, counted, type Question, type Remark } from "./dialogue.ts";
import type { Grid } from "./importing.ts";
import { tooManyRows } from "./limits.ts";
import type { Progress } from "./progress.ts";
import type { Values } from "./sealing/fields.ts";
import type { Row } from "./sheets/sheet.ts";
import { type Data, withoutTotals } from "./sheets/totals.ts";

export interface Checked {
  problems: Remark[];
  questions: Question[];
  /** It is accepted, but the contributor should know how it is read. */
  notes: Remark[];
  /** How many of them count. */
  rows: number;
  /** Null while there are problems or questions. */
  values: Values | null;
}

export async function checked(
  input: Input,
  grid: Grid,
  answers: Answers,
  progress: Progress,
): Promise<Checked> {
  const columns = [...input.columns.keys()];
  const all = grid.rows.map((cells, at) => ({
    number: at + 1,
    cells: columns.map((column) => cells[column] ?? ""),
  }));
  const filled = all.filter(({ cells }) => !cells.every(isEmpty));
  // Where the study fixes the rows, an empty one is a value that is lacking.
  const isLacking = input.rows !== null && filled.length < input.rows && all.length >= input.rows &&
    (filled.at(-1)?.number ?? 0) <= input.rows;
  const given = isLacking ? all.slice(0, input.rows!) : filled;
  const origin = grid.origin ?? { separator: "", decimalMarks: "" };
  const code = (cells: Cell[][]): Promise<Coded> => coded(input, cells, origin, answers, progress);
  const data: Data = given.length === input.rows
    ? { rows: given, coded: await code(given.map(({ cells }) => cells)), notes: [], doubts: [] }
    : await withoutTotals(input, given, columns, answers, code);

  const inGrid = (remark: Remark) => ({ ...remark, row: data.rows[remark.row!].number - 1 });
  const problems: Remark[] = data.coded.problems.map(inGrid);
  const notes: Remark[] = data.coded.notes.map(inGrid);
  for (const [number, text] of [...data.notes, ...data.doubts]) {
    notes.push({ row: number - 1, column: null, message: `This row ${text}` });
  }
  const questions = [...data.question ? [data.question] : [], ...data.coded.questions];
  if (data.rows.length && input.layout !== "value") {
    askAboutHeaders(input, data.rows[0], answers, problems, questions);
  }
  const wide = grid.rows.findIndex((cells) => !cells.slice(columns.length).every(isEmpty));
  if (wide >= 0) {
    const message = `This row has more than ${counted(columns.length, "cell")}.`;
    problems.push({ row: wide, column: null, message });
  }
  const message = whyNotSoMany(input, data.rows.length, !!grid.origin && !grid.rows.length);
  if (message && !data.question) problems.push({ row: null, column: null, message });
  else if (!data.rows.length) {
    notes.push({ row: null, column: null, message: "There are no rows." });
  }
  problems.sort((a, b) => (a.row ?? -1) - (b.row ?? -1) || (a.column ?? -1) - (b.column ?? -1));
  const rows = data.rows.length;
  const values = problems.length || questions.length ? null : { rows, codes: data.coded.codes };
  await progress.reach(1);
  return { problems, questions, notes, rows, values };
}

/** Only a file with a header and no rows says that there are none. A blank grid does not. */
function whyNotSoMany(input: Input, count: number, isEmptyFile: boolean): string | null {
  if (input.rows !== null && count !== input.rows) {
    return `The study needs ${counted(input.rows, "row")}, and this has ${count}.`;
  }
  if (count > input.maxRows) return tooManyRows(input);
  const mayBeEmpty = input.rows === 0 || (isEmptyFile && input.layout === "table");
  return count || mayBeEmpty ? null : "There are no rows yet.";
}

/** A column that was pasted with its name would make a key or a text of it. */
function askAboutHeaders(
  input: Input,
  { number, cells }: Row,
  answers: Answers,
  problems: Remark[],
  questions: Question[],
): void {
  for (const [column, { name, type }] of input.columns.entries()) {
    const id = `header ${column}`;
    if (type.type !== "Key" && type.type !== "Text") continue;
    if (nameKey(cells[column]) !== nameKey(name) || answers[id] === "value") continue;
    if (answers[id] === "header") {
      problems.push({ row: number - 1, column, message: "This is the column's name. Delete it." });
    } else {
      const choices = [{ value: "header", label: "A header" }, {
        value: "value",
        label: "A value",
      }];
      questions.push({ id, text: `In row ${number}, what is ${shown(cells[column])}?`, choices });
    }
  }
}
