/** The page's script: joins the filter, the grid, the viewer, the keys and the history. */
import type { GalleryData } from "../data.ts";
import { hasModifier, part } from "./dom.ts";
import { pictureSearcher, troubleSearcher } from "./filter.ts";
import { Grid } from "./grid.ts";
import { counted, sourceOf } from "./picture.ts";
import { troubleList } from "./troubles.ts";
import { Viewer } from "./viewer.ts";

/** The gap between the title and the filter in style.css, in CSS pixels. */
const HEADER_GAP = 8;

const data: GalleryData = JSON.parse(part("#data").textContent);
const filter = part<HTMLInputElement>("input");
const grid = new Grid(part("#grid"), data);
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
  // Otherwise closing another picture would come back to it.
  history.replaceState(null, "", location.pathname + location.search);
}

/** Shows the picture that the address names, or else the grid. */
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

/** The picture that a key leads to from the focused one, which is -1 if there is none. */
function indexAfter(key: string, index: number): number | undefined {
  if (index < 0) return key === "ArrowRight" ? grid.firstInSight() : undefined;
  // The reader has scrolled away from the focused tile, so the arrows start from what is in sight.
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

// Captured, so that the key which closes the viewer is seen while it is still open.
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
  // The first click of a double one may have closed the viewer.
  if (event.detail > 1) return;
  viewer.enter(grid.pictures, index, event);
});

filter.addEventListener("input", () => {
  scrollTo(0, 0);
  applyFilter();
});

// A long title scrolls away, and the filter stays. A tile that gets the focus must lie below it.
const header = part("header");
new ResizeObserver(() => {
  const titleHeight = filter.offsetTop - HEADER_GAP;
  header.style.top = `${-titleHeight}px`;
  document.documentElement.style.scrollPaddingTop = `${header.offsetHeight - titleHeight + HEADER_GAP}px`;
}).observe(header);

addEventListener("popstate", followAddress);
// After Back, a browser puts the filter's text back with no event, once the page has loaded.
addEventListener("pageshow", () => setTimeout(applyFilter));
applyFilter();
followAddress();
