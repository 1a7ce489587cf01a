/** The form's script. What the page says of the study is in its HTML already. */

import type { Description } from "../inputs/index.ts";
import { Codes } from "./codes.ts";
import { Part } from "./part.ts";
import { uploadAddress } from "./upload.ts";

const byId = (id: string) => document.getElementById(id)!;

const description: Description = JSON.parse(byId("description").textContent!);
const codes = new Codes(description, byId("codes"));
const address = uploadAddress(byId("answers").dataset.upload);
const parts = description.inputs.map((input) => new Part(description, input, codes, address));

byId("answers").replaceChildren(...parts.map((part) => part.root));
byId("invitation").hidden = false;
byId("insecure").hidden = isSecureContext || location.protocol !== "http:";

addEventListener("beforeunload", (event) => {
  if (parts.some((part) => part.isUnsent)) event.preventDefault();
});

// A file that is dropped beside a table would take the page's place.
for (const type of ["dragover", "drop"] as const) {
  addEventListener(type, (event) => {
    if (event.dataTransfer?.types.includes("Files")) event.preventDefault();
  });
}
