/** The visible worksheets of an xlsx workbook, with their stored values. */

import { type Cell, isEmpty, type Stored } from "../cells/cell.ts";
import { Refusal } from "../dialogue.ts";
import { checkCells, MOST_LINES } from "../limits.ts";
import type { Progress } from "../progress.ts";
import { Archive, type Attributes, type Link } from "./archive.ts";
import { type Format, formatOf, isoDate, plain } from "./formats.ts";
import { HEAD_ROWS, type Row, type Sheet, type Sheets } from "./sheet.ts";

const INDEX = "xl/workbook.xml";
const SUMMARY = /^(?:SUM|AVERAGE|SUBTOTAL)\((?:\d+,)?\$?([A-Z]+)\$?\d+:\$?\1\$?\d+\)/;
const UNCALCULATED: Stored = {
  kind: "unreadable",
  text: "(formula)",
  reason:
    "The formula has no saved result. Recalculate the workbook in a spreadsheet, and save it.",
};

interface Book {
  archive: Archive;
  strings: string[];
  /** By style. */
  formats: Format[];
  /** Libraries that cannot calculate store 0, and ask the next reader to recalculate. */
  isStale: boolean;
  /** In the sheets read so far. */
  cells: number;
}

export async function worksheets(bytes: Uint8Array, progress: Progress): Promise<Sheets> {
  try {
    return await sheetsIn(new Archive(bytes), progress);
  } catch (error) {
    if (error instanceof Refusal) throw error;
    const problem = "This is not an xlsx workbook, or it is damaged. Save it again as xlsx or CSV.";
    throw new Refusal(problem, { cause: error });
  }
}

async function sheetsIn(archive: Archive, progress: Progress): Promise<Sheets> {
  const [index, links] = [await archive.elements(INDEX), await archive.links(INDEX)];
  const partOf = (kind: string) => [...links.values()].find((link) => link.kind === kind)?.part;
  const isTrue = (text?: string) => text === "1" || text === "true";
  const is1904 = isTrue(index("workbook/workbookPr")[0]?.date1904);
  const book: Book = {
    archive,
    strings: await stringsIn(archive, partOf("sharedStrings"), progress.part(0, 0.2)),
    formats: await formatsIn(archive, partOf("styles"), is1904),
    isStale: isTrue(index("workbook/calcPr")[0]?.fullCalcOnLoad),
    cells: 0,
  };
  const sheets: Sheets = new Map();
  const visible = index("sheets/sheet").filter(({ state = "visible" }) => state === "visible");
  for (const [at, attributes] of visible.entries()) {
    const link = links.get(Object.entries(attributes).find(([key]) => key.endsWith(":id"))![1]!)!;
    if (link.kind !== "worksheet") continue;
    const part = progress.part(0.2, 1).part(at / visible.length, (at + 1) / visible.length);
    sheets.set(attributes.name!, [await sheetIn(book, link, part)]);
  }
  return sheets;
}

/** Gathers the runs of a text, without the hints on how to pronounce it. */
class Runs {
  private whole = "";
  private run: string | null = null;
  private isHint = false;
  private keepsSpaces = false;

  open(tag: string, attributes: Attributes): void {
    if (tag === "rPh") this.isHint = true;
    if (tag !== "t" || this.isHint) return;
    [this.run, this.keepsSpaces] = ["", attributes["xml:space"] === "preserve"];
  }

  text(text: string): void {
    if (this.run !== null) this.run += text;
  }

  close(tag: string): void {
    if (tag === "rPh") this.isHint = false;
    if (tag !== "t" || this.run === null) return;
    const run = this.keepsSpaces
      ? this.run
      : this.run.replace(/^[ \t\r\n]+|(?<![ \t\r\n])[ \t\r\n]+$/g, "");
    this.whole += unescaped(run);
    this.run = null;
  }

  take(): string {
    const { whole } = this;
    this.whole = "";
    return whole;
  }
}

/** Characters that XML cannot hold are written like _x000D_. */
function unescaped(text: string): string {
  return text.replace(/_x([0-9A-Fa-f]{4})_/g, (_, hex) => String.fromCharCode(parseInt(hex, 16)));
}

async function stringsIn(archive: Archive, part: string | undefined, progress: Progress) {
  const [strings, runs] = [[] as string[], new Runs()];
  if (!part || !archive.has(part)) return strings;
  await archive.visit(part, {
    open: (tag, attributes) => runs.open(tag, attributes),
    text: (text) => runs.text(text),
    close: (tag) => tag === "si" ? strings.push(runs.take()) : runs.close(tag),
  }, progress);
  return strings;
}

