/** Draws the text of `--watermark-text` as a PNG, which is then used like any other logo. */
import escapeHtml from "escape-html";
import { ThumbsError } from "../basics/errors.ts";
import { type Pixels, rawInput, toPixels } from "./pixels.ts";
import { installFault, type Sharp, sharp } from "./sharp.ts";

/**
 * The font size in pixels. It is large, so that the text never has to be enlarged, even for a
 * full-size output.
 */
const SIZE = 160;
/**
 * The widest that a line may be, in pixels, which is about 50 letters. Longer lines are wrapped.
 */
const MAX_WIDTH = 32 * SIZE;
/**
 * The longest text that is accepted. Much longer text would exceed the largest size that Pango,
 * sharp's text renderer, can lay out.
 */
const MAX_CHARACTERS = 500;
const OUTLINE = SIZE / 10;
/**
 * Two code points that no font has. They are drawn to learn what Pango's box for a missing letter
 * looks like. Two are needed, because the box shows either four hex digits or six.
 */
const NO_SUCH_LETTERS = ["\u0378", "\u{50000}"];

/** Draws the text in white. The text is escaped, because sharp reads it as Pango markup. */
const drawn = (text: string): Sharp =>
  sharp({
    text: {
      text: `<span foreground="white">${escapeHtml(text)}</span>`,
      ...{ font: `sans-serif bold ${SIZE}`, dpi: 72, rgba: true },
      ...{ width: MAX_WIDTH, wrap: "word-char", align: "centre" },
    },
  });

/** Returns white letters with a black outline, which can be read on light and dark photos alike. */
export async function drawLettering(text: string): Promise<Buffer> {
  if (installFault) throw new ThumbsError(installFault.code, installFault.message);
  if (text.length > MAX_CHARACTERS)
    throw new Error(`it is over ${MAX_CHARACTERS} characters long; shorten it`);
  await checkLetters(text);
  const room = { top: 2 * OUTLINE, right: 2 * OUTLINE, bottom: 2 * OUTLINE, left: 2 * OUTLINE };
  const letters = await toPixels(drawn(text).extend({ ...room, background: "#0000" }));
  const { data: input, ...raw } = letters;
  // The outline is made by blurring the letters, which widens them. Multiplying the blur's alpha
  // then makes it solid, and its colour is set to black.
  const spread = await toPixels(rawInput(letters).blur(OUTLINE / 2));
  const outline = await toPixels(rawInput(spread).linear([0, 0, 0, 8], [0, 0, 0, 0]));
  return rawInput(outline).composite([{ input, raw }]).png({ compressionLevel: 1 }).toBuffer();
}

/**
 * Throws if the text has no visible letter, or has a letter that no installed font has. Pango draws
 * a box for a missing letter and reports no error, so each letter is drawn and compared with that
 * box.
 */
async function checkLetters(text: string): Promise<void> {
  const letters = [...new Set(text.replace(/[\s\p{Default_Ignorable_Code_Point}]/gu, ""))];
  if (letters.length === 0) throw new Error("it has no visible letter");
  const outlineOf = async (letter: string) => sizeAndTopRow(await toPixels(drawn(letter)));
  const boxes = await Promise.all(NO_SUCH_LETTERS.map(outlineOf));
  for (const letter of letters) {
    if (!boxes.includes(await outlineOf(letter))) continue;
    const code = letter.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0");
    throw new Error(
      `no installed font has the letter ${letter} (U+${code}); install one that does, such as a Noto font, or leave the letter out`,
    );
  }
}

const sizeAndTopRow = ({ data, width, height }: Pixels<Buffer>): string =>
  `${width}×${height} ${data.toString("hex", 0, 4 * width)}`;
