/** Text as Python treats it, where JavaScript differs. */

import { isInUnicode14 } from "./unicode14.ts";

// For patterns: Python's \s, \w and [^\W\d], within brackets, and \b before and after a word.
export const SPACE = String
  .raw`\t-\r\x1c-\x20\x85\xa0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000`;
export const WORD = String.raw`\p{L}\p{N}_`;
export const LETTER = String.raw`\p{L}\p{Nl}\p{No}_`;
export const START = `(?<![${WORD}])`;
export const END = `(?![${WORD}])`;

/** In these patterns \d is a digit of any script, and line breaks and indents are left out. */
export function pattern(flags = "") {
  return (parts: TemplateStringsArray, ...values: string[]): RegExp => {
    const source = String.raw(parts, ...values).replace(/\n */g, "");
    return new RegExp(source.replaceAll("\\d", "\\p{Nd}"), `u${flags}`);
  };
}

const IS_SPACE = pattern()`[${SPACE}]`;
const SPACES = pattern()`[${SPACE}]+`;
const INVISIBLE = /[\u200b\u200e\u200f\u202a\u202c\u2060\ufeff]/g;
const DIGIT = /\p{Nd}/u;

export function isAscii(text: string): boolean {
  return !/[\u0080-\uffff]/.test(text);
}

export function stripped(text: string): string {
  let [start, end] = [0, text.length];
  while (start < end && IS_SPACE.test(text[start])) start++;
  while (start < end && IS_SPACE.test(text[end - 1])) end--;
  return text.slice(start, end);
}

/** Without outer spaces, or characters that cannot be seen. */
export function trimmed(text: string): string {
  const [first, last] = [text.charCodeAt(0), text.charCodeAt(text.length - 1)];
  if (first > 32 && last > 32 && isAscii(text)) return text;
  return stripped(text.replace(INVISIBLE, ""));
}

export function wordsOf(text: string): string[] {
  return text.split(SPACES).filter(Boolean);
}

export function hasDigit(text: string): boolean {
  return DIGIT.test(text);
}

/** Every script's digits come in runs of ten, from its zero. */
export function withAsciiDigits(text: string): string {
  return isAscii(text) ? text : text.replace(/\p{Nd}/gu, (digit) => {
    const point = digit.codePointAt(0)!;
    let value = 0;
    while (DIGIT.test(String.fromCodePoint(point - value - 1))) value++;
    return String(value % 10);
  });
}

/** Unicode's full case folding. */
export function casefolded(text: string): string {
  if (isAscii(text)) return text.toLowerCase();
  return Array.from(text, (character) => {
    if (character === "\u0131") return character; // The dotless i is a letter of its own.
    const upper = character.toLowerCase().toUpperCase();
    return /\p{Script=Cherokee}/u.test(upper) ? upper : upper.toLowerCase();
  }).join("");
}

/**
 * Whether every Python and this browser fold and normalise it alike. Unicode keeps both stable for
 * the characters that it has assigned, and later ideographs and emoji take no part in either.
 */
export function isPortable(text: string): boolean {
  return isAscii(text) ||
    [...text].every((character) =>
      isInUnicode14(character.codePointAt(0)!)
        ? !/[\p{Cn}\p{Cs}]/u.test(character)
        : /[\p{Unified_Ideograph}\p{Emoji_Presentation}]/u.test(character)
    );
}
