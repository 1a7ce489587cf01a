/** What the readers tell the contributor, and what they ask. All of it is plain text. */

export interface Question {
  id: string;
  text: string;
  choices: { value: string; label: string }[];
}

/** By a question's id, the value of the choice. */
export type Answers = Record<string, string>;

/** Its row and column count from 0, and are null if it is about all of them. */
export interface Remark {
  row: number | null;
  column: number | null;
  message: string;
}

export class Refusal extends Error {}

/** Reading stops until this is answered. */
export class Unanswered extends Error {
  constructor(readonly question: Question) {
    super(question.text);
  }
}

export function answerTo(question: Question, answers: Answers): string {
  const answer = answers[question.id];
  if (!question.choices.some(({ value }) => value === answer)) throw new Unanswered(question);
  return answer;
}

export function counted(count: number, noun: string): string {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

export function listed(items: readonly (string | number)[], most = 12): string {
  const all = items.length > most + 1
    ? [...items.slice(0, most), `${items.length - most} more`]
    : items;
  return all.length > 1 ? `${all.slice(0, -1).join(", ")} and ${all.at(-1)}` : all.join("");
}
