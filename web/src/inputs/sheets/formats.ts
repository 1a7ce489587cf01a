/** What a workbook's number means under its format (ECMA-376, part 1, 18.8.30 and 18.8.31). */

import type { Cell, Stored } from "../cells/cell.ts";
import { dateOf, daysOf, MILLISECONDS_A_DAY } from "../cells/spellings.ts";

export type Format = (value: number) => Stored;

// A digit, or text in quotes, after a backslash or bare.
const PART = /([0#])|"([^"]*)"|\\(.)|([-() ])/g;
const DAYS_BEFORE_1970 = 25_569;
const DAYS_BEFORE_1904 = 1462;
const LAST_DAY = 2_958_465; // Of the year 9999.

export function formatOf(id: number, code: string | undefined, is1904: boolean): Format {
  const date: Format = (value) => dateIn(value, is1904);
  if (code === undefined) {
    if (id === 46) return duration;
    return (id >= 14 && id <= 22) || id === 45 || id === 47 ? date : plain;
  }
  const [first] = code.replace(/[\\_*].|"[^"]*"/gs, "").split(";");
  const sign = /\[(?:h+|m+|s+)\]|[dmhys]/i.exec(
    first.replace(/\[(?!(?:h+|m+|s+)\])[^\]]*\]/gi, ""),
  );
  if (sign) return sign[0].length > 1 ? duration : date;
  const [positive] = code.split(";");
  const parts = [...positive.matchAll(PART)];
  const pads = !positive.replace(PART, "") && parts.filter((part) => part[1] === "0").length > 1;
  return pads ? (value) => padded(value, parts) : plain;
}

export function plain(value: number): Stored {
  // As Python prints it.
  const text = Number.isInteger(value)
    ? BigInt(value).toString()
    : Math.abs(value) < 1e-4
    ? value.toExponential().replace(/e-([0-9])$/, "e-0$1")
    : String(value);
  if (Math.abs(value) < 2 ** 53) return { kind: "number", text, value };
  const reason = "A spreadsheet drops digits from so large a number. Store it as text.";
  return { kind: "unreadable", text, reason };
}

/** For formats such as 00000 and 000-00-0000. */
function padded(value: number, parts: RegExpExecArray[]): Stored {
  if (value < 0 || !Number.isSafeInteger(value)) return plain(value);
  const texts = parts.map((part) => part.slice(2).join(""));
  const places = [...parts.keys()].filter((at) => parts[at][1]);
  let digits = String(value);
  for (const place of places.toReversed()) {
    const taken = place === places[0] ? digits : digits.slice(-1);
    [texts[place], digits] = [taken || parts[place][1].replace("#", ""), digits.slice(0, -1)];
  }
  return { kind: "number", text: texts.join("").trim(), value, isPadded: true };
}

function duration(value: number): Stored {
  const reason = "This is a length of time. Store it as a plain number.";
  return { kind: "unreadable", text: `${+(24 * value).toFixed(4)} hours`, reason };
}

/** Strict workbooks store dates as text. Python keeps microseconds, and reads no other form. */
export function isoDate(text: string): Cell {
  const found = /^(\d{4})-(\d\d)-(\d\d)(?:T([01]\d|2[0-3]):([0-5]\d):([0-5]\d)(?:\.(\d+))?)?$/.exec(
    text,
  );
  if (!found) return text;
  const [, year, month, day, hour = 0, minute = 0, second = 0, fraction = ""] = found;
  const days = daysOf(+year, +month, +day);
  const nanoseconds = (3600 * +hour + 60 * +minute + +second) * 1e9 +
    Number(fraction.slice(0, 6).padEnd(9, "0"));
  return days === null ? text : { kind: "date", text: text.replace("T", " "), days, nanoseconds };
}

function dateIn(value: number, is1904: boolean): Stored {
  // Spreadsheets count a 29 February 1900.
  const serial = is1904 ? value + DAYS_BEFORE_1904 : value < 60 ? value + 1 : value;
  if (value < 0 || serial >= LAST_DAY + 1 || (!is1904 && Math.floor(value) === 60)) {
    return { kind: "unreadable", text: String(value), reason: "This is no day of the calendar." };
  }
  const since = Math.round(serial * MILLISECONDS_A_DAY);
  const milliseconds = since % MILLISECONDS_A_DAY;
  const days = (since - milliseconds) / MILLISECONDS_A_DAY - DAYS_BEFORE_1970;
  const clock = new Date(milliseconds).toISOString().slice(11, milliseconds % 1000 ? 23 : 19) +
    (milliseconds % 1000 ? "000" : "");
  if (value < 1) return { kind: "time", text: clock };
  const day = dateOf(days).toISOString().slice(0, 10);
  const text = Number.isInteger(value) ? day : `${day} ${clock}`;
  return { kind: "date", text, days, nanoseconds: milliseconds * 1e6 };
}
