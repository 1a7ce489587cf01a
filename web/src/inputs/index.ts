/**
 * A contributor's side without its user interface: reads cells and files as `cotally.io` does, or
 * asks, and seals them as `cotally.lower.submissions` does. `tests/web` holds the two together.
 */

import { type Checked, checked } from "./checking.ts";
import type { Description, Input } from "./description.ts";
import { type Answers, Refusal, Unanswered } from "./dialogue.ts";
import { fromFile, fromPaste, type Grid, type Imported } from "./importing.ts";
import { type OnProgress, Progress } from "./progress.ts";

export { type Cell, type Stored, textOf } from "./cells/cell.ts";
export type { Origin } from "./columns.ts";
export type { Column, Party } from "./description.ts";
export type { Question, Remark } from "./dialogue.ts";
export { MOST_FILE_BYTES } from "./limits.ts";
export { checkCodes, inviterOf, isWhole } from "./sealing/codes.ts";
export type { Values } from "./sealing/fields.ts";
export { seal, type Sealed } from "./sealing/seal.ts";
export { Refusal };
export type { Answers, Checked, Description, Grid, Imported, Input, OnProgress };

export class Reader {
  constructor(readonly description: Description, readonly input: Input) {}

  /** Of text or an xlsx workbook. After a question, call it again with the answer. */
  readFile(
    name: string,
    bytes: Uint8Array,
    answers: Answers,
    onProgress?: OnProgress,
  ): Promise<Imported> {
    return fromFile(this.input, name, bytes, answers, new Progress(onProgress)).catch(outcome);
  }

  /** Under a header, the input's columns. Otherwise the block as it is. */
  readPaste(text: string, answers: Answers): Promise<Imported> {
    return fromPaste(this.input, text, answers, new Progress()).catch(outcome);
  }

  check(grid: Grid, answers: Answers, onProgress?: OnProgress): Promise<Checked> {
    return checked(this.input, grid, answers, new Progress(onProgress));
  }
}

function outcome(error: unknown): Imported {
  if (error instanceof Unanswered) return { kind: "question", question: error.question };
  if (error instanceof Refusal) return { kind: "refusal", message: error.message };
  throw error;
}
