/**
 * Decides how much to brighten a picture that is developed from sensor data. Cameras underexpose
 * their sensors to leave room for highlights, so the data is too dark as it is.
 */
import { type Curve, srgbValue } from "../../colour/space.ts";
import { firstDirectory, TAG } from "../../containers/tiff.ts";
import { type Pixels, rawInput, toPixels } from "../../pixels.ts";
import type { Preview } from "./previews.ts";

const BASELINE_EXPOSURE = 0xc62a;
/**
 * The most that a picture is brightened, in stops, and the step size of the search for the right
 * gain. Cameras underexpose by half a stop to two stops, so this range is enough.
 */
const [MAX_STOPS, STOP_STEP] = [2.5, 1 / 16];
const SIDE = 48;
/**
 * A preview of at most this width, in pixels, is often padded with black bars, which make it seem
 * darker. So brightness is measured on a wider preview, if there is one.
 */
const BARRED_WIDTH = 160;

/** Converts one of LibRaw's values, which use BT.709's transfer curve, to linear light. */
export const lightOf: Curve = (value) =>
  value < 0.081 ? value / 4.5 : ((value + 0.099) / 1.099) ** (1 / 0.45);

const mean = (values: number[]): number => values.reduce((sum, one) => sum + one) / values.length;

/** Returns a preview's mean brightness from 0 to 1, or undefined if the preview is damaged. */
async function brightnessOf(preview: Preview): Promise<number | undefined> {
  const shrink = Math.max(1, Math.min(preview.width, preview.height) / SIDE);
  const layout = { width: SIDE, height: SIDE, mode: "fill", shrink } as const;
  try {
    const opened = await preview.open({ orientation: 1 });
    const [decoded] = await opened.decode([{ layout, animated: false, decode: "reduced" }]);
    const image = "image" in decoded ? decoded.image : rawInput(decoded.pixels);
    return mean([...(await toPixels(image.resize(SIDE, SIDE, { fit: "fill" }))).data]) / 255;
  } catch {
    return undefined;
  }
}

/**
 * Returns the curve that brightens the sensor's linear values. A DNG states the gain to use. For
 * other files, the gain is raised until the picture is as bright as the camera's preview.
 */
export async function exposureOf(
  file: Buffer,
  { data }: Pixels<Buffer>,
  previews: Preview[],
): Promise<Curve> {
  const first = firstDirectory(file);
  if (first?.has(TAG.dngVersion)) {
    const stops = first.number(BASELINE_EXPOSURE);
    const gain = Number.isFinite(stops) ? 2 ** (stops as number) : 1;
    // If the gain is below 1, the second term keeps clipped highlights white instead of grey.
    return (light) => gain * light + Math.max(0, 1 - gain) * light ** 8;
  }

  const rising = previews.toSorted((a, b) => a.width - b.width);
  const preview = rising.find(({ width }) => width > BARRED_WIDTH) ?? rising.at(-1);
  const wanted = (preview && (await brightnessOf(preview))) ?? 0;
  // The stride is not a multiple of three, so the samples take red, green and blue in turn.
  const stride = 3 * Math.floor(data.length / (9 * SIDE * SIDE)) + 1;
  const samples = Array.from({ length: data.length / stride }, (_, at) =>
    lightOf(data[at * stride] / 255),
  );
  for (let stops = 0; ; stops += STOP_STEP) {
    // Like a camera's tone curve, this one compresses the highlights instead of clipping them.
    const gain = 2 ** stops;
    const curve: Curve = (light) => (gain * light) / (1 + (gain - 1) * light);
    if (stops >= MAX_STOPS || mean(samples.map(curve).map(srgbValue)) >= wanted) return curve;
  }
}
