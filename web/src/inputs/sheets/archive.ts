/** The XML parts of a zipped workbook. */

import { gzipSync, unzipSync } from "fflate";
import { SaxesParser } from "saxes";
import { checkExpansion } from "../limits.ts";
import { Progress } from "../progress.ts";

const CHUNK_BYTES = 1 << 17;

export type Attributes = Record<string, string | undefined>;

/** Tags are given without their prefixes. */
export interface Visitor {
  open(tag: string, attributes: Attributes): void;
  close?(tag: string): void;
  text?(text: string): void;
}

export interface Link {
  kind: string;
  part: string;
}

export class Archive {
  private expanded = 0;
  private readonly sizes = new Map<string, number>();

  constructor(private readonly bytes: Uint8Array) {
    unzipSync(bytes, {
      filter: ({ name, originalSize }) => (this.sizes.set(name, originalSize), false),
    });
  }

  has(part: string): boolean {
    return this.sizes.has(part);
  }

  async visit(part: string, visitor: Visitor, progress = new Progress()): Promise<void> {
    const xml = this.content(part);
    const [parser, decoder] = [new SaxesParser(), new TextDecoder("utf-8", { fatal: true })];
    const local = (name: string) => name.slice(name.indexOf(":") + 1);
    parser.on("opentag", ({ name, attributes }) => visitor.open(local(name), attributes));
    parser.on("closetag", ({ name }) => visitor.close?.(local(name)));
    parser.on("text", (text) => visitor.text?.(text));
    parser.on("cdata", (text) => visitor.text?.(text));
    for (let at = 0; at < xml.length; at += CHUNK_BYTES) {
      parser.write(decoder.decode(xml.subarray(at, at + CHUNK_BYTES), { stream: true }));
      await progress.reach(at / xml.length);
    }
    parser.close();
  }

  /** Each element's attributes, by its parent's tag and its own, as in "sheets/sheet". */
  async elements(part: string): Promise<(path: string) => Attributes[]> {
    const [found, tags] = [new Map<string, Attributes[]>(), [] as string[]];
    await this.visit(part, {
      open(tag, attributes) {
        tags.push(tag);
        const path = tags.slice(-2).join("/");
        if (!found.get(path)?.push(attributes)) found.set(path, [attributes]);
      },
      close: () => tags.pop(),
    });
    return (path) => found.get(path) ?? [];
  }

  /** By id, the parts that this one refers to. */
  async links(part: string): Promise<Map<string, Link>> {
    const list = part.replace(/[^/]*$/, "_rels/$&.rels");
    const links = this.has(list) ? (await this.elements(list))("Relationships/Relationship") : [];
    return new Map(
      links.filter(({ TargetMode }) => TargetMode !== "External").map(({ Id, Type, Target }) => [
        Id!,
        {
          kind: Type!.split("/").at(-1)!,
          part: decodeURI(new URL(Target!, `file:///${part}`).pathname.slice(1)),
        },
      ]),
    );
  }

  private content(part: string): Uint8Array {
    checkExpansion(this.expanded += this.sizes.get(part) ?? 0);
    const content = unzipSync(this.bytes, { filter: ({ name }) => name === part })[part];
    // fflate checks no CRC, and computes one only for gzip. The archive must hold the same.
    const crc = gzipSync(content, { level: 0 }).subarray(-8, -4);
    const isAt = (at: number) => crc.every((byte, offset) => this.bytes[at + offset] === byte);
    if (this.bytes.findLastIndex((byte, at) => byte === crc[0] && isAt(at)) < 0) {
      throw new Error(`${part} is damaged`);
    }
    return content;
  }
}
