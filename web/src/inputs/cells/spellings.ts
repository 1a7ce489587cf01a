/** One date and its time of day, as people write them. */

import { MOST_CHARACTERS } from "../limits.ts";
import { asText, type Cell, shown } from "./cell.ts";
import { BadCell } from "./coder.ts";
import { END, pattern, withAsciiDigits, WORD, wordsOf } from "./strings.ts";

export const ORDERS = ["day", "month", "year"] as const;
/** What comes first. */
export type Order = typeof ORDERS[number];
/** Days since 1970: for certain, or for each order that gives a date. */
export type Readings = number | Map<Order, number>;

export interface TimeOfDay {
  /** Since midnight. */
  nanoseconds: number;
  /** In seconds east of UTC. */
  offset?: number;
  /** A zone that is named but has no offset, such as "est". */
  zone?: string;
}

/** The declared range in days since 1970, which gives a year of two digits its century. */
export interface Days {
  first: number;
  last: number;
}

export const MILLISECONDS_A_DAY = 86_400_000;
export const MONTHS =
  "January February March April May June July August September October November December"
    .split(" ");

const MONTH_NUMBERS = new Map(
  MONTHS.flatMap((name, at) => [3, 4, 9].map((end) => [name.toLowerCase().slice(0, end), at + 1])),
);
const WEEKDAY = /^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? /;
const FILLER = pattern("g")`(?<=[0-9])(?:st|nd|rd|th)${END}(?: of)?|[年月日]`;
const PART = /[0-9]+|[\p{L}\p{Nl}\p{No}]+/gu;
// The year comes last in the form of C's ctime.
const TIME = pattern()`
  (?:(?<=\d)[t:_]|,? (?:at )?)
  (?:(?<clock>\d\d?:\d\d(?::\d\d)?|(?<=\d )\d\d?\.\d\d\.\d\d(?!\d)|(?<=t)\d{4}(?:\d\d)?)
    (?:[.,](?<fraction>\d+))?
    |(?<hour>\d\d?)(?= ?[ap]\.?m${END}))
  (?: ?(?<half>[ap])\.?m${END}\.?)?
  (?: ?(?<utc>z|utc|gmt)${END})?
  (?: ?(?<sign>[\-+\u2212])(?<hours>\d\d?)(?::?(?<minutes>\d\d))?(?::(?<seconds>\d\d))?${END})?
  (?: ?(?<zone>\[[^\]]+\]|\([^\)]+\)|[a-z]+(?:/[\-${WORD}]+)+|(?:[a-z]{1,4}t|msk|utc)${END}))?
  (?= \d{4}$|$)`;

/** Null for a day that the calendar does not have. */
export function daysOf(year: number, month: number, day: number): number | null {
  const date = new Date(0);
  date.setUTCFullYear(year, month - 1, day);
  const exists = year >= 1 && date.getUTCFullYear() === year && date.getUTCMonth() === month - 1;
  return exists && year <= 9999 ? date.getTime() / MILLISECONDS_A_DAY : null;
}

export function dateOf(days: number): Date {
  return new Date(days * MILLISECONDS_A_DAY);
}

/** The date's text, in lower case with single spaces, and the time of day. */
export function splitTime(cell: Cell): [string, TimeOfDay] {
  if (asText(cell).length > MOST_CHARACTERS) throw new BadCell(`${shown(cell)} is not a date.`);
  const text = withAsciiDigits(wordsOf(asText(cell).toLowerCase()).join(" "))
    .replace(/^([0-9]{8})([0-9]{6}z?)$/, "$1t$2");
  const found = TIME.exec(text);
  if (!found) return [text, { nanoseconds: 0 }];
  const { clock, fraction = "", half, zone } = found.groups!;
  const fields = (clock ?? found.groups!.hour).match(/[0-9][0-9]?/g)!.map(Number);
  const [written, minute = 0, second = 0] = fields;
  const hour = half && written <= 12 ? written % 12 + (half === "p" ? 12 : 0) : written;
  const seconds = 3600 * hour + 60 * minute + second;
  const isOdd = (hour > 12 && half === "a") || (fraction && fields.length < 3);
  if (isOdd || minute > 59 || second > 60 || seconds > 86400) {
    throw new BadCell(`${shown(cell)} has a time of day that does not exist.`);
  }
  const nanoseconds = seconds * 1e9 + Number(fraction.slice(0, 9).padEnd(9, "0"));
  const offset = offsetIn(cell, found.groups!);
  const rest = text.slice(0, found.index) + text.slice(found.index + found[0].length);
  return [rest, offset === undefined ? { nanoseconds, zone } : { nanoseconds, offset }];
}

