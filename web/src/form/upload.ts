/** The one request that the page can make. */

import { sentence } from "./dom.ts";

const PATIENCE_MS = 60_000;
const SLOWEST_BYTES_PER_MS = 10;
const LONGEST_TEXT = 400;

export interface Stored {
  kind: "stored";
  party: string;
  /** The name on the invitation, if there was one. */
  invited: string;
  replaces: boolean;
}

/** "unknown" means that no clear answer came, so the submission may or may not be stored. */
export type Outcome = Stored | { kind: "refused" | "unknown"; cause: string };

/** The address that the page was made with, or else its own server's. A file has no server. */
export function uploadAddress(declared: string | undefined): URL | null {
  if (declared) return new URL(declared);
  return /^https?:$/.test(location.protocol) ? new URL("submissions", location.href) : null;
}

export async function upload(address: URL, bytes: Uint8Array, receipt: string): Promise<Outcome> {
  let response: Response;
  try {
    response = await fetch(address, {
      method: "POST",
      body: new Blob([bytes as BlobPart]),
      redirect: "error",
      signal: AbortSignal.timeout(PATIENCE_MS + Math.ceil(bytes.length / SLOWEST_BYTES_PER_MS)),
    });
  } catch {
    return { kind: "unknown", cause: `No answer came from ${address.host}.` };
  }
  const answer = await response.json().catch(() => null) ?? {};
  // A server that merely shows pages may answer "OK" to anything.
  if (response.status === 201 && answer.receipt === receipt) {
    const [party, invited] = [textIn(answer.party), textIn(answer.invited)];
    return { kind: "stored", party, invited, replaces: answer.replaces === true };
  }
  if (!response.ok && textIn(answer.error)) {
    return { kind: "refused", cause: sentence(`${address.host} says: ${textIn(answer.error)}`) };
  }
  return {
    kind: response.status >= 400 && response.status < 500 ? "refused" : "unknown",
    cause: `${address.host} gave no receipt for it (status ${response.status}).`,
  };
}

function textIn(value: unknown): string {
  return typeof value === "string" ? value.slice(0, LONGEST_TEXT) : "";
}
