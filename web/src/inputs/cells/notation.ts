/** Numbers as people write them, read exactly. */

import { MOST_CHARACTERS } from "../limits.ts";
import { asText, type Cell, isGap } from "./cell.ts";
import { END, isAscii, pattern, SPACE, trimmed, withAsciiDigits } from "./strings.ts";

export type Mark = "." | ",";

/** digits × 10^exponent, with no zero at the end of the digits. */
export interface Decimal {
  digits: bigint;
  exponent: number;
}

const SAMPLE = 1000;
const MARKED = /[.,\uff0e\uff0c]/;
const LOOKALIKES: [RegExp, string][] = [
  [/[\u2212\u2013\uff0d]/g, "-"],
  [/\uff0b/g, "+"],
  [/\uff0e/g, "."],
  [/\uff0c/g, ","],
  [/[\u00a0\u2007\u2009\u202f]/g, " "],
  [/\u2019/g, "'"],
];
const EXPONENT = String.raw`(?:[eE][+\-]?\d{1,15})?`;
// By decimal mark. Groups are of three digits, or of two and then three as in India.
const UNGROUPED = {
  ".": pattern()`^[+\-]?(?:\d+(?:\.\d*)?|\.\d+)${EXPONENT}$`,
  ",": pattern()`^[+\-]?(?:\d+(?:,\d+)?|,\d+)${EXPONENT}$`,
};
const GROUPED = {
  ".": pattern()`^[+\-]?[1-9]\d{0,2}([, '])(?:(?:\d{3}\1)*|(?:\d\d,)+)\d{3}(?:\.\d*)?$`,
  ",": pattern()`^[+\-]?[1-9]\d{0,2}([. '])(?:\d{3}\1)*\d{3}(?:,\d+)?$`,
};

// Listed, because other letters may change the amount, as in "5 MIO" or "5 CR".
const CODES = "AED|ARS|AUD|BDT|BGN|BRL|CAD|CHF|CLP|CNY|COP|CZK|DKK|EGP|EUR|GBP|GHS|HKD|HUF|IDR|" +
  "ILS|INR|ISK|JPY|KES|KRW|KZT|MAD|MXN|MYR|NGN|NOK|NZD|PEN|PHP|PKR|PLN|QAR|RMB|RON|RSD|RUB|SAR|" +
  "SEK|SGD|THB|TRY|TWD|UAH|USD|VND|ZAR";
const WORDS = "kr|Kr|zł|Kč|Ft|lei|Fr|Rs|Rp|RM|TL|руб|грн|лв";
const UNIT = String.raw`[%\uff05]|[A-Z]{0,3}\$|\$ ?(?:US|CA)|[£¥฿\u20a0-\u20c0\uffe5円元원]
  |${CODES}|(?:${WORDS})(?:\.|${END})`;
const MINUS = String.raw`[\-\u2212\u2013\uff0d△▲]`; // The triangles are Japanese.
const BLANK = `[${SPACE}]*(?![${SPACE}])`;
const AMOUNT = pattern()`^
  (\+|${MINUS})?${BLANK}(\()?${BLANK}(${UNIT})?${BLANK}(\+|${MINUS})?${BLANK}(\()?${BLANK}
  ([.,]?\d(?:[\d.,'\u2019${SPACE}]*\d)?)?([.,][\-\u2013\u2014]{1,2})?
  (${MINUS})?${BLANK}(\))?${BLANK}(${UNIT})?${BLANK}(${MINUS})?(\))?$`;

/** Of text such as "-12.5e3". */
export function decimalOf(plain: string): Decimal {
  const [mantissa, power = "0"] = plain.toLowerCase().split("e");
  const [whole, fraction = ""] = mantissa.split(".");
  const all = whole + fraction;
  const kept = all.replace(/(?<!0)0+$/, "");
  if (!/[1-9]/.test(kept)) return { digits: 0n, exponent: 0 };
  return { digits: BigInt(kept), exponent: Number(power) + whole.length - kept.length };
}

export function parseNumber(cell: string, mark: Mark): Decimal | null {
  let text = trimmed(cell);
  if (text.length > MOST_CHARACTERS) return null;
  if (!isAscii(text)) {
    text = text.replace(/[\uff10-\uff19]/g, withAsciiDigits);
    for (const [like, plain] of LOOKALIKES) text = text.replace(like, plain);
  }
  if (!UNGROUPED[mark].test(text)) {
    const grouped = GROUPED[mark].exec(text);
    if (!grouped) {
      const truth = ["false", "true"].indexOf(text.toLowerCase());
      return truth < 0 ? null : decimalOf(String(truth));
    }
    text = text.replaceAll(grouped[1], "");
  }
  return decimalOf(withAsciiDigits(text).replace(",", "."));
}