async function formatsIn(archive: Archive, part: string | undefined, is1904: boolean) {
  if (!part) return [];
  const styles = await archive.elements(part);
  const codes = new Map(styles("numFmts/numFmt").map((each) => [each.numFmtId, each.formatCode]));
  return styles("cellXfs/xf").map(({ numFmtId: id }) =>
    formatOf(Number(id), codes.get(id), is1904)
  );
}

async function sheetIn(book: Book, { part }: Link, progress: Progress): Promise<Sheet> {
  const [rows, runs] = [new Map<number, Cell[]>(), new Runs()];
  let [number, column, width, within] = [0, -1, 0, ""];
  let [attributes, texts]: Attributes[] = [{}, {}];
  await book.archive.visit(part, {
    open(tag, own) {
      within = tag;
      if (tag === "row") [number, column] = [Number(own.r ?? number + 1), -1];
      else if (tag === "c") [attributes, texts] = [own, {}];
      else if (tag === "v" || tag === "f") texts[tag] = "";
      else runs.open(tag, own);
    },
    text(text) {
      if (within === "v" || within === "f") texts[within] += text;
      else runs.text(text);
    },
    close(tag) {
      within = "";
      if (tag !== "c") return runs.close(tag);
      [number, column] = attributes.r ? placeOf(attributes.r) : [number, column + 1];
      if (!(number >= 1 && number <= MOST_LINES)) throw new Error("there is no such row");
      const cell = cellOf(book, attributes, texts, runs.take(), column);
      if (cell === "") return;
      if (!rows.has(number)) rows.set(number, []);
      rows.get(number)![column] = cell;
      width = Math.max(width, column + 1);
      checkCells(book.cells + rows.size * width);
    },
  }, progress);
  book.cells += rows.size * width;
  // The workbook marks the totals row of a Table.
  for (const link of (await book.archive.links(part)).values()) {
    const [table] = link.kind === "table" ? (await book.archive.elements(link.part))("table") : [];
    if ((table?.totalsRowCount ?? "0") === "0") continue;
    const [[, first], [row, last]] = table.ref!.split(":").map(placeOf);
    rows.get(row)?.fill("", first, last + 1);
  }
  const filled = [...rows].sort(([a], [b]) => a - b).map(([number, cells]) => ({
    number,
    cells: Array.from({ length: width }, (_, at) => cells[at] ?? ""),
  }));
  return sheetOf(filled.filter(({ cells }) => !cells.every(isEmpty)));
}

function sheetOf(rows: Row[]): Sheet {
  return {
    head: rows.slice(0, HEAD_ROWS),
    separator: "",
    endsWithNewline: true,
    notes: [],
    rowsFrom(first) {
      const [filled, empty] = [rows.filter(({ number }) => number >= first), [] as Row[]];
      let next = first;
      for (const { number } of filled) {
        for (; next < number; next++) empty.push({ number: next, cells: [""] });
        next++;
      }
      return { filled, empty };
    },
  };
}

function cellOf(
  book: Book,
  { t: kind = "n", s: style = "0" }: Attributes,
  { v: value = "", f: formula }: Attributes,
  inline: string,
  column: number,
): Cell {
  if (kind === "e") {
    const [reason, isGap] = [`The cell holds the error ${value}`, /^#(N\/A|NULL!)$/.test(value)];
    return { kind: "unreadable", text: value, reason, isGap };
  }
  if (formula !== undefined) {
    const summed = SUMMARY.exec(formula)?.[1];
    if (summed && placeOf(`${summed}1`)[1] === column) {
      const reason = "The formula sums up its own column. If this is data, type its number.";
      return { kind: "unreadable", text: `=${formula}`, reason, isTotal: true };
    }
    const isText = kind === "str" || kind === "inlineStr";
    if ((book.isStale && value === "0") || (!value && !isText)) return UNCALCULATED;
  }
  if (inline || kind === "inlineStr") return inline;
  if (!value || kind === "str") return unescaped(value);
  if (kind === "d") return isoDate(value);
  if (kind === "b") {
    const isFalse = value === "0" || value === "false";
    return { kind: "boolean", text: isFalse ? "False" : "True", value: Number(!isFalse) };
  }
  const number = /^[-+.0-9eE]+$/.test(value.trim()) ? Number(value) : NaN;
  const cell = kind === "s"
    ? book.strings[number]
    : Number.isFinite(number) && (book.formats[+style] ?? plain)(number);
  if (cell === undefined || cell === false) throw new Error("a cell has no valid value");
  return cell;
}

/** The row's number and the column's index of a reference such as AB12. */
function placeOf(reference: string): [number, number] {
  const [, letters, digits] = /^([A-Z]{1,3})([0-9]+)$/.exec(reference.toUpperCase())!;
  return [+digits, [...letters].reduce((sum, x) => 26 * sum + x.charCodeAt(0) - 64, 0) - 1];
}
