/**
 * The script that `thumbs html` adds to a site. A browser ignores `src` while a `srcset` is there,
 * so a page that swaps a picture by setting `src` would show no change. This script removes the
 * added `srcset` when that happens. The script is a separate file and not inline, so that a Content
 * Security Policy of `script-src 'self'` allows it.
 */
import { attributesHtml } from "../report/markup.ts";
import { KEPT, MARK, SRC_MARK, toAscii } from "./tag.ts";

/**
 * The script's source code. The script removes a `srcset` only if it contains a hash, because every
 * file that thumbs makes has a hash in its name. A `srcset` without a hash was set by the page
 * itself, and is kept.
 */
export const SWAP_SCRIPT = `// Added by thumbs html. When a script changes an image's src, this removes the srcset that would hide the change.
(() => {
  const check = (img) => {
    const original = img.getAttribute("${SRC_MARK}");
    if (original === null || img.getAttribute("src") === original) return;
    if (img.src === new URL(original, img.baseURI).href) return;
    if (img.matches("picture[${MARK}] > img"))
      for (const source of img.parentNode.querySelectorAll("source")) source.remove();
    if (/[\\da-f]{10}/.test(img.srcset)) {
      // Chromium keeps the scale of a removed srcset, so the scale is first set back to 1.
      img.srcset = "data:, 1x";
      img.removeAttribute("srcset");
    }
    if (img.getAttribute("${MARK}") === "sizes=" + img.sizes) {
      if (img.hasAttribute("${KEPT}sizes")) img.sizes = img.getAttribute("${KEPT}sizes");
      else img.removeAttribute("sizes");
    }
    img.removeAttribute("${SRC_MARK}");
  };
  const checkAll = (node) => {
    if (node.localName === "img") check(node);
    else if (node.querySelectorAll) node.querySelectorAll("img[${SRC_MARK}]").forEach(check);
  };
  new MutationObserver((changes) => {
    for (const change of changes)
      (change.attributeName ? [change.target] : change.addedNodes).forEach(checkAll);
  }).observe(document, { subtree: true, childList: true, attributeFilter: ["src"] });
  checkAll(document);
})();
`;

/**
 * Returns the tag that loads the script. The tag is `async`, which is safe because the script
 * checks every picture when it starts.
 */
export const swapScriptTag = (src: string): string =>
  `<script${toAscii(attributesHtml({ async: true, src, [MARK]: true }))}></script>`;
