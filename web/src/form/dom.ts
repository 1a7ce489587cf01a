/** Elements and wording. Text only ever becomes text nodes, never markup. */

type Child = Node | string | null | false;
type Attributes = Record<string, string>;

export function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  attributes: Attributes = {},
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  fill(made, ...children);
  return made;
}

export function fill(parent: Element, ...children: Child[]): void {
  parent.replaceChildren(...children.filter((child) => child !== null && child !== false));
}

export function button(label: string, act: () => void, style = ""): HTMLButtonElement {
  const made = element("button", { type: "button", class: style }, label);
  made.addEventListener("click", act);
  return made;
}

export function notice(tone: "" | "good" | "warn" | "bad", ...children: Child[]): HTMLElement {
  return element("div", { class: `notice ${tone}` }, ...children);
}

export function paragraph(text: string, style = ""): HTMLElement {
  return element("p", { class: style }, text);
}

/** A browser would otherwise keep what is typed, or send it away to have its spelling checked. */
export function textBox(attributes: Attributes): HTMLInputElement {
  const discreet = { autocomplete: "off", autocorrect: "off", autocapitalize: "off" };
  return element("input", { type: "text", spellcheck: "false", ...discreet, ...attributes });
}

export function bar(label: string): HTMLProgressElement {
  return element("progress", { "aria-label": label });
}

let ids = 0;

export function newId(): string {
  return `part-${++ids}`;
}

export function numeral(count: number): string {
  return count.toLocaleString("en");
}

export function counted(count: number, noun: string): string {
  return `${numeral(count)} ${noun}${count === 1 ? "" : "s"}`;
}

export function listed(words: string[]): string {
  return new Intl.ListFormat("en-GB").format(words);
}

/** As a sentence of its own. */
export function sentence(message: string): string {
  return /[.?!]$/.test(message) ? message : `${message}.`;
}

export function causeOf(error: unknown): string {
  return sentence(error instanceof Error ? error.message : String(error));
}

export function download(name: string, content: Uint8Array | string): void {
  const blob = new Blob([content as BlobPart], { type: "application/octet-stream" });
  const href = URL.createObjectURL(blob);
  element("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 600_000);
}
