/** Shows the reason beside a bad cell. */

import type { Remark } from "../inputs/index.ts";
import { element, newId, sentence } from "./dom.ts";

/** A box with the place for its remarks, which screen readers take as its description. */
export class Marked<Box extends HTMLElement> {
  readonly remark = element("p", { id: newId(), hidden: "" });

  constructor(readonly box: Box, hintId: string) {
    box.setAttribute("aria-describedby", `${this.remark.id} ${hintId}`);
  }

  mark(problems: Remark[], notes: Remark[]): void {
    const shown = problems.length ? problems : notes;
    this.box.setAttribute("aria-invalid", String(problems.length > 0));
    this.remark.className = problems.length ? "error" : "hint";
    this.remark.textContent = shown.map((each) => sentence(each.message)).join(" ");
    this.remark.hidden = !shown.length;
  }
}

/** A way to enter one input. */
export interface Editor {
  readonly root: HTMLElement;
  /** Whether a file is still on its way in. */
  readonly isPending?: boolean;
  /** Puts the cursor at the first thing that keeps the input from being sent. */
  showProblem(): void;
}
