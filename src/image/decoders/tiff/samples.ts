/**
 * Reads the samples of TIFFs that sharp loads but would draw wrongly: those with extra channels,
 * Lab, floats, or signed or 32-bit integers.
 */
import type { Colour } from "../../colour/step.ts";
import type { Pixels } from "../../pixels.ts";
import { type Sharp, type SharpOptions, sharp } from "../../sharp.ts";

export interface TiffSamples {
  bits: number;
  format: "unsigned" | "signed" | "float";
  model: "grey" | "rgb" | "lab" | "cmyk";
  /** Whether zero means white. libvips corrects that for integers, but not for floats. */
  isInverted: boolean;
  /** Which of the extra channels is alpha, if any. */
  alpha?: number;
}

type SampleArray = Uint8Array | Uint16Array | Float32Array;
/** One channel of interleaved samples. Its values are at `first`, `first + stride`, and so on. */
interface SampleBand {
  values: SampleArray;
  first: number;
  stride: number;
}
/** The values that stand for black and white. */
type SampleRange = [number, number];

const ARRAYS = { uchar: Uint8Array, ushort: Uint16Array, float: Float32Array };
/**
 * The ranges of L, a and b as libvips stores them: L goes up to 32767, and a and b are multiplied
 * by 256.
 */
const LAB_RANGES: SampleRange[] = [
  [0, 32767],
  [-128 * 256, 127 * 256],
  [-128 * 256, 127 * 256],
];
/**
 * Float samples are treated as ordinary brightness values (0 is black, 1 is white) if their mean
 * magnitude is at most this. With a larger mean, they are treated as measurements in some other
 * unit. An HDR picture has values above 1, but its mean stays under this limit.
 */
const MAX_MEAN_FLOAT = 4;
/** Scientific files use floats larger than this to mark missing data. */
const NO_DATA = 1e30;

/**
 * Returns the sample values to draw as black and as white, for a file that holds measurements in
 * some arbitrary unit. Returns undefined for an ordinary picture.
 */
function measuredRange(
  bands: SampleBand[],
  { bits, format }: TiffSamples,
): SampleRange | undefined {
  if (format === "unsigned" && bits <= 16) return undefined;
  let [min, max, sum, count] = [NO_DATA, -NO_DATA, 0, 0];
  for (const { values, first, stride } of bands) {
    for (let at = first; at < values.length; at += stride) {
      const value = values[at];
      if (!(Math.abs(value) < NO_DATA)) continue;
      min = Math.min(min, value);
      max = Math.max(max, value);
      sum += Math.abs(value);
      count++;
    }
  }
  const isNominal =
    format === "float" ? sum <= MAX_MEAN_FLOAT * count : min >= 0 && max > 2 ** (bits - 4);
  if (isNominal) return undefined;
  return min >= 0 && max <= 255 ? [0, 255] : [min, max];
}

export async function readSamples(
  input: Buffer | string,
  options: SharpOptions,
  samples: TiffSamples,
  stated: Colour | undefined,
): Promise<{ pixels: Pixels; colour?: Colour }> {
  const { model, format, alpha } = samples;
  const open = (): Sharp =>
    sharp(input, {
      limitInputPixels: false,
      limitInputChannels: false,
      failOn: "error",
      ...options,
    });
  const { width, height, space } = await open().metadata();
  // libvips delivers 8 bits for CMYK, which it converts to RGB, and for samples of fewer than 8
  // bits.
  const bits = model === "cmyk" ? 8 : Math.max(8, samples.bits);
  const isWhole = format === "unsigned" && model !== "lab" && bits <= 16;
  const depth = isWhole ? (bits === 8 ? "uchar" : "ushort") : "float";

  const read = async (image: Sharp): Promise<(first: number) => SampleBand> => {
    image.toColourspace({ lab: "labs", cmyk: "srgb", grey: space, rgb: space }[model]);
    const { data, info } = await image.raw({ depth }).toBuffer({ resolveWithObject: true });
    const values = new ARRAYS[depth](
      data.buffer as ArrayBuffer,
      data.byteOffset,
      width * height * info.channels,
    );
    return (first) => ({ values, first, stride: info.channels });
  };
  const band = await read(open());
  const colours = model === "grey" ? [band(0)] : [0, 1, 2].map(band);
  const bands = [...colours];
  // sharp's raw output leaves out a grey picture's alpha, so that is read separately.
  if (alpha !== undefined)
    bands.push(
      model === "grey" ? (await read(open().extractChannel((1 + alpha) as 1)))(0) : band(3 + alpha),
    );

  const nominal: SampleRange = [
    0,
    format === "float" ? 1 : 2 ** (bits - Number(format === "signed")) - 1,
  ];
  const measured = model === "lab" ? undefined : measuredRange(colours, samples);
  const data =
    depth === "uchar"
      ? Buffer.allocUnsafe(width * height * bands.length)
      : new Uint16Array(width * height * bands.length);
  const top = depth === "uchar" ? 255 : 65535;
  for (const [channel, { values, first, stride }] of bands.entries()) {
    const isAlpha = channel === colours.length;
    const range = model === "lab" ? LAB_RANGES[channel] : (measured ?? nominal);
    const [black, white] = isAlpha
      ? nominal
      : samples.isInverted && format === "float"
        ? [range[1], range[0]]
        : range;
    const gain = top / (white - black);
    // libvips reads a Lab picture's alpha as a signed number, so values in the upper half of the
    // range come out negative. Adding `wrap` makes them positive again.
    const wrap = isAlpha && model === "lab" ? 2 ** bits : 0;
    for (let from = first, to = channel; to < data.length; from += stride, to += bands.length) {
      const value = values[from] < 0 ? values[from] + wrap : values[from];
      data[to] = Math.max(0, Math.min((value - black) * gain + 0.5, top));
    }
  }
  // RGB floats with no profile are taken as linear light, which is what 3D renderers and HDR
  // programs write.
  const isLinear = format === "float" && model === "rgb" && !measured;
  return {
    pixels: { data, width, height, channels: bands.length as Pixels["channels"] },
    colour: stated ?? (isLinear ? { kind: "primaries", gamma: 1 } : undefined),
  };
}
