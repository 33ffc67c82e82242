/**
 * Adds a "Copy link" button to the PhotoSwipe viewer, and makes the viewer ignore the second half
 * of a double click or double tap.
 */
import type { default as PhotoSwipe, Point } from "photoswipe";

const COPY = "Copy link";
/** Two taps are a double tap if they are at most this far apart, in time and on the screen. */
const DOUBLE_TAP = { ms: 500, pixels: 40 };

export function addCopyButton(viewer: PhotoSwipe): void {
  viewer.ui?.registerElement({
    name: "copy",
    isButton: true,
    // PhotoSwipe's zoom button has order 10, so this one comes just before it.
    order: 9,
    onInit(button) {
      button.ariaLive = "polite";
      viewer.on("change", () => button.replaceChildren(COPY));
    },
    async onClick(_, button) {
      try {
        await navigator.clipboard.writeText(location.href);
        button.replaceChildren("Copied");
      } catch {
        // A page that is served over plain HTTP cannot use the clipboard, so show the link for the
        // user to copy by hand.
        prompt(COPY, location.href);
      }
    },
  });
}

/**
 * Makes the second click of a double click do nothing, so that it cannot close or zoom a viewer
 * that has just opened. PhotoSwipe normally closes or zooms on the pointer-up event, which has no
 * click count. So we postpone that action until the click event, which does have a count.
 */
export function ignoreRepeatedClicks(viewer: PhotoSwipe): void {
  let isOpening = true;
  let pending: (() => void) | undefined;
  viewer.on("bgClickAction", (event) => {
    event.preventDefault();
    pending = () => viewer.close();
  });
  viewer.on("imageClickAction", (event) => {
    event.preventDefault();
    pending = () => viewer.currSlide?.toggleZoom(event.point as Point);
  });
  const onClick = (event: MouseEvent): void => {
    isOpening &&= event.detail > 1;
    if (isOpening) event.stopPropagation();
    else if (event.detail === 1) pending?.();
    pending = undefined;
  };
  viewer.element?.addEventListener("click", onClick, { capture: true });
}

/**
 * Ignores the second tap of a double tap on a tile. The first tap opens the viewer, so the second
 * would land on the viewer and hide its controls.
 */
export function ignoreSecondTap(viewer: PhotoSwipe, first: MouseEvent): void {
  viewer.on("tapAction", (event) => {
    const { timeStamp, clientX, clientY } = event.originalEvent;
    const distance = Math.hypot(clientX - first.clientX, clientY - first.clientY);
    if (timeStamp - first.timeStamp < DOUBLE_TAP.ms && distance < DOUBLE_TAP.pixels)
      event.preventDefault();
  });
}
