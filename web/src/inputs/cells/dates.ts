/** Cells as a `Date`, once the column has settled how it spells them. */

import type { DateType } from "../description.ts";
import { type Cell, isGap, shown } from "./cell.ts";
import { BadCell, type Coder, type Context, readEach } from "./coder.ts";
import {
  dateOf,
  type Days,
  MILLISECONDS_A_DAY,
  MONTHS,
  type Order,
  ORDERS,
  type Readings,
  readingsOf,
  splitTime,
  type TimeOfDay,
} from "./spellings.ts";

/** A date and a time as they are written. */
export interface Stamp extends TimeOfDay {
  /** Since 1970. */
  days: number;
}

export class DateCoder implements Coder {
  readonly isMissing = isGap;

  constructor(private readonly type: DateType) {}

  code(cells: readonly Cell[], context: Context): (bigint | undefined)[] {
    const { low, high, first, last } = this.type;
    return readEach(stampsOf(cells, this.type, context), context, ({ days }) => {
      if (+low <= days && days <= +high) return BigInt(days);
      throw new BadCell(`${inWords(days)} is outside the range, ${first} to ${last}.`);
    });
  }
}

export function stampsOf(
  cells: readonly Cell[],
  type: { first: string; last: string },
  context: Context,
): (Stamp | undefined)[] {
  const day = (end: string) => Date.parse(end.slice(0, 10)) / MILLISECONDS_A_DAY;
  const range: Days = { first: day(type.first), last: day(type.last) };
  const known = new Map<string, Readings>();
  const read = readEach(cells, context, (cell): [Readings, TimeOfDay] => {
    if (typeof cell !== "string" && cell.kind === "date") {
      return [cell.days, { nanoseconds: cell.nanoseconds }];
    }
    const [text, time] = splitTime(cell);
    if (!known.has(text)) known.set(text, readingsOf(cell, text, range));
    return [known.get(text)!, time];
  });
  const order = settleOrder(read.map((each) => each?.[0]), cells, context);
  return readEach(read, context, ([readings, time], index) => {
    if (typeof readings === "number") return { days: readings, ...time };
    if (!order) return undefined;
    if (readings.has(order)) return { days: readings.get(order)!, ...time };
    throw new BadCell(
      `${shown(cells[index])} does not have the ${order} first, as the other dates do. ` +
        "Write it like 2024-12-31.",
    );
  });
}

/** Which of day, month and year comes first in every cell that leaves it open. */
function settleOrder(
  readings: readonly (Readings | undefined)[],
  cells: readonly Cell[],
  context: Context,
): Order | null {
  const answer = ORDERS.find((order) => order === context.answer("date order"));
  if (answer) return answer;
  let orders: Order[] = [...ORDERS];
  for (const each of readings) {
    const shared = each instanceof Map ? orders.filter((order) => each.has(order)) : [];
    if (shared.length) orders = shared;
  }
  for (const [index, each] of readings.entries()) {
    if (!(each instanceof Map) || new Set(orders.map((order) => each.get(order))).size < 2) {
      continue;
    }
    context.ask(
      "date order",
      `In ${shown(context.name)}, which day is ${shown(cells[index])}?`,
      orders.filter((order) => each.has(order)).map((order) => ({
        value: order,
        label: `${inWords(each.get(order)!)}: the ${order} comes first`,
      })),
    );
    return null;
  }
  return orders[0];
}

function inWords(days: number): string {
  const date = dateOf(days);
  return `${date.getUTCDate()} ${MONTHS[date.getUTCMonth()]} ${date.getUTCFullYear()}`;
}
