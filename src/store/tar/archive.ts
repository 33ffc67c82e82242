/** Tar files whose bytes depend on nothing but their members. */
import { createHash } from "node:crypto";
import { closeSync, createReadStream, createWriteStream, openSync, readSync } from "node:fs";
import { pipeline } from "node:stream/promises";
import { extract, pack } from "tar-stream";

export type Member = [name: string, content: Buffer | string];

/** GNU tar warns of a time of 0. */
const MTIME = new Date("2000-01-01T00:00:00Z");
const BUFFER_BYTES = 1 << 20;
const BLOCK_BYTES = 512;

/** Gives the SHA-256 of what it wrote, which is on the disk by then. */
export async function writeArchive(path: string, members: AsyncIterable<Member>): Promise<string> {
  const archive = pack();
  const hash = createHash("sha256");
  async function fill(): Promise<void> {
    for await (const [name, content] of members) {
      await new Promise((resolve, reject) =>
        archive.entry({ name, mtime: MTIME }, content, (error) =>
          error ? reject(error) : resolve(0),
        ),
      );
    }
    archive.finalize();
  }
  fill().catch((error) => archive.destroy(error));
  await pipeline(
    async function* () {
      for await (const piece of archive as AsyncIterable<Buffer>) {
        hash.update(piece);
        yield piece;
      }
    },
    createWriteStream(path, { highWaterMark: BUFFER_BYTES, flush: true }),
  );
  return hash.digest("hex");
}

export interface Archive {
  read(name: string): Buffer;
  close(): void;
}

/** For reading members in any order. */
export async function openArchive(path: string): Promise<Archive> {
  const places = new Map<string, [offset: number, bytes: number]>();
  const members = extract().on("entry", ({ name, size }, content, next) => {
    places.set(name, [content.offset + BLOCK_BYTES, size]);
    content.on("end", next).resume();
  });
  await pipeline(createReadStream(path, { highWaterMark: BUFFER_BYTES }), members as never);
  const descriptor = openSync(path, "r");
  return {
    read(name) {
      const place = places.get(name);
      if (!place) throw new Error(`${name} has gone from it`);
      const content = Buffer.alloc(place[1]);
      readSync(descriptor, content, 0, content.length, place[0]);
      return content;
    },
    close: () => closeSync(descriptor),
  };
}
