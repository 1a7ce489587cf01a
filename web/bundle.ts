/** Makes the form's one script. It is not minified, so that anyone can read what a page does. */

import * as esbuild from "esbuild";

const OUT = "../python/cotally/web/form.js";
const PACKAGE = /^.*node_modules\/(@[^/]+\/)?[^/]+/;

/** Each bundled library's name, version and licence, as one comment. */
function notices(inputs: string[]): string {
  const folders = new Set(inputs.flatMap((input) => input.match(PACKAGE)?.[0] ?? []));
  const texts = [...folders].sort().map((folder) => {
    const about = JSON.parse(Deno.readTextFileSync(`${folder}/package.json`));
    const files = [...Deno.readDirSync(folder)].map((entry) => entry.name).sort();
    const file = files.find((name) => /^licen[cs]e/i.test(name));
    const licence = file
      ? Deno.readTextFileSync(`${folder}/${file}`).trim()
      : `Copyright ${about.author?.name ?? about.author}. Licence: ${about.license}.`;
    return `${about.name} ${about.version}\n\n${licence}`;
  });
  const all = ["cotally, under the Apache License 2.0, with these libraries.", ...texts];
  return `/*! ${all.join("\n\n").replaceAll("*/", "* /")}\n*/\n`;
}

const built = await esbuild.build({
  entryPoints: ["src/form/main.ts"],
  bundle: true,
  format: "iife",
  target: "es2022",
  legalComments: "inline",
  // Or a tsconfig.json in some folder above the clone could change the bytes.
  tsconfigRaw: { compilerOptions: { alwaysStrict: true } },
  metafile: true,
  write: false,
});
await esbuild.stop();

// A browser reads every line's end as "\n" before it checks the script's hash.
const script = (notices(Object.keys(built.metafile.inputs)) + built.outputFiles[0].text)
  .replace(/\r\n?/g, "\n");
if (/<\/script|<script/i.test(script)) throw new Error("the script would not end where it should");
Deno.writeTextFileSync(OUT, script);
