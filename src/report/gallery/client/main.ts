/**
 * The gallery page's script. It connects the filter, grid, viewer, keyboard and browser history.
 */
import type { GalleryData } from "../data.ts";
import { hasModifier, part } from "./dom.ts";
import { pictureSearcher, troubleSearcher } from "./filter.ts";
import { TileGrid } from "./grid.ts";
import { counted, sourceOf } from "./picture.ts";
import { troubleList } from "./troubles.ts";
import { Viewer } from "./viewer.ts";

/** The gap between the title and the filter in style.css, in CSS pixels. */
const HEADER_GAP = 8;

const data: GalleryData = JSON.parse(part("#data").textContent);
const filter = part<HTMLInputElement>("input");
const grid = new TileGrid(part("#grid"), data);
const viewer = new Viewer((picture) => grid.focus(grid.pictures.indexOf(picture)));
const findPictures = pictureSearcher(data.pictures);
const findTroubles = troubleSearcher(data.troubles);
const notice = part("#notice");
let applied: string | undefined;

function applyFilter(): void {
  const query = filter.value.trim();
  if (query === applied) return;
  applied = query;
  const [pictures, troubles] = [findPictures(query), findTroubles(query)];
  const all = counted(data.pictures.length, "picture");
  part("output").textContent = query ? `${pictures.length.toLocaleString("en")} of ${all}` : all;
  part("aside").replaceChildren(
    ...troubleList(troubles, "failed"),
    ...troubleList(troubles, "skipped"),
  );
  part("#nothing").hidden = pictures.length > 0;
  part("#nothing").textContent = query ? `No picture matches “${query}”.` : "No pictures.";
  grid.show(pictures);
}

function sayMissing(source: string): void {
  notice.textContent = `“${source}” is not in this gallery.`;
  scrollTo(0, 0);
  // Remove the missing picture's name from the URL. Otherwise, when the user opens another picture
  // and closes it, the browser would go back to this broken URL.
  history.replaceState(null, "", location.pathname + location.search);
}

/** Opens the picture that the URL's fragment names, or shows the grid if it names none. */
function followAddress(): void {
  const source = sourceOf(location.hash);
  const picture = data.pictures.find((one) => one.source === source);
  viewer.close();
  notice.textContent = "";
  if (!picture) {
    if (source) sayMissing(source);
    return;
  }
  if (!grid.pictures.includes(picture)) {
    filter.value = "";
    applyFilter();
  }
  viewer.open(grid.pictures, grid.pictures.indexOf(picture));
}

/**
 * Returns the index of the picture that should get the focus after a key press, or undefined if the
 * key does not move the focus. `index` is the picture that has the focus now, or -1 if none has.
 */
function indexAfter(key: string, index: number): number | undefined {
  if (index < 0) return key === "ArrowRight" ? grid.firstInSight() : undefined;
  // If the user has scrolled away from the focused tile, an arrow key moves the focus to the first
  // visible picture.
  if (key.startsWith("Arrow") && !grid.isInSight(index)) return grid.firstInSight();
  const moves: Record<string, () => number> = {
    ArrowLeft: () => index - 1,
    ArrowRight: () => index + 1,
    ArrowUp: () => grid.neighbour(index, -1),
    ArrowDown: () => grid.neighbour(index, 1),
    Home: () => 0,
    End: () => grid.pictures.length - 1,
  };
  return moves[key]?.();
}

// Listen in the capture phase, so that a key that closes the viewer is not also handled by the
// grid.
addEventListener(
  "keydown",
  (event) => {
    const { key, target } = event;
    if (viewer.isOpen || hasModifier(event) || event.isComposing) return;
    if (target === filter) {
      if (key !== "ArrowDown" && key !== "Enter") return;
      grid.focus(grid.firstInSight());
    } else if (key === "/") filter.select();
    else {
      const next = indexAfter(key, grid.indexOf(target));
      if (next === undefined) return;
      grid.focus(next);
    }
    event.preventDefault();
  },
  { capture: true },
);

part("#grid").addEventListener("click", (event) => {
  const index = grid.indexOf(event.target);
  if (index < 0 || hasModifier(event)) return;
  event.preventDefault();
  // Ignore the second click of a double click. The first click may have closed the viewer, and the
  // second would open it again.
  if (event.detail > 1) return;
  viewer.enter(grid.pictures, index, event);
});

filter.addEventListener("input", () => {
  scrollTo(0, 0);
  applyFilter();
});

// Offset the sticky header so that a long title scrolls out of view while the filter box stays
// visible. The scroll padding keeps a focused tile from being hidden under the header.
const header = part("header");
new ResizeObserver(() => {
  const titleHeight = filter.offsetTop - HEADER_GAP;
  header.style.top = `${-titleHeight}px`;
  document.documentElement.style.scrollPaddingTop = `${header.offsetHeight - titleHeight + HEADER_GAP}px`;
}).observe(header);

addEventListener("popstate", followAddress);
// After Back, the browser restores the filter's text once the page has loaded, but fires no input
// event. So apply the filter again at that point.
addEventListener("pageshow", () => setTimeout(applyFilter));
applyFilter();
followAddress();
