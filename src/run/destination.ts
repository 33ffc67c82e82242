/** What the output argument names. */
import { ThumbsError } from "../basics/errors.ts";
import { extensionOf, SCHEME } from "../basics/paths.ts";
import { badOption, inputsOf, type Settings } from "../options/settings.ts";
import { isPictureName } from "../plan/input-formats.ts";
import { isFolder } from "../sources/local/input.ts";

export function destinationOf(settings: Settings): "folder" | "file" {
  const { output } = settings;
  if (output === undefined) throw badOption("output: expected a folder, got nothing");
  const refuse = (what: string): never => {
    throw new ThumbsError("BAD_OUTPUT", `output: expected a local folder, got ${what}`);
  };
  const scheme = SCHEME.exec(output)?.[0];
  if (scheme) refuse(`a URL that starts with ${scheme}; write to a folder, and then upload that`);
  const isNamedAsFolder = output !== "-" && (/[\\/]$/.test(output) || isFolder(output));
  if (
    !isNamedAsFolder &&
    (/^(zip|tar|tgz)$/.test(extensionOf(output)) || /\.tar\.\w+$/i.test(output))
  )
    refuse(`the archive ${output}; --tar writes shards into a folder`);
  const isFile = !isNamedAsFolder && (output === "-" || isPictureName(output));
  if (!isFile && inputsOf(settings).includes("-"))
    throw badOption(
      "input: - is one picture, so the output is a file or -; for a list of paths, use --from-list -",
    );
  return isFile ? "file" : "folder";
}
