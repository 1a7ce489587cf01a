/** One input's part of the page, from its editor to its receipt. */

import { type Description, type Input, seal } from "../inputs/index.ts";
import type { Codes } from "./codes.ts";
import {
  bar,
  button,
  causeOf,
  download,
  element,
  fill,
  listed,
  newId,
  notice,
  paragraph,
} from "./dom.ts";
import { type Draft, Entry } from "./entry.ts";
import { Fields } from "./fields.ts";
import type { Editor } from "./marks.ts";
import { fileName, Receipt, type Submission } from "./receipt.ts";
import { TableEditor } from "./table.ts";
import { type Stored, upload } from "./upload.ts";

interface Made {
  draft: Draft;
  codes: string;
  submission: Submission;
  /** It was saved, or may have reached the server. */
  isReleased?: boolean;
}

export class Part {
  readonly root: HTMLElement;
  #entry: Entry;
  #editor: Editor;
  #editing = element("fieldset");
  #earlier = element("div");
  #status = element("div", { role: "status", tabindex: "-1" });
  #made: Made | null = null;
  #delivered: Draft | null = null;
  #hasNoMoreCodes = false;

  constructor(
    private description: Description,
    private input: Input,
    private codes: Codes,
    address: URL | null,
  ) {
    const entry = this.#entry = new Entry(description, input);
    const isOneRow = input.layout === "value" || input.layout === "table" && input.maxRows === 1;
    this.#editor = isOneRow ? new Fields(entry) : new TableEditor(entry);
    const title = description.inputs.length > 1 ? `Your answers: ${input.name}` : "Your answers";
    const heading = element("h2", { id: newId() }, title);
    const actions = element(
      "div",
      { class: "actions send" },
      address && button("Encrypt and send", () => this.#submit(address), "primary"),
      button("Encrypt and save as a file", () => this.#submit(null), address ? "" : "primary"),
    );
    const destination = address && paragraph(`Sending goes to ${address.host}.`, "hint");
    fill(this.#editing, this.#editor.root, this.#earlier, actions, destination);
    // A browser's translator would send the cells, which messages quote, to its maker.
    const attributes = { class: "card", "aria-labelledby": heading.id, translate: "no" };
    const others = description.inputs.length > 1 && paragraph(
      `This is one of ${description.inputs.length} parts. Submit each that applies to you.`,
      "hint",
    );
    this.root = element("section", attributes, heading, others, this.#editing, this.#status);
    entry.on(["typed", "replaced"], () => {
      if (!this.#editing.disabled) fill(this.#status);
    });
  }

  /** Whether closing the page would lose something. */
  get isUnsent(): boolean {
    return this.#entry.extent > 0 && this.#entry.draft !== this.#delivered;
  }

  async #submit(address: URL | null): Promise<void> {
    if (this.#editor.isPending) {
      return this.#stop("Finish or cancel the reading of your file first.");
    }
    this.#editing.disabled = true;
    try {
      const made = await this.#make();
      if (!made) return;
      const mayLackCodes = made.codes && this.codes.lacking.length && !this.#hasNoMoreCodes;
      if (mayLackCodes) return this.#askForCodes(address);
      await this.#deliver(made, address);
    } catch (error) {
      this.#fail("Nothing was sent or saved", causeOf(error));
    }
  }

  /** The same answers give the same submission, so that a second try can never count twice. */
  async #make(): Promise<Made | void> {
    const checked = await this.#entry.settled(this.#waiting("Checking"));
    const [draft, codes] = [this.#entry.draft, this.codes.given];
    const badCode = this.codes.check();
    this.#entry.insist();
    if (!this.#entry.extent) return this.#stop("Nothing is filled in yet.");
    if (checked.problems.length) return this.#stop("Correct what is marked, and try again.");
    if (!checked.values) return this.#stop("Answer the question above, and try again.");
    if (badCode) return this.#stop("Correct the invitation code, and try again.", badCode);
    if (this.#made?.draft !== draft || this.#made.codes !== codes.join()) {
      const { description, input } = this;
      const onProgress = this.#waiting("Encrypting");
      const sealed = await seal(description, input, checked.values, { codes, onProgress });
      const submission = { ...sealed, description, input, rows: checked.rows };
      this.#made = { draft, codes: codes.join(), submission };
    }
    return this.#made;
  }

  async #deliver(made: Made, address: URL | null): Promise<void> {
    const { submission } = made;
    let stored: Stored | null = null;
    if (address) {
      this.#waiting(`Sending to ${address.host}`);
      const outcome = await upload(address, submission.bytes, submission.receipt);
      if (outcome.kind === "refused") {
        // It carries the time, which may be the very cause.
        if (!made.isReleased) this.#made = null;
        return this.#fail("It was not accepted", outcome.cause);
      }
      if (outcome.kind !== "stored") {
        this.#release(made);
        const advice = "Send it again, or save it as a file. The same answers count only once.";
        return this.#fail("It may not have arrived", `${outcome.cause} ${advice}`);
      }
      stored = outcome;
    } else {
      download(fileName(submission, ".sub"), submission.bytes);
    }
    this.#release(made);
    this.#delivered = made.draft;
    const receipt = new Receipt(submission, stored);
    const actions = element(
      "div",
      { class: "actions" },
      button("Save the receipt", () => receipt.save(), "primary"),
      button("Back to my answers", () => this.#reopen()),
    );
    this.#editing.hidden = true;
    fill(this.#status, ...receipt.show(), actions);
    this.#status.focus();
  }

  #askForCodes(address: URL | null): void {
    const goOn = button("I have no other code", () => {
      this.#hasNoMoreCodes = true;
      this.#submit(address);
    });
    const add = button("Add a code", () => this.codes.focusEmpty(), "primary");
    const asked = paragraph(
      `You have entered no code from ${listed(this.codes.lacking)}. Not every party gives out ` +
        "codes, but one that does will leave out answers that lack its code.",
    );
    this.#editing.disabled = false;
    fill(this.#status, notice("warn", asked, element("div", { class: "actions" }, add, goOn)));
    this.#status.focus();
  }

  #release(made: Made): void {
    made.isReleased = true;
    const warning = made.codes
      ? "If you change your answers and submit them with the same codes, they replace the earlier."
      : "If you change your answers, they make a second submission. Without an invitation code " +
        "both would count, so ask the parties to remove the first, if they have it. Its " +
        `receipt number is ${made.submission.receipt}.`;
    fill(this.#earlier, notice(made.codes ? "" : "warn", paragraph(warning)));
  }

  #reopen(): void {
    this.#editing.hidden = this.#editing.disabled = false;
    fill(this.#status);
    this.#editing.querySelector<HTMLElement>("input, select")?.focus();
  }

  #waiting(doing: string): (fraction: number) => void {
    const progress = bar(doing);
    fill(this.#status, notice("", paragraph(`${doing}…`), progress));
    this.#status.focus();
    return (fraction) => progress.value = fraction;
  }

  #stop(reason: string, field?: HTMLElement): void {
    this.#editing.disabled = false;
    fill(this.#status, notice("bad", paragraph(reason)));
    if (field) field.focus();
    else this.#editor.showProblem();
  }

  #fail(title: string, cause: string): void {
    this.#editing.disabled = false;
    const kept = paragraph("Your answers are still on this page.");
    fill(this.#status, notice("bad", element("h3", {}, title), paragraph(cause), kept));
    this.#status.focus();
  }
}