export interface Amount {
  /** Still in the column's notation, with a leading minus if it is negative. */
  number: string;
  /** A currency, "%" or "". */
  unit: string;
}

/** Takes off currencies, percent, and negatives as accountants write them. */
export function splitAmount(cell: string): Amount | null {
  const text = trimmed(cell);
  if (/^-?[0-9]+(?:[.,][0-9]+)?$/.test(text)) return { number: text, unit: "" };
  const found = text.length > MOST_CHARACTERS ? null : AMOUNT.exec(text);
  if (!found) return null;
  const [, sign, open, before, inner, opened, digits, whole, last, close, after, final, closed] =
    Array.from(found, (group) => group ?? "");
  const signs = sign + inner + last + final + open + opened;
  if (signs.length > 1 || (close + closed).length !== (open + opened).length || (before && after)) {
    return null;
  }
  const unit = (before || after).replace(/\.$/, "").replace("\uff05", "%");
  const isPositive = signs === "" || signs === "+";
  if (!digits) { // A spreadsheet's accounting format shows zero as "$ -".
    const isZero = !isPositive && signs !== "(" && unit && unit !== "%" && !whole;
    return isZero ? { number: "0", unit } : null;
  }
  return { number: (isPositive ? "" : "-") + digits + (whole && `${whole[0]}0`), unit };
}

export function isNumber(cell: Cell): boolean {
  if (typeof cell !== "string") return cell.kind === "number" || cell.kind === "boolean";
  const text = splitAmount(cell)?.number ?? cell;
  return !!(parseNumber(text, ".") ?? parseNumber(text, ","));
}

/**
 * The digits of a whole number that was saved with decimals, such as 7.0, 7,00 or 7.000000e+00.
 * Not of 7.000, which may be seven thousand, nor of 1.23E+11, which has lost digits.
 */
export function wholeNumber(cell: Cell): string | null {
  const found = /^(-?)(0|[1-9][0-9]*)[.,]([0-9]+)(?:[eE]\+([0-9]{2,3}))?$/.exec(asText(cell));
  if (!found) return null;
  const [text, sign, units, decimals, power] = found;
  if (!power) {
    const isThousands = decimals.length === 3 && units.length < 4;
    return isThousands || /[1-9]/.test(decimals) ? null : sign + units;
  }
  if (Math.max(+power, 6) > decimals.length || +power >= 15) return null;
  const { digits, exponent } = decimalOf(text.replace(",", "."));
  return exponent < 0 ? null : String(digits * 10n ** BigInt(exponent));
}

/** A cell such as 1.234, whose mark may separate thousands or decimals. */
export interface Doubt {
  index: number;
  mark: Mark;
}

/** The mark of the first cell that has one reading, or else the first doubt of each mark. */
export function settleDecimalMark(cells: readonly Cell[]): Mark | Doubt[] {
  const doubts: Doubt[] = [];
  for (const [index, cell] of cells.entries()) {
    if (typeof cell !== "string" || !MARKED.test(cell)) continue;
    const [point, comma] = [parseNumber(cell, "."), parseNumber(cell, ",")];
    if (point?.digits === comma?.digits && point?.exponent === comma?.exponent) continue;
    if (!point || !comma) return point ? "." : ",";
    const mark = point.exponent < comma.exponent ? "." : ",";
    if (!doubts.some((doubt) => doubt.mark === mark)) doubts.push({ index, mark });
  }
  return doubts;
}

/** The marks that these columns show beyond doubt, if they hold nothing but numbers. */
export function decimalMarksOf(columns: readonly (readonly Cell[])[]): string {
  return columns.map((column) => {
    const texts = column.filter((cell) => typeof cell === "string");
    if (!texts.some((text) => MARKED.test(text))) return "";
    const marked = texts.filter((text) => /[.,]/.test(text));
    const numbers = [...new Set([...texts.slice(0, SAMPLE), ...marked.slice(0, SAMPLE)])]
      .filter((text) => !isGap(text))
      .map((text) => splitAmount(text)?.number ?? text);
    const marks = ([".", ","] as const).filter((m) => numbers.every((x) => parseNumber(x, m)));
    return marks.length === 1 ? marks[0] : "";
  }).join("");
}
