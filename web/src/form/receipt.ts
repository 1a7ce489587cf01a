/** What a contributor is left with. It holds no answer and no code. */

import type { Description, Input, Sealed } from "../inputs/index.ts";
import { counted, download, element, listed, notice, paragraph } from "./dom.ts";
import type { Stored } from "./upload.ts";

export interface Submission extends Sealed {
  description: Description;
  input: Input;
  rows: number;
}

export function fileName({ input, checksum }: Submission, ending: string): string {
  return `${input.name}-${checksum.slice(0, 8)}${ending}`;
}

export class Receipt {
  #facts: [string, string][];

  /** If it was not stored, it was saved as a file. */
  constructor(private submission: Submission, private stored: Stored | null) {
    const { description, input, rows } = submission;
    this.#facts = [
      ["Receipt number", submission.receipt],
      ["Study", description.program],
      ["Answers", input.maxRows > 1 ? `${input.name}, ${counted(rows, "row")}` : input.name],
      stored ? ["Stored by", stored.party] : ["Saved as", fileName(submission, ".sub")],
      ["Time", `${new Date().toISOString().slice(0, 19).replace("T", " ")} UTC`],
    ];
    if (stored?.invited) this.#facts.push(["Invited as", stored.invited]);
    if (stored?.replaces) this.#facts.push(["Replaces", "Your earlier submission"]);
  }

  show(): HTMLElement[] {
    const parties = listed(this.submission.description.parties.map(({ name }) => name));
    const lead = this.stored
      ? notice(
        "good",
        element("h3", {}, "Your submission has been received"),
        paragraph("Keep the receipt. With its number, any party can tell you whether it counted."),
      )
      : notice(
        "warn",
        element("h3", {}, "Saved, but not yet sent"),
        paragraph(
          "The encrypted file is in your downloads. Send it to the party that collects " +
            `the submissions, or else send that same file to each of ${parties}.`,
        ),
      );
    const facts = this.#facts.flatMap(([term, value], at) => [
      element("dt", {}, term),
      element("dd", {}, at ? value : element("span", { class: "fingerprint" }, value)),
    ]);
    return [lead, element("dl", { class: "facts" }, ...facts)];
  }

  save(): void {
    const parties = this.submission.description.parties;
    const lines = [
      "Receipt for a cotally submission",
      "",
      ...this.#facts.map(([term, value]) => `${term}: ${value}`),
      ...parties.map(({ name, fingerprint }) => `Encrypted for: ${name}, ${fingerprint}`),
    ];
    download(fileName(this.submission, "-receipt.txt"), `${lines.join("\n")}\n`);
  }
}