function offsetIn(cell: Cell, groups: Record<string, string>): number | undefined {
  const { sign, utc, hours, minutes = 0, seconds = 0 } = groups;
  if (!sign) return utc ? 0 : undefined;
  if (+hours > 23 || +minutes > 59 || +seconds > 59) {
    throw new BadCell(`${shown(cell)} has an offset from UTC that does not exist.`);
  }
  return (sign === "+" ? 1 : -1) * (3600 * +hours + 60 * +minutes + +seconds);
}

/** `text` is what `splitTime` left of the cell. */
export function readingsOf(cell: Cell, text: string, range: Days): Readings {
  const orders = ordersOf(partsOf(text));
  if (!orders.length) {
    throw new BadCell(
      /^[0-9]{5}(?:[.,][0-9]+)?$/.test(text)
        ? `${shown(cell)} is a number, not a date. If it is a spreadsheet's count of days, ` +
          "format the column as dates there."
        : `${shown(cell)} is not a date. Write one such as 2024-12-31.`,
    );
  }
  const readings = new Map<Order, number>();
  for (const [order, year, month, day] of orders) {
    const all = yearsOf(year, range).flatMap((each) => daysOf(each, month, day) ?? []);
    const within = all.filter((days) => range.first <= days && days <= range.last);
    if (within.length > 1) {
      throw new BadCell(
        `${shown(cell)} may be in either of two centuries. Write the year in full.`,
      );
    }
    // A short year seldom comes first, so that is doubted only within the declared range.
    const days = order === "year" ? within.at(0) : within.at(0) ?? all.at(0);
    if (days === undefined) continue;
    if (!order) return days;
    readings.set(order, days);
  }
  if (!readings.size) throw new BadCell(`${shown(cell)} is not a day of the calendar.`);
  return readings;
}

function partsOf(text: string): string[] {
  const compact = /^([0-9]{4})([0-9]{2})([0-9]{2})(?:[.,]0+)?$/.exec(text);
  if (compact) return compact.slice(1);
  return text.includes(":") ? [] : text.replace(WEEKDAY, "").replace(FILLER, " ").match(PART) ?? [];
}

/** Year, month and day for each order that the parts allow. The order null is beyond doubt. */
function ordersOf(parts: string[]): [Order | null, string, number, number][] {
  const numbers = parts.filter((part) => /^(?:[0-9]{1,2}|[0-9]{4})$/.test(part));
  const months = parts.flatMap((part) => MONTH_NUMBERS.get(part) ?? []);
  if (parts.length !== 3 || numbers.length + months.length !== 3 || months.length > 1) return [];
  const [first, middle, last] = [numbers[0], +numbers[1], numbers.at(-1)!];
  if (first.length === 4) return [[null, first, months[0] ?? middle, +last]];
  if (last.length === 1) return [];
  if (months.length) return [[null, last, months[0], +first]]; // As spreadsheets write 5-Jan-24.
  const orders: ReturnType<typeof ordersOf> = [
    ["day", last, middle, +first],
    ["month", last, +first, middle],
  ];
  if (first.length === 2 && last.length === 2) orders.push(["year", first, middle, +last]);
  return orders;
}

/** A year of two digits is in each century that the declared range allows. */
function yearsOf(year: string, range: Days): number[] {
  if (year.length !== 2) return [+year];
  const [first, last] = [range.first, range.last].map((days) => dateOf(days).getUTCFullYear());
  const years = [first + ((+year - first) % 100 + 100) % 100];
  while (years.at(-1)! + 100 <= last) years.push(years.at(-1)! + 100);
  return years;
}
