/** A file's bytes as text. Only UTF-8 and a byte order mark are taken without asking. */

import { type Answers, answerTo, Refusal } from "../dialogue.ts";

const ENCODINGS = {
  "windows-1252": "Western European",
  "macintosh": "Western European, from a Mac",
  "windows-1250": "Central European",
  "windows-1257": "Baltic",
  "windows-1254": "Turkish",
  "windows-1251": "Cyrillic",
  "windows-1253": "Greek",
  "windows-1255": "Hebrew",
  "windows-1256": "Arabic",
  "windows-874": "Thai",
  "shift_jis": "Japanese",
  "gb18030": "Simplified Chinese",
  "big5": "Traditional Chinese",
  "euc-kr": "Korean",
};
const WIDE = { "utf-16le": "UTF-16", "utf-16be": "UTF-16, big-endian" };
const SAMPLE = 24;
const BETWEEN_CELLS = /[,;"\t\r\n]/;

export function decoded(bytes: Uint8Array, answers: Answers): string {
  const mark = (bytes[0] << 8) | bytes[1];
  const likely = mark === 0xfffe ? "utf-16le" : mark === 0xfeff ? "utf-16be" : "utf-8";
  const text = attempt(bytes, likely);
  if (text !== null) return text;
  const readings = new Map<string, [string, string]>();
  for (const [value, name] of Object.entries(bytes.includes(0) ? WIDE : ENCODINGS)) {
    const each = attempt(bytes, value);
    // Any even number of bytes may pass for UTF-16, but not with line ends.
    if (each === null || (value in WIDE && !/[\r\n]/.test(each))) continue;
    if (!readings.has(each)) readings.set(each, [value, name]);
  }
  const choices = [...readings].map(([each, [value, name]]) => (
    { value, label: `${samples(each, [...readings.keys()]).join(", ")} (${name})` }
  ));
  if (!choices.length) throw notText(bytes);
  const question = "The file is not in UTF-8. Which of these shows its text as it should be?";
  return attempt(bytes, answerTo({ id: "encoding", text: question, choices }, answers))!;
}

/** The cells in which it first differs from each other reading, so that no two look alike. */
function samples(text: string, readings: string[]): string[] {
  const first = Math.max(text.search(/[\u0080-\uffff]/), 0);
  const places = readings.filter((other) => other !== text).map((other) => {
    let at = 0;
    while (text.charCodeAt(at) === other.charCodeAt(at)) at++;
    return at;
  });
  const cells = [first, ...places].sort((a, b) => a - b).map((at) => {
    const before = text.slice(Math.max(at - SAMPLE / 2, 0), at).split(BETWEEN_CELLS).at(-1);
    return `“${before}${text.slice(at, at + SAMPLE / 2).split(BETWEEN_CELLS)[0]}”`;
  });
  return [...new Set(cells)];
}

function notText(bytes: Uint8Array): Refusal {
  const zero = bytes.indexOf(0);
  const line = bytes.subarray(0, zero).filter((byte) => byte === 10).length + 1;
  const cause = zero < 0 ? "" : `, as line ${line} has a NUL character`;
  return new Refusal(`This is not text${cause}. Save it as CSV in UTF-8, or as xlsx.`);
}

function attempt(bytes: Uint8Array, encoding: string): string | null {
  try {
    const text = new TextDecoder(encoding, { fatal: true }).decode(bytes);
    return text.includes("\0") ? null : text;
  } catch {
    return null;
  }
}
