/** Decodes HEVC with libde265, which the libheif-js package ships as WebAssembly. */
import { createRequire } from "node:module";
import { setImmediate } from "node:timers/promises";
import type { MainModule } from "libheif-js/libheif-wasm/libheif.js";
import { ThumbsError } from "../../../basics/errors.ts";
import { corrupt } from "../damage.ts";
import { type FramePlane, samplesAt, subsampling } from "../planes/frame.ts";
import type { CodedFrame, Stream } from "./units.ts";

type Library = MainModule & { HEAPU8: Uint8Array; HEAP32: Int32Array };

/** The numbers of these decoder parameters in libde265's de265.h. */
const [SUPPRESS_FAULTY_PICTURES, DISABLE_DEBLOCKING, DISABLE_SAO] = [6, 7, 8];
let loaded: Library | undefined;

function load(): Library {
  const create = createRequire(import.meta.url)("libheif-js/libheif-wasm/libheif.js");
  // Silence the library's messages about damaged files. Standard output may carry JSON or a
  // picture.
  return create({ print() {}, printErr() {} });
}

export async function decodeEmbedded(stream: Stream, signal: AbortSignal): Promise<void> {
  loaded ??= load();
  const library = loaded;
  const decoder = library._de265_new_decoder();
  library._de265_set_parameter_bool(decoder, SUPPRESS_FAULTY_PICTURES, 1);
  for (const parameter of [DISABLE_DEBLOCKING, DISABLE_SAO])
    library._de265_set_parameter_bool(decoder, parameter, Number(stream.skipsFilters));
  for (const [index, frame] of stream.frames.entries()) {
    try {
      signal.throwIfAborted();
      stream.onFrame(decodeFrame(library, decoder, frame, stream), index);
      library._de265_release_next_picture(decoder);
    } catch (error) {
      // After an error the WebAssembly memory may be corrupt, so the next photo gets a new
      // instance.
      loaded = undefined;
      throw error instanceof ThumbsError ? error : corrupt("HEVC");
    }
    // Yield to the event loop between tiles, so that this thread's other jobs can start their next
    // sharp operation.
    await setImmediate();
  }
  library._de265_free_decoder(decoder);
}

function decodeFrame(
  library: Library,
  decoder: number,
  frame: CodedFrame,
  { format }: Stream,
): FramePlane[] {
  const scratch = library._malloc(Math.max(4, ...frame.units.map(({ length }) => length)));
  const result = (): number => library.HEAP32[scratch >>> 2];
  for (const unit of frame.units) {
    library.HEAPU8.set(unit, scratch);
    library._de265_push_NAL(decoder, scratch, unit.length, 0, 0, 0);
  }
  library._de265_flush_data(decoder);
  let picture = 0;
  do {
    if (library._de265_decode(decoder, scratch) !== 0) break;
    picture = library._de265_get_next_picture(decoder);
  } while (!picture && result());
  if (!picture) throw corrupt("HEVC");

  const planes = subsampling(format).map(([x, y], index) => {
    const width = library._de265_get_image_width(picture, index);
    const height = library._de265_get_image_height(picture, index);
    if (width * x !== format.width || height * y !== format.height) throw corrupt("HEVC");
    const start = library._de265_get_image_plane(picture, index, scratch);
    const stride = result() / (format.depth > 8 ? 2 : 1);
    const count = stride * (height - 1) + width;
    return {
      width,
      height,
      stride,
      data: samplesAt(library.HEAPU8.buffer, start, count, format.depth),
    };
  });
  library._free(scratch);
  return planes;
}
