/** What a page knows of its study. `python/cotally/web/description.py` writes it. */

export interface Description {
  program: string;
  parties: Party[];
  inputs: Input[];
}

export interface Party {
  name: string;
  fingerprint: string;
  /** In hex. */
  envelopeKey: string;
}

export interface Input {
  name: string;
  /** An array has a column for each position of its later axes. */
  layout: "value" | "array" | "table";
  columns: Column[];
  /** Null if the contributor decides. */
  rows: number | null;
  maxRows: number;
  /** Whether it is filled up to `maxRows`, which hides how many rows it has. */
  isPadded: boolean;
  /** The ends of each field's range, or null for a raw element. */
  ranges: ([Integer, Integer] | null)[];
  /** The digests in a submission's header. */
  binding: { program: string; input: string; parties: string };
}

export interface Column {
  name: string;
  /** In plain words. */
  expects: string;
  missing: boolean;
  type: Type;
}

/** In decimal, since it may be too large for a number. */
type Integer = string;

interface Bounded {
  low: Integer;
  high: Integer;
  /** The same ends as people write them. */
  first: string;
  last: string;
}

export interface NumberType extends Bounded {
  type: "Int" | "Real" | "Element";
  decimals: number;
}

export interface DateType extends Bounded {
  type: "Date";
}

export interface InstantType extends Bounded {
  type: "DateTime";
  /** The unit, in nanoseconds. */
  tick: number;
  zone: Zone | null;
}

export interface Zone {
  name: string;
  /** From which second since 1970 its clocks are how many seconds east of UTC, and their name. */
  periods: [start: number, offset: number, name: string][];
}

export type Type =
  | NumberType
  | DateType
  | InstantType
  | { type: "Category"; labels: string[] }
  | { type: "Text"; maxBytes: number }
  | { type: "Key"; ignoreCase: boolean }
  | { type: "Bytes"; n: number };
