/**
 * The gallery's grid of tiles. In a long gallery, only the rows near the screen exist in the DOM.
 */
import type { GalleryData, GalleryPicture } from "../data.ts";
import { element, part } from "./dom.ts";
import {
  type Heading,
  isRow,
  layOut,
  type RowSpace,
  ratioOf,
  spaceFor,
  type TileRow,
} from "./layout.ts";
import { tile } from "./tile.ts";

/**
 * If the grid has at most this many pictures, all its rows stay in the DOM, so that printing and
 * Ctrl-F find them.
 */
const MAX_DRAWN_WHOLE = 500;

export class TileGrid {
  /** The pictures that pass the filter. */
  pictures: GalleryPicture[] = [];
  private bands: (Heading | TileRow)[] = [];
  private space: RowSpace;
  private readonly drawn = new Map<Heading | TileRow, HTMLElement>();

  constructor(
    private readonly root: HTMLElement,
    private readonly data: GalleryData,
  ) {
    this.space = spaceFor(root.clientWidth, data.pictures);
    addEventListener("scroll", () => this.draw());
    addEventListener("resize", () => this.resize());
  }

  show(pictures: GalleryPicture[]): void {
    this.pictures = pictures;
    this.bands = layOut(pictures, this.data.groups, this.space);
    const last = this.bands.at(-1);
    this.root.style.height = `${last ? last.top + last.height : 0}px`;
    this.root.style.setProperty("--gap", `${this.space.gap}px`);
    this.root.replaceChildren();
    this.drawn.clear();
    this.draw();
  }

  /** The index of the picture whose tile holds this element, or -1. */
  indexOf(target: EventTarget | null): number {
    const link = target instanceof Element ? target.closest("a") : null;
    const [band, row] = [...this.drawn].find(([, row]) => row === link?.parentElement) ?? [];
    return link && row && band && isRow(band) ? band.start + [...row.children].indexOf(link) : -1;
  }

  /** Scrolls to a picture, if it is out of sight, and gives its tile the focus. */
  focus(index: number): void {
    const row = this.rowOf(index);
    if (!row) return;
    const link = this.drawBand(row).children[index - row.start] as HTMLElement;
    link.scrollIntoView({ block: "nearest" });
    link.focus({ preventScroll: true });
    this.draw();
  }

  /** Whether any part of a picture's row is on the screen, below the header. */
  isInSight(index: number): boolean {
    const { top = 0, height = 0 } = this.rowOf(index) ?? {};
    return top + height > this.headerEdge() && top < this.scrolled() + innerHeight;
  }

  /** The index of the first picture that the header does not cover. */
  firstInSight(): number {
    const top = this.headerEdge();
    const rows = this.bands.filter(isRow);
    return (rows.find((row) => row.top >= top) ?? rows.at(-1))?.start ?? 0;
  }

  /**
   * Returns the index of the nearest picture in the row above (-1) or below (1), even if that row
   * is under another heading.
   */
  neighbour(index: number, direction: 1 | -1): number {
    const row = this.rowOf(index);
    const next = row && this.rowOf(direction > 0 ? row.end : row.start - 1);
    if (!row || !next) return index;
    const centre = this.centres(row)[index - row.start];
    const distances = this.centres(next).map((other) => Math.abs(other - centre));
    return next.start + distances.indexOf(Math.min(...distances));
  }

  private centres({ start, end, pictureHeight }: TileRow): number[] {
    let left = 0;
    return this.pictures.slice(start, end).map((picture) => {
      const width = ratioOf(picture) * pictureHeight;
      left += width + this.space.gap;
      return left - width / 2;
    });
  }

  private rowOf(index: number): TileRow | undefined {
    return this.bands.filter(isRow).find(({ start, end }) => start <= index && index < end);
  }

  /** How many pixels of the grid lie above the top of the screen. */
  private scrolled(): number {
    return -this.root.getBoundingClientRect().top;
  }

  /** How far the lower edge of the sticky header is below the top of the grid. */
  private headerEdge(): number {
    return this.scrolled() + part("header").getBoundingClientRect().bottom;
  }

  /**
   * Lays out the rows again for a new width, and keeps the same picture at the top of the screen.
   */
  private resize(): void {
    if (this.root.clientWidth !== this.space.width) {
      const [anchor, focused] = [this.firstInSight(), this.indexOf(document.activeElement)];
      const offset = (): number => (this.rowOf(anchor)?.top ?? 0) - this.scrolled();
      const [before, wasScrolled] = [offset(), scrollY > 0];
      this.space = spaceFor(this.root.clientWidth, this.data.pictures);
      this.show(this.pictures);
      this.focus(focused);
      scrollBy(0, wasScrolled ? offset() - before : -scrollY);
    }
    this.draw();
  }

  private draw(): void {
    const reach = this.pictures.length > MAX_DRAWN_WHOLE ? innerHeight : Number.POSITIVE_INFINITY;
    const [from, to] = [this.scrolled() - reach, this.scrolled() + innerHeight + reach];
    const isNear = ({ top, height }: Heading | TileRow): boolean => top + height > from && top < to;
    for (const [band, node] of this.drawn) {
      if (isNear(band) || node.contains(document.activeElement)) continue;
      node.remove();
      this.drawn.delete(band);
    }
    for (const band of this.bands) if (isNear(band)) this.drawBand(band);
  }

  private drawBand(band: Heading | TileRow): HTMLElement {
    const known = this.drawn.get(band);
    if (known) return known;
    const node = isRow(band) ? this.rowElement(band) : headingElement(band);
    node.style.top = `${band.top}px`;
    node.style.height = `${band.height}px`;
    // Insert it in visual order, since Tab and screen readers follow the order of the elements.
    const [next] = [...this.drawn]
      .filter(([{ top }]) => top > band.top)
      .sort(([a], [b]) => a.top - b.top);
    this.root.insertBefore(node, next?.[1] ?? null);
    this.drawn.set(band, node);
    return node;
  }

  private rowElement({ start, end, pictureHeight }: TileRow): HTMLElement {
    const tiles = this.pictures
      .slice(start, end)
      .map((picture) => tile(picture, pictureHeight, this.data.groups));
    return element("div", { className: "row" }, ...tiles);
  }
}

const headingElement = ({ title, count }: Heading): HTMLElement =>
  element(
    "h2",
    { title },
    element("span", {}, element("bdi", {}, title)),
    element("small", {}, count.toLocaleString("en")),
  );
