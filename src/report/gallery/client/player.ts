/** Plays a clip's original in the viewer, in the place of its poster. */
import type PhotoSwipe from "photoswipe";
import type { GalleryPicture } from "../data.ts";
import { element } from "./dom.ts";

/** A drag that starts this many pixels above the video's lower edge belongs to its controls. */
const CONTROLS_HEIGHT = 72;

/** The poster stays if the browser cannot play the clip, or can play only its sound. */
export function playClips(viewer: PhotoSwipe, pictures: GalleryPicture[]): void {
  let video: HTMLVideoElement | undefined;

  function stop(): void {
    // A video that is only removed from the page would go on downloading.
    video?.removeAttribute("src");
    video?.load();
    video?.remove();
    video = undefined;
  }

  function fit(): void {
    const padding = viewer.options.paddingFn?.(viewer.viewportSize, {}, viewer.currIndex);
    video?.style.setProperty("--top", `${padding?.top}px`);
    video?.style.setProperty("--bottom", `${padding?.bottom}px`);
  }

  viewer.on("change", () => {
    stop();
    const { isVideo, original } = pictures[viewer.currIndex];
    if (!isVideo || !original) return;
    const own = element("video", { controls: true, playsInline: true, src: original });
    own.onloadedmetadata = () => {
      if (own.videoWidth === 0) return stop();
      viewer.currSlide?.holderElement?.append(own);
      // A browser may refuse to start sound before the reader's first click. The controls remain.
      own.play().catch(() => {});
    };
    own.onerror = stop;
    video = own;
    fit();
  });
  viewer.on("pointerDown", (event) => {
    const { target, clientY } = event.originalEvent;
    if (target === video && clientY > video.getBoundingClientRect().bottom - CONTROLS_HEIGHT)
      event.preventDefault();
  });
  viewer.on("resize", fit);
  viewer.on("close", stop);
}
