/** Cells as `Text` or `Bytes`. Their codes are big-endian numbers. */

import { bytesToHex, utf8ToBytes } from "@noble/hashes/utils.js";
import { counted } from "../dialogue.ts";
import { asText, type Cell, isEmpty, isGap, isGapInWords, shown } from "./cell.ts";
import { BadCell, type Coder, type Context, readEach, remembering } from "./coder.ts";
import { hasDigit, pattern, SPACE, START } from "./strings.ts";

export const AS_TEXT = "Take the column from its source again, as text.";
export const LOST_DIGITS = `has been taken for a number, and has lost digits. ${AS_TEXT}`;

const SCIENTIFIC = pattern()`^-?\d[.,]\d+[eE]\+\d+$`;
const WHOLE_FLOAT = pattern()`^-?\d+[.,]0$`;
const PUNCTUATION = pattern("g")`${START}0[xX]|[${SPACE}:]`;

/** Such as SUM-0042. */
export function isCode(word: string): boolean {
  return !word.includes(" ") && hasDigit(word);
}

/** Spreadsheets keep 15 digits. */
export function textOfNumber(cell: { text: string; value: number }): string {
  if (Math.abs(cell.value) < 1e15) return cell.text;
  throw new BadCell(`This is stored as a number too long to keep its digits. ${AS_TEXT}`);
}

export class TextCoder implements Coder {
  readonly expects = isCode;

  constructor(private readonly maxBytes: number, private readonly mayBeMissing: boolean) {}

  isMissing(cell: Cell): boolean {
    return this.mayBeMissing || typeof cell !== "string" ? isGapInWords(cell) : isEmpty(cell);
  }

  code(cells: readonly Cell[], context: Context): (bigint | undefined)[] {
    const mark = this.mayBeMissing ? -1 : cells.findIndex(isGapInWords);
    if (mark >= 0) context.note(mark, `${shown(cells[mark])} is read as text, not as a gap.`);
    if (cells.length && cells.every((cell) => typeof cell === "string" && WHOLE_FLOAT.test(cell))) {
      context.note(0, "Every text is written like 7.0, which does not match 7.");
    }
    return readEach(cells, context, remembering((cell: Cell) => this.codeOf(textIn(cell))));
  }

  /** Each byte is raised by 1, and zeros fill the rest. */
  private codeOf(text: string): bigint {
    if (/\p{Cs}/u.test(text)) throw new BadCell("The text has a damaged character.");
    const utf8 = utf8ToBytes(text);
    if (utf8.length > this.maxBytes) {
      throw new BadCell(
        `The text takes ${counted(utf8.length, "byte")}, and the study allows ${this.maxBytes}. ` +
          "A letter outside English takes two to four.",
      );
    }
    return BigInt(`0x${bytesToHex(utf8.map((byte) => byte + 1)).padEnd(2 * this.maxBytes, "0")}`);
  }
}

function textIn(cell: Cell): string {
  if (typeof cell !== "string" && !("value" in cell)) {
    throw new BadCell(`The text has been turned into a date or a time. ${AS_TEXT}`);
  }
  const text = typeof cell === "string" ? asText(cell) : textOfNumber(cell);
  if (SCIENTIFIC.test(text)) throw new BadCell(`${shown(cell)} ${LOST_DIGITS}`);
  return /^="(.+)"$/s.exec(text)?.[1] ?? text; // That is how exports protect leading zeros.
}

/** These are often secret keys, so no message quotes one. */
export class BytesCoder implements Coder {
  readonly isMissing = isGap;

  constructor(private readonly length: number) {}

  code(cells: readonly Cell[], context: Context): (bigint | undefined)[] {
    return readEach(cells, context, (cell) => {
      if (typeof cell !== "string") throw new BadCell(`This is not stored as text. ${AS_TEXT}`);
      const digits = asText(cell).replace(PUNCTUATION, "");
      if (!/^[0-9a-f]+$/i.test(digits)) {
        throw new BadCell("This is not hex, which has only the digits 0 to 9 and a to f.");
      }
      if (digits.length !== 2 * this.length) {
        const found = counted(digits.length, "hex digit");
        throw new BadCell(`This has ${found}, and the study needs ${2 * this.length}.`);
      }
      return BigInt(`0x${digits}`);
    });
  }
}
