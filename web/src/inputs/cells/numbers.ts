/** Cells as an `Int`, a `Real` or an `Element`. */

import type { NumberType } from "../description.ts";
import { counted } from "../dialogue.ts";
import { MOST_CHARACTERS } from "../limits.ts";
import { asText, type Cell, isGap, shown } from "./cell.ts";
import { BadCell, type Coder, type Context, readEach } from "./coder.ts";
import {
  type Decimal,
  decimalOf,
  type Doubt,
  isNumber,
  type Mark,
  parseNumber,
  settleDecimalMark,
  splitAmount,
} from "./notation.ts";
import { hasDigit } from "./strings.ts";

const ENGLISH_CURRENCIES = ["$", "US$", "£", "¥", "₹"];
const MARKS: Mark[] = [".", ","];
const MARK_NAMES = { ".": "point", ",": "comma" };

export class NumberCoder implements Coder {
  private readonly low: bigint;
  private readonly high: bigint;
  readonly isMissing = isGap;

  constructor(private readonly type: NumberType) {
    [this.low, this.high] = [BigInt(type.low), BigInt(type.high)];
  }

  code(cells: readonly Cell[], context: Context): (bigint | undefined)[] {
    const { type } = this;
    const amounts = cells.map((cell) => typeof cell === "string" ? splitAmount(cell) : null);
    const bare = cells.map((cell, index) => amounts[index]?.number ?? cell);
    const units = amounts.map((amount) => amount?.unit ?? "");
    const model = units.findIndex(Boolean);
    const unit = units[model] ?? "";
    const takesPercent = type.type === "Real" && this.high !== 100n * 10n ** BigInt(type.decimals);
    const mark = this.decimalMark(bare, unit, context);
    const rounded: number[] = [];
    const codes = readEach(cells, context, (cell, index) => {
      if (units[index] === "%" && !takesPercent) {
        throw new BadCell(
          `${shown(cell)} is a percentage, and the study leaves open whether 30% is 30 or 0.3. ` +
            "Write the number that it expects, without the sign.",
        );
      }
      const number = numberIn(bare[index], mark ?? ".");
      // Zero is the same in every unit.
      const isPercent = unit === "%" && takesPercent;
      if (units[index] ? units[index] !== unit : isPercent && number.digits !== 0n) {
        const other = shown(cells[model]);
        throw new BadCell(`${shown(cell)} has another unit than ${other}. Write them all in one.`);
      }
      if (mark === null) return undefined;
      const [code, isExact] = this.scaled(number, type.decimals - (isPercent ? 2 : 0));
      if (!isExact && type.type !== "Real") {
        throw new BadCell(`${shown(cell)} is not a whole number.`);
      }
      if (code < this.low || code > this.high) {
        throw new BadCell(`${shown(cell)} is outside the range, ${type.first} to ${type.last}.`);
      }
      if (!isExact) rounded.push(index);
      return code;
    });
    if (rounded.length) {
      const others = rounded.length > 1 ? `, and so is each of ${rounded.length - 1} more` : "";
      const how = `is rounded to ${counted(type.decimals, "decimal")}${others}`;
      context.note(rounded[0], `${shown(cells[rounded[0]])} ${how}.`);
    }
    return codes;
  }

  /** Times 10^power and rounded half to even, and whether that is exact. */
  private scaled({ digits, exponent }: Decimal, power: number): [bigint, boolean] {
    const shift = exponent + power;
    if (digits === 0n) return [0n, true];
    // Spelling out 1e999999999 would take hours.
    if (shift > this.type.low.length + this.type.high.length) return [this.high + 1n, true];
    if (shift >= 0) return [digits * 10n ** BigInt(shift), true];
    if (-shift > MOST_CHARACTERS) return [0n, false];
    const [size, divisor] = [digits < 0n ? -digits : digits, 10n ** BigInt(-shift)];
    const whole = size / divisor;
    const nearest = 2n * (size % divisor) + (whole & 1n) > divisor ? whole + 1n : whole;
    return [digits < 0n ? -nearest : nearest, false];
  }

