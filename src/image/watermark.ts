/**
 * Blends a logo into resized pixels. sharp's `composite` is not used, because it adds an alpha
 * channel before the resize, which doubles the time and changes pixels far from the logo.
 */
import type { Dimensions } from "../plan/geometry.ts";
import { inP3 } from "./colour/step.ts";
import { type Frames, frameHeight } from "./frames.ts";
import { scaledLogo } from "./logo.ts";
import type { Pixels } from "./pixels.ts";
import type { PlacedWatermark } from "./resize.ts";
import type { Area } from "./trim/border.ts";

type Point = [left: number, top: number];

/** The logo's distance from the edge, as a share of the photo's short side. */
const MARGIN = 0.03;
/** The gap between tiled logos, as a share of the logo's long side. */
const TILE_GAP = 0.4;

/** Draws the logo on every frame, in place. */
export async function addWatermark(
  frames: Frames,
  { logo: hash, position, size, opacity, photo }: PlacedWatermark,
  scratch: string,
): Promise<void> {
  const { data, width, channels } = frames;
  const height = frameHeight(frames);
  const box = { width: Math.max(1, Math.round(photo.width * size)), height: photo.height };
  const inSrgb = await scaledLogo(scratch, hash, box);
  const logo = frames.profile ? inP3(inSrgb) : inSrgb;
  const points = position === "tile" ? tiles(photo, logo) : [place(photo, logo, position)];
  const frameBytes = width * height * channels;
  for (let start = 0; start < data.length; start += frameBytes) {
    const frame = { data: data.subarray(start, start + frameBytes), width, height, channels };
    for (const point of points) blend(frame, photo, logo, point, opacity);
  }
}

function place(frame: Dimensions, logo: Dimensions, position: string): Point {
  const margin = MARGIN * Math.min(frame.width, frame.height);
  const along = (room: number, start: string, end: string): number => {
    const inset = Math.min(margin, room / 2);
    if (position.includes(start)) return Math.round(inset);
    return Math.round(position.includes(end) ? room - inset : room / 2);
  };
  return [
    along(frame.width - logo.width, "left", "right"),
    along(frame.height - logo.height, "top", "bottom"),
  ];
}

/**
 * Returns where tiled logos go. They are staggered like bricks and run past the edges, so that no
 * large part of the photo is free of them.
 */
function tiles(frame: Dimensions, logo: Dimensions): Point[] {
  const gap = Math.ceil(TILE_GAP * Math.max(logo.width, logo.height));
  const [across, down] = [logo.width + gap, logo.height + gap];
  const [left, top] = place(frame, logo, "centre");
  const points: Point[] = [];
  for (let row = -Math.ceil(top / down); top + row * down < frame.height; row++) {
    const first = ((left + (row & 1) * (across >> 1)) % across) - across;
    for (let x = first; x < frame.width; x += across) points.push([x, top + row * down]);
  }
  return points;
}

/**
 * Lays the logo over the frame, at a point within `photo` and clipped to it. Neither picture is
 * premultiplied.
 */
function blend(
  frame: Pixels<Buffer>,
  photo: Area,
  logo: Pixels<Buffer>,
  [left, top]: Point,
  opacity: number,
) {
  const { data, channels } = frame;
  const ink = logo.data;
  const [firstX, endX] = [Math.max(0, -left), Math.min(logo.width, photo.width - left)];
  const endY = Math.min(logo.height, photo.height - top);
  for (let y = Math.max(0, -top); y < endY; y++) {
    let from = 4 * (y * logo.width + firstX);
    let to = channels * ((photo.top + top + y) * frame.width + photo.left + left + firstX);
    for (let x = firstX; x < endX; x++, from += 4, to += channels) {
      if (ink[from + 3] === 0) continue;
      let weight = (ink[from + 3] * opacity) / 255;
      if (channels === 4) {
        const alpha = weight + (data[to + 3] / 255) * (1 - weight);
        data[to + 3] = alpha * 255 + 0.5;
        weight /= alpha;
      }
      data[to] += (ink[from] - data[to]) * weight + 0.5;
      data[to + 1] += (ink[from + 1] - data[to + 1]) * weight + 0.5;
      data[to + 2] += (ink[from + 2] - data[to + 2]) * weight + 0.5;
    }
  }
}
