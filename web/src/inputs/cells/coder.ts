/** What all types share in turning cells into the engine's integers. */

import type { Question } from "../dialogue.ts";
import type { Cell } from "./cell.ts";

export interface Coder {
  isMissing(cell: Cell): boolean;
  /** Whether a word that elsewhere marks a totals row or a note is a likely value here. */
  expects?(word: string): boolean;
  /** Codes cells that share one notation, of which none is missing or unreadable. */
  code(cells: readonly Cell[], context: Context): (bigint | undefined)[];
}

/** Where a coder's cells come from, and where its remarks go. An index is one of `cells`. */
export interface Context {
  /** Of the column. */
  name: string;
  separator: string;
  /** The marks that the source's columns show beyond doubt. This is slow, so it is asked late. */
  decimalMarks(): string;
  bad(index: number, reason: string): void;
  note(index: number, message: string): void;
  answer(topic: string): string | undefined;
  ask(topic: string, text: string, choices: Question["choices"]): void;
}

/** Says what is wrong. It is no `Error`, since a stack for each of many cells would be slow. */
export class BadCell {
  constructor(readonly reason: string) {}
}

/** Reads each item that is there, and gives `undefined` for a bad one. */
export function readEach<Item, Value>(
  items: readonly (Item | undefined)[],
  context: Context,
  read: (item: Item, index: number) => Value,
): (Value | undefined)[] {
  return items.map((item, index) => {
    try {
      return item === undefined ? undefined : read(item, index);
    } catch (error) {
      if (!(error instanceof BadCell)) throw error;
      context.bad(index, error.reason);
    }
  });
}

/** For columns that repeat few values. */
export function remembering<Key, Value>(read: (key: Key) => Value): (key: Key) => Value {
  const known = new Map<Key, Value>();
  return (key) => {
    if (!known.has(key)) known.set(key, read(key));
    return known.get(key)!;
  };
}