  /** By the column, else by the other columns, else as in English if that is safe, else asked. */
  private decimalMark(cells: readonly Cell[], unit: string, context: Context): Mark | null {
    const doubts = settleDecimalMark(cells);
    const answers = MARKS.flatMap((mark) => answerAbout(mark, context) ?? []);
    if (typeof doubts === "string") return answers.find((mark) => mark !== doubts) ?? doubts;
    if (!doubts.length) return ".";
    if (answers.length) return answeredMark(cells, doubts, context);
    const [marks, english] = [context.decimalMarks(), this.englishMark(unit, context.separator)];
    const doubt = doubts.find(({ mark }) => mark !== english || marks.includes(","));
    if (!doubt) return ".";
    const text = asText(cells[doubt.index]);
    if ((marks !== "." && marks !== ",") || (doubt.mark === marks && marks === english)) {
      return askAbout(doubt.mark, text, context);
    }
    if ((marks === ",") !== (context.separator === ";")) {
      const how = `is read with a decimal ${MARK_NAMES[marks]}, like the other columns`;
      context.note(doubt.index, `${shown(text)} ${how}.`);
    }
    return marks;
  }

  /** Which of 1.234 and 1,234 the type, the unit and the file's separator settle. */
  private englishMark(unit: string, separator: string): Mark | null {
    const isEnglish = ENGLISH_CURRENCIES.includes(unit);
    if (this.type.type !== "Real") return separator === "," || isEnglish ? "," : null;
    if (this.type.decimals >= 3) return separator === ";" ? null : ".";
    if (unit && unit !== "%") return isEnglish ? "," : null;
    return separator === "," ? "." : null;
  }
}

function askAbout(mark: Mark, text: string, context: Context): null {
  const [sign, whole] = [MARK_NAMES[mark], text.replace(/[.,\uff0e\uff0c]/, "")];
  context.ask(sign, `In ${shown(context.name)}, what does ${shown(text)} mean?`, [
    { value: mark === "." ? "," : ".", label: `${whole}: the ${sign} marks thousands` },
    { value: mark, label: `${text}0: the ${sign} marks decimals` },
  ]);
  return null;
}

/** The decimal mark, by what was answered about a cell that has this mark. */
function answerAbout(mark: Mark, context: Context): Mark | undefined {
  return MARKS.find((each) => each === context.answer(MARK_NAMES[mark]));
}

/** Someone who means thousands by 1.234 may mean them by 50,000 too, so each mark is asked. */
function answeredMark(cells: readonly Cell[], doubts: Doubt[], context: Context): Mark | null {
  const open = doubts.find(({ mark }) => !answerAbout(mark, context));
  if (open) return askAbout(open.mark, asText(cells[open.index]), context);
  const [first, second = first] = doubts.map(({ mark }) => answerAbout(mark, context)!);
  if (first === second) return first;
  const [one, other] = doubts.map(({ index }) => shown(cells[index]));
  context.bad(doubts[1].index, `${other} is not written like ${one}. Write them all alike.`);
  return null;
}

function numberIn(cell: Cell, mark: Mark): Decimal {
  if (typeof cell !== "string") {
    // A float means the decimal that it prints as.
    if ("value" in cell) return decimalOf(String(cell.value));
    throw new BadCell(`${shown(cell)} is a date or a time, not a number.`);
  }
  const number = parseNumber(cell, mark);
  if (number) return number;
  throw new BadCell(`${shown(cell)} ${whyNotANumber(asText(cell), mark)}`);
}

function whyNotANumber(text: string, mark: Mark): string {
  if (text.length > MOST_CHARACTERS) return `has more than ${MOST_CHARACTERS} characters.`;
  if (/^[-\u2013\u2014]$/.test(text)) {
    return "may mean zero or a missing value. Write 0, or leave the cell empty.";
  }
  if (isNumber(text)) {
    return `does not fit the values with a decimal ${MARK_NAMES[mark]}. Write them all alike.`;
  }
  return `is not a number.${hasDigit(text) ? " Write one such as -1234.5, with no unit." : ""}`;
}
