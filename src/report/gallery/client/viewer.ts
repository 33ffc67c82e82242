/**
 * The full-screen viewer, built on PhotoSwipe. The URL names the open picture, so Back closes it.
 */
import PhotoSwipe, { type SlideData } from "photoswipe";
import type { GalleryPicture } from "../data.ts";
import { addCopyButton, ignoreRepeatedClicks, ignoreSecondTap } from "./controls.ts";
import { element } from "./dom.ts";
import { legendHeight, legendParts } from "./legend.ts";
import { hashOf, largestOf, nameOf, srcsetOf } from "./picture.ts";
import { playClips } from "./player.ts";

/**
 * The `history.state` of a picture that was opened from the grid. It tells us that `history.back()`
 * will return to the grid.
 */
const FROM_GRID = "from the grid";

function slideOf(picture: GalleryPicture): SlideData {
  const [src, width, height] = largestOf(picture);
  const alt = picture.caption ?? nameOf(picture);
  return { src, width, height, alt, srcset: srcsetOf(picture) };
}

export class Viewer {
  private current?: PhotoSwipe;

  /** `onClose` is called with the picture that was shown last. */
  constructor(private readonly onClose: (picture: GalleryPicture) => void) {}

  get isOpen(): boolean {
    return this.current !== undefined;
  }

  /** Opens a picture after a click on its tile, and adds an entry to the browser's history. */
  enter(pictures: GalleryPicture[], index: number, click: MouseEvent): void {
    // After Back, the grid should show the picture that was viewed last, so stop the browser from
    // restoring the old scroll position.
    history.scrollRestoration = "manual";
    const restore = (): void => {
      history.scrollRestoration = "auto";
    };
    addEventListener("popstate", () => setTimeout(restore), { once: true });
    history.pushState(FROM_GRID, "", hashOf(pictures[index]));
    this.open(pictures, index, click);
  }

  /** Opens a picture that the URL already names, without adding to the history. */
  open(pictures: GalleryPicture[], index: number, opening?: MouseEvent): void {
    this.close();
    const viewer = new PhotoSwipe({
      index,
      loop: false,
      bgOpacity: 1,
      returnFocus: false,
      // Turn off the opening animation, because PhotoSwipe ignores keys and Back while it plays.
      showHideAnimationType: "none",
      preloaderDelay: 300,
      paddingFn: ({ y }, _, at) => ({
        top: y > 500 ? 60 : 0,
        // Always leave room for one line of caption, so that a picture is placed the same way
        // whether or not it has a caption.
        bottom: Math.max(y > 500 ? 96 : 0, legendHeight(pictures[at])),
        left: 0,
        right: 0,
      }),
    });
    this.current = viewer;
    viewer.addFilter("numItems", () => pictures.length);
    viewer.addFilter("itemData", (_, at) => slideOf(pictures[at]));
    // While a picture loads, show its smallest file, and behind that its mean colour.
    viewer.addFilter("placeholderSrc", (_, content) => pictures[content.index].renditions[0][0]);
    viewer.on("afterSetContent", ({ slide }) => {
      Object.assign(slide.getPlaceholderElement()?.style ?? {}, {
        backgroundColor: pictures[slide.index].colour ?? "",
        aspectRatio: `${slide.width} / ${slide.height}`,
      });
    });
    viewer.on("contentLoadImage", ({ content: { element: image, index: at } }) => {
      if (pictures[at].mayBeTransparent)
        image?.addEventListener("load", () => image.classList.add("checked"));
    });

    const legend = element("div", { className: "legend pswp__hide-on-close", ariaLive: "polite" });
    viewer.on("change", () => {
      const picture = pictures[viewer.currIndex];
      legend.replaceChildren(...legendParts(picture));
      history.replaceState(history.state, "", hashOf(picture));
    });
    // If the user closed the viewer, update the history. If navigation such as Back closed it,
    // `current` has already been cleared, and there is nothing to do.
    viewer.on("close", () => {
      if (this.current !== viewer) return;
      if (history.state === FROM_GRID) history.back();
      else history.replaceState(null, "", location.pathname + location.search);
      this.close();
    });
    // Wait for "destroy", since PhotoSwipe keeps the keyboard focus until then.
    viewer.on("destroy", () => this.onClose(pictures[viewer.currIndex]));
    viewer.on("uiRegister", () => addCopyButton(viewer));
    playClips(viewer, pictures);
    viewer.init();
    ignoreRepeatedClicks(viewer);
    if (opening) ignoreSecondTap(viewer, opening);
    viewer.element?.append(legend);
    viewer.element?.setAttribute("aria-label", "Picture");
    viewer.element?.setAttribute("aria-modal", "true");
    document.documentElement.classList.add("viewing");
  }

  close(): void {
    const viewer = this.current;
    if (!viewer) return;
    this.current = undefined;
    viewer.close();
    document.documentElement.classList.remove("viewing");
  }
}
