/** Cells as the labels of a `Category`. */

import { listed } from "../dialogue.ts";
import { asText, type Cell, isGapInWords, MARK_WORDS, shown } from "./cell.ts";
import { BadCell, type Coder, type Context, readEach, remembering } from "./coder.ts";
import { wholeNumber } from "./notation.ts";
import { casefolded, wordsOf } from "./strings.ts";

export class LabelCoder implements Coder {
  private readonly exact: Map<string, number>;
  private readonly listing: string;
  private readonly alike = new Map<string, number[]>();

  constructor(private readonly labels: readonly string[]) {
    this.listing = listed(labels.map(shown));
    this.exact = new Map(labels.map((label, position) => [asText(label), position]));
    for (const [position, label] of labels.entries()) {
      this.alike.set(folded(label), [...this.matches(label), position]);
    }
  }

  /** A declared label such as "NA" is that label. */
  isMissing(cell: Cell): boolean {
    return isGapInWords(cell) && !(typeof cell === "string" && this.expects(cell));
  }

  expects(word: string): boolean {
    return this.alike.has(folded(word));
  }

  code(cells: readonly Cell[], context: Context): (bigint | undefined)[] {
    // Beside the label "Na", NA is that label only if others change their case too.
    const respelt = [...new Set(cells.map(asText))]
      .filter((text) => !this.exact.has(text) && text.toLowerCase() !== text.toUpperCase());
    const doubtful = respelt.every((text) => MARK_WORDS.has(text) && text !== "None");
    const read = remembering((cell: Cell) => {
      const position = this.position(cell);
      if (doubtful && respelt.includes(asText(cell))) {
        throw new BadCell(
          `${shown(cell)} may be a missing value or the label ${shown(this.labels[position])}. ` +
            "Empty the cell, or spell the label exactly.",
        );
      }
      return BigInt(position);
    });
    return readEach(cells, context, read);
  }

  private matches(text: string): number[] {
    return this.alike.get(folded(text)) ?? [];
  }

  private position(cell: Cell): number {
    const text = asText(cell);
    if (this.exact.has(text)) return this.exact.get(text)!;
    const isPadded = typeof cell !== "string" && cell.kind === "number" && cell.isPadded;
    const spellings = [
      text,
      isPadded && String(cell.value),
      wholeNumber(cell),
      text.startsWith("'") && text.slice(1), // As a CSV file keeps "=" from being a formula.
    ];
    const found = spellings.map((each) => each ? this.matches(each) : []).find((x) => x.length);
    if (found?.length === 1) return found[0];
    if (!found) throw new BadCell(`${shown(cell)} is not one of ${this.listing}.`);
    const labels = listed(found.map((at) => shown(this.labels[at])));
    throw new BadCell(`${shown(cell)} could be any of ${labels}. Spell it exactly.`);
  }
}

function folded(cell: Cell): string {
  return wordsOf(casefolded(asText(cell).normalize("NFKC"))).join(" ");
}
