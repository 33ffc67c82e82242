/** Decides whether the output argument names a folder, a bucket or one file, and refuses what cannot work. */
import { ThumbsError } from "../basics/errors.ts";
import { isFolder, tryStat } from "../basics/files.ts";
import { extensionOf, SCHEME } from "../basics/paths.ts";
import { EXPECTED_BUCKET_URL, isBucketUrl, parseBucketUrl } from "../basics/s3-url.ts";
import { formatOfExtension } from "../plan/extensions.ts";
import { FORMATS } from "../plan/formats.ts";
import { isPictureName, kindByName } from "../plan/input-formats.ts";
import type { OutputOptions } from "../plan/targets.ts";

const ARCHIVE = /\.(zip|tgz|tar(\.\w+)?)$/i;

const isNamedAsFolder = (output: string): boolean =>
  output !== "-" && (/[\\/]$/.test(output) || SCHEME.test(output) || isFolder(output));

export const isOneFile = (output: string): boolean =>
  output === "-" || (isPictureName(output) && !isNamedAsFolder(output));

export function checkDestination(output: string, inputs: string[], presets: OutputOptions[]): void {
  const refuse = (what: string): never => {
    throw new ThumbsError(
      "BAD_OUTPUT",
      `output: expected a folder or s3://bucket/prefix, got ${what}`,
    );
  };
  const scheme = SCHEME.exec(output)?.[0];
  if (isBucketUrl(output)) {
    const key = parseBucketUrl(output)?.key;
    if (key === undefined) throw new ThumbsError("BAD_OUTPUT", `output: ${EXPECTED_BUCKET_URL}`);
    if (isPictureName(key) || ARCHIVE.test(key))
      refuse(`the name of one object, ${output}; end a prefix with /`);
  } else if (scheme) refuse(`a URL that starts with ${scheme}`);
  if (ARCHIVE.test(output) && !isNamedAsFolder(output))
    refuse(
      `the archive ${output}; name a folder and pack it afterwards, or use --tar for WebDataset shards`,
    );
  const isDocument =
    /\.html?$/i.test(output) || ["document", "video"].includes(kindByName(output) ?? "");
  if (isDocument && !isNamedAsFolder(output))
    refuse(
      `${output}, a kind of file that thumbs does not write; for one page of all pictures, name a folder and add --gallery`,
    );
  if (isOneFile(output)) checkOneFile(output, inputs, presets);
  else if (inputs.includes("-")) {
    const message =
      "input: - is one picture, so the output is a file or -; for a list of paths, use --from-list -";
    throw new ThumbsError("BAD_OPTION", message);
  }
}

export function notOnePicture(output: string, why: string): ThumbsError {
  const advice = output === "-" ? "" : "; end a folder's name with /";
  return new ThumbsError("BAD_OUTPUT", `output: ${output} is one picture, but ${why}${advice}`);
}

function checkOneFile(output: string, inputs: string[], presets: OutputOptions[]): void {
  const refuse = (why: string): never => {
    throw notOnePicture(output, why);
  };
  if (inputs.length > 1)
    refuse(`there are ${inputs.length} inputs, so the output folder may be missing`);
  const isSeveral = (input: string): boolean =>
    !SCHEME.test(input) && (tryStat(input)?.isDirectory() ?? /[*?[{]/.test(input));
  if (inputs.some(isSeveral)) refuse("the input is a folder or a glob");
  const [{ size, format: formats }, another] = presets;
  if (another || size.length > 1 || formats.length > 1)
    refuse("the options ask for several sizes or formats");
  if (output === "-") {
    if (!process.stdout.isTTY) return;
    throw new ThumbsError("BAD_OPTION", "output: - is a terminal; redirect it to a file or a pipe");
  }
  const named = formatOfExtension(extensionOf(output));
  if (!named) refuse(`only these formats are written: ${FORMATS.join(", ")}`);
  if (formats[0] !== "auto" && formats[0] !== named)
    refuse(`its extension is not that of --format ${formats[0]}`);
}
