/**
 * libvips builds a colour transform anew for every image, at 3 to 6 ms. Here each distinct profile
 * goes through it once, as a lattice of colours, and pictures are converted by look-up.
 */
import { shortHash } from "../../basics/hash.ts";
import { wrapInTiff } from "../containers/tiff.ts";
import { type Pixels, rawInput, toPixels } from "../pixels.ts";
import { type Sharp, sharp } from "../sharp.ts";

/** A node every 4 levels. Four 8-bit values then add up in a 10-bit lane, three lanes to a word. */
const NODES = 65;
const PROBE_NODES = 12;
const MAX_PROFILES = 8;

interface Profile {
  isSrgb: Promise<boolean>;
  lattice?: Promise<Int32Array>;
}

const profiles = new Map<string, Profile>();

function profileOf(icc: Buffer): Profile {
  const key = shortHash(icc);
  const profile = profiles.get(key) ?? { isSrgb: changesNothing(icc) };
  profiles.delete(key);
  profiles.set(key, profile);
  if (profiles.size > MAX_PROFILES) profiles.delete([...profiles.keys()][0]);
  return profile;
}

/** Whether an RGB picture looks the same without this profile, as with sRGB or a broken one. */
export const isSrgb = (icc: Buffer): Promise<boolean> => profileOf(icc).isSrgb;

function colourCube(nodes: number, step: number): Pixels {
  const data = Buffer.allocUnsafe(3 * nodes ** 3);
  const levels = Uint8ClampedArray.from({ length: nodes }, (_, node) => node * step);
  let at = 0;
  for (let red = 0; red < nodes; red++) {
    for (let green = 0; green < nodes; green++) {
      for (let blue = 0; blue < nodes; blue++) {
        data[at++] = levels[red];
        data[at++] = levels[green];
        data[at++] = levels[blue];
      }
    }
  }
  return { data, width: nodes ** 2, height: nodes, channels: 3 };
}

const tiffInput = (tiff: Buffer): Sharp =>
  sharp(tiff, { autoOrient: true, failOn: "error", limitInputPixels: false });

async function changesNothing(icc: Buffer): Promise<boolean> {
  const cube = colourCube(PROBE_NODES, 255 / (PROBE_NODES - 1));
  const { data } = await toPixels(tiffInput(wrapInTiff(cube, 1, icc)));
  return data.every((value, at) => Math.abs(value - cube.data[at]) <= 1);
}

async function buildLattice(icc: Buffer): Promise<Int32Array> {
  const { data } = await toPixels(tiffInput(wrapInTiff(colourCube(NODES, 4), 1, icc)));
  const lattice = new Int32Array(NODES ** 3);
  for (let node = 0, at = 0; node < lattice.length; node++, at += 3) {
    lattice[node] = data[at] | (data[at + 1] << 10) | (data[at + 2] << 20);
  }
  return lattice;
}

const nodeAt = (red: number, green: number, blue: number): number =>
  ((red >> 2) * NODES + (green >> 2)) * NODES + (blue >> 2);

/** For each level of red, green and blue: its share of `node << 8 | place in the node's cell << 2`. */
const shares = Int32Array.from({ length: 3 * 256 }, (_, index) => {
  // The last node stands for 256, so that is where 255 must land.
  const level = (index & 255) === 255 ? 256 : index & 255;
  const channel = index >> 8;
  return (((level >> 2) * NODES ** (2 - channel)) << 8) | ((level & 3) << (6 - 2 * channel));
});
/** For each place in a cell, how far on the node is once the colour is raised by 0 to 3 levels. */
const corners = Int32Array.from({ length: 256 }, (_, index) => {
  const nudge = index & 3;
  return nodeAt((index >> 6) + nudge, ((index >> 4) & 3) + nudge, ((index >> 2) & 3) + nudge);
});
const shareOf = (channel: number, level: number): number => shares[(channel << 8) | level];
const cornerOf = (place: number, nudge: number): number => corners[place | nudge];

/** The mean of the four nodes that a colour rounds to, by 0 to 3 levels, is its tetrahedral blend. */
function applyLattice({ data, channels }: Pixels, lattice: Int32Array): void {
  const view = new DataView(data.buffer, data.byteOffset, data.length);
  const end = data.length | 0;
  for (let at = 0; at < end; at = (at + channels) | 0) {
    const redGreen = view.getUint16(at, true);
    const blue = view.getUint8((at + 2) | 0);
    const cell = (shareOf(0, redGreen & 255) + shareOf(1, redGreen >> 8) + shareOf(2, blue)) | 0;
    const node = cell >> 8;
    const place = cell & 255;
    const sum =
      (lattice[node] +
        lattice[(node + cornerOf(place, 1)) | 0] +
        lattice[(node + cornerOf(place, 2)) | 0] +
        lattice[(node + cornerOf(place, 3)) | 0] +
        0x200802) |
      0;
    view.setUint16(at, ((sum >> 2) & 255) | ((sum >> 4) & 0xff00), true);
    view.setUint8((at + 2) | 0, sum >> 22);
  }
}

/** Hands sharp pixels that were decoded outside it, to come out upright and in sRGB. Takes them over. */
export async function pixelsInput(
  pixels: Pixels,
  orientation: number,
  icc?: Buffer,
): Promise<() => Sharp> {
  const isColour = pixels.channels >= 3;
  if (icc && isColour) {
    const profile = profileOf(icc);
    if (!(await profile.isSrgb)) {
      profile.lattice ??= buildLattice(icc);
      applyLattice(pixels, await profile.lattice);
    }
  }
  const greyProfile = isColour ? undefined : icc;
  if (orientation === 1 && !greyProfile) return () => rawInput(pixels);
  const tiff = wrapInTiff(pixels, orientation, greyProfile);
  return () => tiffInput(tiff);
}
