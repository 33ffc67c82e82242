/** Plays the original video file in the viewer, in place of its still thumbnail (the poster). */
import type PhotoSwipe from "photoswipe";
import type { GalleryPicture } from "../data.ts";
import { element } from "./dom.ts";

/**
 * The height of the video's controls, in pixels. A drag that starts within this distance of the
 * video's lower edge is left to the controls, and does not move the slide.
 */
const CONTROLS_HEIGHT = 72;

/**
 * Makes the viewer play the original video whenever it shows a clip. The poster stays if the
 * browser cannot play the clip, or can play only its sound.
 */
export function playClips(viewer: PhotoSwipe, pictures: GalleryPicture[]): void {
  let video: HTMLVideoElement | undefined;

  function stop(): void {
    // Clear the video's source first. A video that is only removed from the page would go on
    // downloading.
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
      // A browser may refuse to play sound before the user's first click. Ignore that error, since
      // the user can still press play.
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
