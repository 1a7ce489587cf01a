/** Questions about a reading that is ambiguous. No answer is ever chosen beforehand. */

import type { Question } from "../inputs/index.ts";
import { element, newId } from "./dom.ts";
import type { Entry } from "./entry.ts";

const MOST_AT_ONCE = 10;

export function choices(
  question: Question,
  onChoice: (value: string) => void,
  chosen?: string,
): HTMLElement {
  const name = newId();
  const labels = question.choices.map(({ value, label }) => {
    const radio = element("input", { type: "radio", name, autocomplete: "off" });
    radio.checked = value === chosen;
    radio.addEventListener("change", () => onChoice(value));
    return element("label", { class: "choice" }, radio, element("span", {}, label));
  });
  return element("fieldset", {}, element("legend", {}, question.text), ...labels);
}

/** A check's questions. One that is answered stays in view, so that the answer can be changed. */
export class Questions {
  readonly root = element("div");
  #shown = new Map<string, HTMLElement>();

  constructor(private entry: Entry) {
    entry.on(["replaced"], () => this.#show([]));
    entry.on(["checked"], () => {
      const open = entry.checked?.questions.slice(0, MOST_AT_ONCE) ?? [];
      this.#show([...entry.draft.answered, ...open]);
    });
  }

  focusOpen(): boolean {
    const radio = this.root.querySelector<HTMLElement>(".warn input");
    radio?.focus();
    return radio !== null;
  }

  /** Those that stay keep their elements, and so the cursor. */
  #show(questions: Question[]): void {
    const wanted = new Map(questions.map((each) => [`${each.id}\n${each.text}`, each]));
    for (const [key, shown] of this.#shown) {
      if (!wanted.has(key)) {
        shown.remove();
        this.#shown.delete(key);
      }
    }
    for (const [key, question] of wanted) {
      const chosen = this.entry.draft.answers[question.id];
      if (!this.#shown.has(key)) {
        const asked = choices(question, (value) => this.entry.answer(question, value), chosen);
        this.#shown.set(key, this.root.appendChild(element("div", {}, asked)));
      }
      this.#shown.get(key)!.className = chosen === undefined ? "notice warn" : "notice";
    }
  }
}
