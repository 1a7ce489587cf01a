/** Tells notes from rows of data. */

import { asText, type Cell, isEmpty, shown } from "../cells/cell.ts";
import { END, hasDigit, LETTER, pattern, wordsOf } from "../cells/strings.ts";
import { counted } from "../dialogue.ts";
import { HEAD_ROWS, refusalAt, type Row, type Rows, type Sheet } from "./sheet.ts";

/** Whether this text of the row is a likely value of its column, such as a declared label. */
export type IsValue = (cells: readonly Cell[], text: string) => boolean;

const MOST_ROWS = 30;
const HEADING = pattern("i")`^(?:
  (?:data )?sources?|(?:foot)?notes?|remarks?|n\.?b\.?|quellen?|anmerkung(?:en)?|hinweise?
  |fuentes?|fontes?|notas?|bron|källa|kilde|lähde|źródło|источник|出典|出所|注|资料来源|来源
  ) ?[:\uff1a]`;
const OPENING = pattern("i")`^(?:
  (?:[*†‡©#¹²³]+ ?|//|-- |[\(\[]?\d\d?[\)\]] )[${LETTER}]{2}.* |[*†‡©#¹²³]+ .*[${LETTER}]{2}
  |\(?\d+ rows?${END}|page \d|end of (?:file|report|data)
  |(?:report )?(?:generated|exported|printed|created|downloaded|last updated):? )`;
// Or the mark with which DOS ends a file.
const RULE = pattern()`^(?:([\-=*_~\x60])\1\1+|\+[\-=+]{3,}|\x1a)$`;
const HAS_LETTER = pattern()`[${LETTER}]`;

/** Leaves out the notes below a table, and reports other rows that look like notes. */
export function withoutNotes(sheet: Sheet, header: Row, rows: Rows, isValue: IsValue): Rows {
  let { filled, empty } = rows;
  const named = header.cells.flatMap((cell, column) => isEmpty(cell) ? [] : column);
  const isWide = named.length > 1;
  const emptyNumbers = new Set(empty.map(({ number }) => number));
  const isApart = ({ number }: Row) => isWide && emptyNumbers.has(number - 1);
  let end = filled.length;
  for (let index = end - 1; index >= Math.max(filled.length - MOST_ROWS, 1); index--) {
    const { cells } = filled[index];
    // Commas split a note such as "Source: payroll, 2024" into several cells.
    const text = loneText(cells) || (HEADING.test(firstText(cells)) ? firstText(cells) : "");
    if (!text || isValue(cells, text)) break;
    const isHeading = index + 1 === end && end < filled.length &&
      HEADING.exec(`${text}:`)?.[0] === `${text}:`;
    const above = filled.slice(0, Math.min(index, HEAD_ROWS));
    if (isHeading || isNote(text, above, isWide, isApart(filled[index]))) end = index;
    else if (words(text) < 3) break;
  }
  if (end < filled.length) {
    const [{ number, cells }, below] = [filled[end], filled.length - end - 1];
    const rest = below ? `, with the ${counted(below, "row")} below it` : "";
    const what = `Row ${number}, ${shown(firstText(cells))},`;
    sheet.notes.push(`${what} was taken for a note and left out${rest}.`);
    filled = filled.slice(0, end);
    empty = empty.filter((row) => row.number < filled[end - 1].number);
  }
  // With one column, every row has a lone cell, and a note can hardly be told but at the end.
  const lone = (isWide ? filled.filter(({ cells }) => !cells[named[1]]) : filled.slice(-1))
    .filter(({ cells }) => loneText(cells) && !isValue(cells, loneText(cells)));
  if (lone.length) reportLoneTexts(sheet, filled, lone, isWide, isApart);
  return { filled, empty };
}

function reportLoneTexts(
  sheet: Sheet,
  rows: Row[],
  lone: Row[],
  isWide: boolean,
  isApart: (row: Row) => boolean,
): void {
  const loneRows = new Set(lone);
  const others = rows.filter((row) => !loneRows.has(row)).map(({ cells }) => firstText(cells));
  if (!others.length) return;
  const [opensAlike, haveDigits] = [others.some(opensANote), others.every(hasDigit)];
  const mostWords = others.reduce((most, text) => Math.max(most, words(text)), 0);
  const longest = others.reduce((most, text) => Math.max(most, text.length), 0);
  for (const row of lone) {
    const text = loneText(row.cells);
    if (opensANote(text) && !opensAlike) {
      const problem = `${shown(text)} looks like a note among the rows.`;
      throw refusalAt(row.number, `${problem} Delete it, or move it below them.`);
    }
    const startsTheEnd = isWide && row === lone[0] && row === rows.at(-lone.length);
    if (
      words(text) > mostWords || (!hasDigit(text) && haveDigits) ||
      (startsTheEnd && (isApart(row) || text.length > longest + 2))
    ) {
      sheet.notes.push(`Row ${row.number}, ${shown(text)}, was kept. Delete it if it is a note.`);
      return;
    }
  }
}

function isNote(text: string, above: Row[], isWide: boolean, isApart: boolean): boolean {
  const firsts = above.filter(({ cells }) => !(isWide && loneText(cells)))
    .map(({ cells }) => firstText(cells));
  if (opensANote(text)) return !(firsts.length && opensANote(firsts[0]));
  if (!isWide || !firsts.length || words(text) <= Math.max(2, ...firsts.map(words))) return false;
  return isApart || firsts.every(hasDigit);
}

function opensANote(text: string): boolean {
  return HEADING.test(text) || OPENING.test(text) || RULE.test(text);
}

function firstText(cells: readonly Cell[]): string {
  return asText(cells.find((cell) => !isEmpty(cell)) ?? "");
}

/** The row's only cell, if it has letters or draws a line. */
function loneText(cells: readonly Cell[]): string {
  const filled = cells.filter((cell) => !isEmpty(cell));
  const text = filled.length === 1 && typeof filled[0] === "string" ? asText(filled[0]) : "";
  return HAS_LETTER.test(text) || RULE.test(text) ? text : "";
}

function words(text: string): number {
  return wordsOf(text).length;
}
