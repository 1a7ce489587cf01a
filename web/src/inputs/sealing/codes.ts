/** Invitation codes. A code's last characters say whose it is, and only that party gets it. */

import { sha256 } from "@noble/hashes/sha2.js";
import { utf8ToBytes } from "@noble/hashes/utils.js";
import { SPACE } from "../cells/strings.ts";
import type { Description, Party } from "../description.ts";
import { Refusal } from "../dialogue.ts";

const ALPHABET = "0123456789ABCDEFGHJKMNPQRSTVWXYZ";
const SECRET_LENGTH = 20;
const CHECK_LENGTH = 5;

/** Why these codes will not do, or null. Empty ones are ignored. */
export function checkCodes(description: Description, codes: readonly string[]): string | null {
  try {
    secretsOf(description, codes);
    return null;
  } catch (error) {
    if (error instanceof Refusal) return error.message;
    throw error;
  }
}

/** Whether it has been typed to its end. */
export function isWhole(code: string): boolean {
  return normalised(code).length >= SECRET_LENGTH + CHECK_LENGTH;
}

/** The one party whose code this is, if any. */
export function inviterOf({ parties, inputs }: Description, given: string): Party | undefined {
  const code = normalised(given);
  const secret = code.slice(0, SECRET_LENGTH);
  if (![...code].every((character) => ALPHABET.includes(character))) return undefined;
  const inviters = parties.filter(({ fingerprint }) => {
    const text = `cotally invitation ${inputs[0].binding.program} ${fingerprint} ${secret}`;
    const digest = sha256(utf8ToBytes(text)).subarray(0, CHECK_LENGTH);
    return code.slice(SECRET_LENGTH) === Array.from(digest, (x) => ALPHABET[x % 32]).join("");
  });
  return inviters.length === 1 ? inviters[0] : undefined;
}

/** What each party's envelope starts with: its code's secret, or zeros. */
export function secretsOf(description: Description, codes: readonly string[]): Uint8Array[] {
  const secrets = new Map<Party, string>();
  for (const code of codes.map(normalised).filter(Boolean)) {
    const [party, secret] = [inviterOf(description, code), code.slice(0, SECRET_LENGTH)];
    if (!party) {
      const length = SECRET_LENGTH + CHECK_LENGTH;
      throw new Refusal(
        code.length === length
          ? "An invitation code is mistyped, or is for another study."
          : `An invitation code has ${length} letters and digits, and one here has ${code.length}.`,
      );
    }
    if ((secrets.get(party) ?? secret) !== secret) {
      throw new Refusal(`There are two invitation codes from ${party.name}. Give only one.`);
    }
    secrets.set(party, secret);
  }
  const none = "\0".repeat(SECRET_LENGTH);
  return description.parties.map((party) => utf8ToBytes(secrets.get(party) ?? none));
}

function normalised(code: string): string {
  return code.replace(new RegExp(`[${SPACE}\\-\u2010-\u2015\u2212]`, "g"), "")
    .replace(/[a-z]/g, (letter) => letter.toUpperCase())
    .replaceAll("O", "0")
    .replace(/[IL]/g, "1");
}
