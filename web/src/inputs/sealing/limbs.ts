/** Fields as limbs and counts, as `cotally.lower.submissions.limbs` cuts them. */

import type { Input } from "../description.ts";
import type { Progress } from "../progress.ts";

const WIDEST_TABLE_BITS = 16;

interface Limb {
  weight: bigint;
  largest: number;
}

/** A row for each limb of each field, and then how often each entry of each table occurs. */
export async function elementsOf(
  ranges: Input["ranges"],
  fields: bigint[][],
  progress: Progress,
): Promise<bigint[]> {
  const count = fields[0].length;
  // A raw element has no range, and is its own only limb.
  if (!ranges[0]) return fields[0];
  const ends = ranges.map((range) => range!.map(BigInt));
  const layout = cheapestLayout(ends.map(([low, high]) => high - low), count);
  const counts = new Map(tablesOf(layout, count).map((top) => [top, new Uint32Array(top + 1)]));
  const elements: bigint[] = [];
  // Equal limbs share one bigint, which saves most of the memory.
  const small = Array.from({ length: Math.max(0, ...counts.keys()) + 1 }, (_, at) => BigInt(at));
  for (const [at, field] of fields.entries()) {
    const rests = field.map((value) => value - ends[at][0]);
    for (const { weight, largest } of layout[at]) {
      const table = counts.get(largest)!;
      for (let index = 0; index < count; index++) {
        const limb = Math.min(Number(rests[index] / weight), largest);
        rests[index] -= small[limb] * weight;
        elements.push(small[limb]);
        table[limb]++;
      }
    }
    await progress.reach((at + 1) / fields.length);
  }
  for (const table of counts.values()) for (const times of table) elements.push(BigInt(times));
  return elements;
}

/** The first of the cheapest. A limb costs the parties two products, and a table's entry one. */
function cheapestLayout(widths: bigint[], count: number): Limb[][] {
  const layouts = Array.from(
    { length: WIDEST_TABLE_BITS },
    (_, at) => widths.map((width) => limbsOf(width, 2n << BigInt(at))),
  );
  const costs = layouts.map((layout) =>
    tablesOf(layout, count).reduce((sum, top) => sum + top + 1, 2 * layout.flat().length * count)
  );
  return layouts[costs.indexOf(Math.min(...costs))];
}

/** Each one's largest entry. */
function tablesOf(layout: Limb[][], count: number): number[] {
  return [...new Set(count ? layout.flat().map(({ largest }) => largest) : [])].sort((a, b) =>
    a - b
  );
}

/** Their weighted sums cover exactly the range, counted from its start. */
function limbsOf(width: bigint, table: bigint): Limb[] {
  const limbs: Limb[] = [];
  let rest = width;
  while (rest >= 2n * table) {
    const weight = (rest + 1n) / table;
    limbs.push({ weight, largest: Number(table - 1n) });
    rest -= weight * (table - 1n);
  }
  return rest ? [...limbs, { weight: 1n, largest: Number(rest) }] : limbs;
}
