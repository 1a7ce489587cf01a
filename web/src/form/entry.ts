/** What a contributor has entered for one input, and its check. It is kept only in memory. */

import {
  type Answers,
  type Cell,
  type Checked,
  type Description,
  type Grid,
  type Input,
  type OnProgress,
  type Question,
  Reader,
  textOf,
} from "../inputs/index.ts";
import { causeOf } from "./dom.ts";

const PAUSE_MS = 500;
const MOST_UNDONE = 20;

/** Never changed in place, so a check or a submission belongs to exactly one draft. */
export interface Draft {
  grid: Grid;
  answers: Answers;
  answered: Question[];
}

export function isBlank(cell: Cell | undefined): boolean {
  return cell === undefined || textOf(cell).trim() === "";
}

/** A copy of the rows with the block put in, and with empty rows up to it. */
export function withBlock(
  rows: Cell[][],
  width: number,
  block: Cell[][],
  top: number,
  left: number,
): Cell[][] {
  const made = rows.slice();
  while (made.length < top + block.length) made.push(new Array(width).fill(""));
  block.forEach((cells, down) => {
    const row = made[top + down] = made[top + down].slice();
    cells.forEach((cell, across) => row[left + across] = cell);
  });
  return made;
}

export class Entry extends EventTarget {
  readonly reader: Reader;
  /** Of the latest draft that was checked, which may be a few keys behind. */
  checked: Checked | null = null;
  /** Whether to mark cells that are still empty, which would be rude while someone types. */
  insists = false;
  #history: Draft[] = [{ grid: { rows: [] }, answers: {}, answered: [] }];
  #at = 0;
  #checkedDraft: Draft | null = null;
  #running: Promise<void> | null = null;
  #timer: ReturnType<typeof setTimeout> | undefined;
  #onProgress: OnProgress | undefined;

  constructor(description: Description, readonly input: Input) {
    super();
    this.reader = new Reader(description, input);
  }

  get draft(): Draft {
    return this.#history[this.#at];
  }

  get rows(): Cell[][] {
    return this.draft.grid.rows;
  }

  /** The number of rows up to the last that holds something. */
  get extent(): number {
    let count = this.rows.length;
    while (count && this.rows[count - 1].every(isBlank)) count--;
    return count;
  }

  get isChecked(): boolean {
    return this.#checkedDraft === this.draft;
  }

  /** "typed" follows a key, "replaced" a larger change, and "checked" the end of a check. */
  on(events: ("typed" | "replaced" | "checked")[], listener: () => void): void {
    for (const event of events) this.addEventListener(event, listener);
  }

  type(row: number, column: number, text: string): void {
    const rows = withBlock(this.rows, this.input.columns.length, [[text]], row, column);
    this.#history[this.#at] = { ...this.draft, grid: { ...this.draft.grid, rows } };
    this.#changed("typed", PAUSE_MS);
  }

  answer(question: Question, value: string): void {
    const { grid, answers, answered } = this.draft;
    this.#history[this.#at] = {
      grid,
      answers: { ...answers, [question.id]: value },
      answered: question.id in answers ? answered : [...answered, question],
    };
    this.#changed("typed", 0);
  }

  /** Earlier answers were about other cells, so they go, unless they are given again. */
  replace(grid: Grid, answers: Answers = {}, answered: Question[] = []): void {
    this.#history = [...this.#history.slice(0, this.#at + 1), { grid, answers, answered }]
      .slice(-MOST_UNDONE);
    this.#show(this.#history.length - 1);
  }

  canStep(by: -1 | 1): boolean {
    return this.#at + by in this.#history;
  }

  /** Undoes a replacement, or does it again. */
  step(by: -1 | 1): void {
    if (this.canStep(by)) this.#show(this.#at + by);
  }

  /** The check of the present draft. One check runs at a time. */
  async settled(onProgress?: OnProgress): Promise<Checked> {
    clearTimeout(this.#timer);
    this.#onProgress = onProgress ?? this.#onProgress;
    while (!this.isChecked) {
      await (this.#running ??= this.#check().finally(() => this.#running = null));
    }
    this.#onProgress = undefined;
    return this.checked!;
  }

  insist(): void {
    this.insists = true;
    this.dispatchEvent(new Event("checked"));
  }

  #show(at: number): void {
    this.#at = at;
    this.checked = this.#checkedDraft = null;
    this.insists = false;
    this.#changed("replaced", 0);
  }

  #changed(event: string, pause: number): void {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.settled(), pause);
    this.dispatchEvent(new Event(event));
  }

  async #check(): Promise<void> {
    const draft = this.draft;
    // Where the study fixes the rows, those that were never typed in are marked as empty.
    const rows = withBlock(draft.grid.rows, this.input.columns.length, [], this.input.rows ?? 0, 0);
    const checked = await this.reader
      .check({ ...draft.grid, rows }, draft.answers, (fraction) => this.#onProgress?.(fraction))
      .catch((error): Checked => {
        const message = `The page could not check this: ${causeOf(error)}`;
        const problems = [{ row: null, column: null, message }];
        return { problems, questions: [], notes: [], rows: 0, values: null };
      });
    if (draft !== this.draft) return;
    this.checked = checked;
    this.#checkedDraft = draft;
    this.dispatchEvent(new Event("checked"));
  }
}
