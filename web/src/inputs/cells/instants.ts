/** Cells as a `DateTime`. A zone's rules come with the page, since a browser's own may differ. */

import type { InstantType, Zone } from "../description.ts";
import { type Cell, isGap, shown } from "./cell.ts";
import { BadCell, type Coder, type Context, readEach } from "./coder.ts";
import { type Stamp, stampsOf } from "./dates.ts";

const ADD_OFFSET = "Write it with its offset from UTC, as in 2024-10-27 01:30+01:00.";

/** A code is the ticks and two more bits: 2 if the cell had an offset from UTC, and else 1. */
export class InstantCoder implements Coder {
  readonly isMissing = isGap;

  constructor(private readonly type: InstantType) {}

  code(cells: readonly Cell[], context: Context): (bigint | undefined)[] {
    const { type } = this;
    const [low, high, tick] = [BigInt(type.low), BigInt(type.high), BigInt(type.tick)];
    const stamps = stampsOf(cells, type, context);
    const model = stamps.findIndex(Boolean);
    let finer = -1;
    const codes = readEach(stamps, context, (stamp, index) => {
      const bad = (problem: string) => new BadCell(`${shown(cells[index])} ${problem}`);
      const wall = 86400 * stamp.days + Math.floor(stamp.nanoseconds / 1e9);
      if (!type.zone && !stamp.zone && hasOffset(stamp) !== hasOffset(stamps[model]!)) {
        const [own, other] = hasOffset(stamp) ? ["an", "none"] : ["no", "one"];
        const problem = `has ${own} offset from UTC, and ${shown(cells[model])} has ${other}.`;
        throw bad(`${problem} Give every time one, or none.`);
      }
      const offsets = stamp.offset === undefined ? offsetsAt(wall, type.zone, stamp.zone) : [
        stamp.offset,
      ];
      if (offsets.length !== 1) {
        const problem = stamp.zone
          ? "names a zone that is not the study's at that time."
          : `occurs twice or never in ${type.zone!.name}, as the clocks change.`;
        throw bad(`${problem} ${ADD_OFFSET}`);
      }
      const exact = BigInt(wall - offsets[0]) * 1_000_000_000n + BigInt(stamp.nanoseconds % 1e9);
      const rest = (exact % tick + tick) % tick;
      const ticks = (exact - rest) / tick;
      if (ticks < low || ticks > high) {
        throw bad(`is outside the range, ${type.first} to ${type.last}.`);
      }
      if (rest && finer < 0) finer = index;
      return 4n * ticks + (hasOffset(stamp) ? 2n : 1n);
    });
    if (finer >= 0) {
      const problem = "is finer than the study keeps, so it and all such times are rounded down";
      context.note(finer, `${shown(cells[finer])} ${problem}.`);
    }
    return codes;
  }
}

function hasOffset(stamp: Stamp): boolean {
  return stamp.offset !== undefined || !!stamp.zone;
}

/**
 * The offsets at which the zone's clocks show this second. Short names such as CST mean several
 * zones, so only the declared zone's own count.
 */
function offsetsAt(wall: number, zone: Zone | null, named?: string): number[] {
  if (!zone) return named ? [] : [0];
  const name = named?.replace(/^[[\]()]+|[[\]()]+$/g, "");
  return zone.periods.filter(([start, offset, short], at) =>
    (at === 0 || start <= wall - offset) &&
    wall - offset < (zone.periods[at + 1]?.[0] ?? Infinity) &&
    (name === undefined || name === zone.name.toLowerCase() || name === short.toLowerCase())
  ).map(([, offset]) => offset);
}
