/** Cells as a `Key`: the hash of an identifier's text. */

import { blake2b } from "@noble/hashes/blake2.js";
import { bytesToHex, utf8ToBytes } from "@noble/hashes/utils.js";
import { type Cell, isGapInWords, shown, type Stored } from "./cell.ts";
import { BadCell, type Coder, type Context, readEach, remembering } from "./coder.ts";
import { wholeNumber } from "./notation.ts";
import { casefolded, isPortable, pattern, trimmed } from "./strings.ts";
import { AS_TEXT, isCode, LOST_DIGITS, textOfNumber } from "./texts.ts";

const HASH = { dkLen: 10, personalization: utf8ToBytes("cotally key 1".padEnd(16, "\0")) };
const SCIENTIFIC = pattern()`^-?\d(?:[.,]\d+[eE]\+?|[eE]\+)\d+$`;
const WHOLE_FLOAT = pattern()`^-?(?:0|[1-9]\d*)[.,]0$`;
const FORMATTED = pattern()`^(?:-?(?:0|[1-9]\d*)[.,]0+|[1-9]\d{0,2}([.,])\d{3}(?:\1\d{3})?)$`;
const WHOLE = pattern()`^-?\d+$`;

type Texts = (string | undefined)[];

export class KeyCoder implements Coder {
  readonly isMissing = isGapInWords;
  readonly expects = isCode;

  constructor(private readonly ignoresCase: boolean) {}

  code(cells: readonly Cell[], context: Context): (bigint | undefined)[] {
    const texts = withoutDecimals(readEach(cells, context, keyIn), cells, context);
    const hash = remembering((text: string) => {
      const key = this.ignoresCase ? casefolded(text).normalize("NFC") : text;
      return BigInt(`0x${bytesToHex(blake2b(utf8ToBytes(key), HASH))}`);
    });
    return readEach(withoutFormats(texts, cells, context), context, hash);
  }
}

function keyIn(cell: Cell): string {
  if (typeof cell !== "string") {
    if (cell.kind === "number") return textOfNumber(cell);
    const what = cell.kind === "boolean" ? "true or false" : "a date or a time";
    throw new BadCell(`The identifier has been turned into ${what}. ${AS_TEXT}`);
  }
  if (!isPortable(cell)) {
    throw new BadCell("This has a character that is damaged, or too new to be matched reliably.");
  }
  let text = trimmed(cell).normalize("NFC");
  // That is how exports protect leading zeros.
  while (/^=".+"$/s.test(text)) text = trimmed(text.slice(2, -1));
  if (!SCIENTIFIC.test(text)) return text;
  const whole = wholeNumber(text); // As NumPy's savetxt writes it, with every digit.
  if (!whole) throw new BadCell(`${shown(cell)} ${LOST_DIGITS}`);
  return whole;
}

/** Drops them only from a column of whole numbers: beside 250.1, 250.0 is a code. */
function withoutDecimals(texts: Texts, cells: readonly Cell[], context: Context): Texts {
  if (texts.length && texts.every((text) => text && WHOLE_FLOAT.test(text))) {
    context.note(0, "Every identifier is written like 7.0, and is read like 7.");
    return texts.map((text) => text!.slice(0, -2));
  }
  const doubtful = cells.map((cell, index) =>
    typeof cell === "string" && !cell.includes("=") && FORMATTED.test(texts[index] ?? "")
  );
  const first = doubtful.indexOf(true);
  if (first < 0) return texts;
  const whole = texts.map((text, index) => (doubtful[index] && wholeNumber(text!)) || text);
  if (whole.every((text) => text === undefined || WHOLE.test(text))) {
    return chosen("decimals", whole, texts, context);
  }
  context.note(first, `${shown(cells[first])} is read as text, which does not match the number.`);
  return texts;
}

function withoutFormats(texts: Texts, cells: readonly Cell[], context: Context): Texts {
  const plain = cells.map((cell, index) =>
    texts[index] !== undefined && isPadded(cell) ? String(cell.value) : texts[index]
  );
  return chosen("zeros", texts, plain, context);
}

function isPadded(cell: Cell): cell is Stored & { kind: "number" } {
  return typeof cell !== "string" && cell.kind === "number" && !!cell.isPadded;
}

/** Others' keys cannot be read again, and only the contributor can know how those are spelt. */
function chosen(topic: string, one: Texts, other: Texts, context: Context): Texts {
  const index = one.findIndex((text, at) => text !== other[at]);
  const answer = context.answer(topic);
  if (index >= 0 && answer !== "first" && answer !== "second") {
    const text = `Identifiers match only if they are spelt alike. How does the study spell those ` +
      `in ${shown(context.name)}?`;
    context.ask(topic, text, [
      { value: "first", label: `Like ${one[index]}` },
      { value: "second", label: `Like ${other[index]}` },
    ]);
  }
  return answer === "second" ? other : one;
}
