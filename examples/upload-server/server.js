// Answers an uploaded picture with its thumbnail:
//   npm install && npm start
//   curl --data-binary @photo.heic "http://127.0.0.1:3000/?size=400" -o small.webp
import { createServer } from "node:http";
import { ThumbsError, thumbnail } from "batch-thumbs";

const timeout = Number(process.env.TIMEOUT ?? 30);
const LIMITS = { maxBytes: "50MB", maxPixels: 200_000_000, timeout };
const STATUS = {
  BAD_OPTION: 400,
  EMPTY: 400,
  TIMEOUT: 408,
  TOO_LARGE: 413,
  TOO_MANY_PIXELS: 413,
  NOT_AN_IMAGE: 415,
  UNSUPPORTED: 415,
  TRUNCATED: 422,
  CORRUPT: 422,
};

const server = createServer(async (request, response) => {
  if (request.method !== "POST") return response.writeHead(405, { allow: "POST" }).end();
  // Work stops when the client goes away.
  const gone = new AbortController();
  response.on("close", () => gone.abort());
  try {
    // As a number, so that a client cannot ask for a list of sizes.
    const size = Number(new URLSearchParams(request.url.split("?")[1]).get("size") ?? 256);
    const options = { size, format: "webp", signal: gone.signal, ...LIMITS };
    const { outputs } = await thumbnail(request, options);
    response.writeHead(200, { "content-type": outputs[0].mimeType }).end(outputs[0].data);
  } catch (error) {
    if (gone.signal.aborted) return;
    const status = error instanceof ThumbsError && STATUS[error.code];
    if (!status) console.error(error);
    // Closing the connection while the client is still sending would reset it and lose this answer.
    // The rest of the upload is thrown away, until the server's requestTimeout cuts it off.
    response.writeHead(status || 500, { "content-type": "application/json" });
    response.end(JSON.stringify(status ? { code: error.code, message: error.message } : {}));
  }
});

server.requestTimeout = 120_000;
server.listen(Number(process.env.PORT ?? 3000), "127.0.0.1", () =>
  console.log(`http://127.0.0.1:${server.address().port}/`),
);
