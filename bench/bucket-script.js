// The baseline for a bucket: the AWS SDK and sharp, with 32 objects in flight.
// Usage: node bucket-script.js <bucket> <input prefix> <output prefix>
import { createRequire } from "node:module";

const require = createRequire(import.meta.url);
const { S3, paginateListObjectsV2 } = require("@aws-sdk/client-s3");
const sharp = require("sharp");
sharp.cache(false);
sharp.concurrency(1);

const [Bucket, Prefix, output] = process.argv.slice(2);
const client = new S3({
  requestChecksumCalculation: "WHEN_REQUIRED",
  responseChecksumValidation: "WHEN_REQUIRED",
});

async function* listKeys() {
  for await (const { Contents } of paginateListObjectsV2({ client }, { Bucket, Prefix }))
    for (const { Key } of Contents) yield Key;
}
const keys = listKeys();

async function lane() {
  for await (const Key of keys) {
    const source = await (await client.getObject({ Bucket, Key })).Body.transformToByteArray();
    const Body = await sharp(source)
      .autoOrient()
      .resize(256, 256, { fit: "inside", withoutEnlargement: true })
      .toBuffer();
    const place = { Bucket, Key: output + Key.slice(Prefix.length) };
    await client.putObject({ ...place, Body, ContentType: "image/jpeg" });
  }
}

await Promise.all(Array.from({ length: 32 }, lane));
