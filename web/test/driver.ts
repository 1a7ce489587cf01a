/** Lets `tests/web` drive the readers: a line of JSON in, and a line of JSON out. */

import { bytesToHex, hexToBytes } from "@noble/hashes/utils.js";
import { casefolded, isPortable } from "../src/inputs/cells/strings.ts";
import * as inputs from "../src/inputs/index.ts";
import { Progress } from "../src/inputs/progress.ts";
import { fieldsOf } from "../src/inputs/sealing/fields.ts";
import { elementsOf } from "../src/inputs/sealing/limbs.ts";

interface Request {
  description: inputs.Description;
  /** One of these three gives the cells. */
  rows?: string[][];
  paste?: string;
  file?: { name: string; hex: string };
  /** The values to answer with, in the order of the questions. */
  replies?: string[];
  /** With these invitation codes. */
  seal?: string[];
  wantsElements?: boolean;
}

async function contribute(request: Request) {
  const { description, file, paste, rows, replies = [] } = request;
  const [input] = description.inputs;
  const [reader, answers] = [new inputs.Reader(description, input), {} as inputs.Answers];
  const reply = ({ id }: inputs.Question) => replies.length && (answers[id] = replies.shift()!);
  const read = (): Promise<inputs.Imported> | inputs.Imported =>
    file
      ? reader.readFile(file.name, hexToBytes(file.hex), answers)
      : paste !== undefined
      ? reader.readPaste(paste, answers)
      : { kind: "grid", grid: { rows: rows! }, hasHeader: false, notes: [] };
  let imported = await read();
  while (imported.kind === "question" && reply(imported.question)) imported = await read();
  if (imported.kind === "question") return { questions: [imported.question] };
  if (imported.kind === "refusal") return { refusal: imported.message };
  let checked = await reader.check(imported.grid, answers);
  while (checked.questions.length && reply(checked.questions[0])) {
    checked = await reader.check(imported.grid, answers);
  }
  const { problems, questions, values } = checked;
  const notes = [...imported.notes, ...checked.notes.map(({ message }) => message)];
  if (!values) return { problems, questions, notes };
  const fields = fieldsOf(input, values);
  const elements = request.wantsElements && await elementsOf(input.ranges, fields, new Progress());
  if (!request.seal) return { codes: values.codes, fields, elements, notes };
  const refusal = inputs.checkCodes(description, request.seal);
  if (refusal) return { refusal };
  const steps: number[] = [];
  const options = { codes: request.seal, onProgress: (done: number) => steps.push(done) };
  const sealed = await inputs.seal(description, input, values, options);
  return { ...sealed, bytes: bytesToHex(sealed.bytes), steps };
}

/** The characters that a key may have, and what folding and normalising do to those they change. */
function characters() {
  const [allowed, changed] = [[] as number[], {} as Record<number, string[]>];
  let wasAllowed = false;
  for (let point = 0; point < 0x110000; point++) {
    const character = String.fromCodePoint(point);
    if (isPortable(character) !== wasAllowed) wasAllowed = allowed.push(point) % 2 === 1;
    if (!wasAllowed || /\p{Co}/u.test(character)) continue;
    const forms = [casefolded(character), character.normalize("NFD")];
    if (forms.some((form) => form !== character)) changed[point] = forms;
  }
  return { allowed, changed };
}

let line = "";
for await (const text of Deno.stdin.readable.pipeThrough(new TextDecoderStream())) {
  line += text;
  if (!text.endsWith("\n")) continue;
  const request = JSON.parse(line);
  line = "";
  const answer = request === "characters"
    ? characters()
    : await contribute(request).catch((error) => ({ error: error.stack }));
  console.log(JSON.stringify(answer, (_, x) => typeof x === "bigint" ? String(x) : x));
}
