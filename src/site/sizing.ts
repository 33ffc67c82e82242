/** Which sizes a tag is given, so that its picture keeps the shape that it had on the page. */
import type { Dimensions } from "../plan/geometry.ts";
import { defaultSizes, shownSize } from "../report/picture.ts";
import type { ImageTag } from "./scan.ts";
import type { Axis } from "./styles.ts";

export interface Sizing {
  /** The attributes to add. */
  added: Partial<Dimensions>;
  /** Those of them that are only to give the ratio, and need `auto` in the tag's style. */
  auto: Axis[];
  sizes: string;
}

const AXES: Axis[] = ["width", "height"];

const pixels = (value: string | undefined): number | undefined =>
  Number(/^\s*([\d.]+)(px)?\s*$/i.exec(value ?? "")?.[1]) || undefined;

export function sizingOf(tag: ImageTag, largest: Dimensions, isLazy: boolean): Sizing {
  const { attributes, sizeRules } = tag;
  const settersOf = (axis: Axis) => sizeRules.filter((rule) => rule.axis === axis && !rule.isLimit);
  const isStyled = (axis: Axis): boolean =>
    sizeRules.some((rule) => rule.axis === axis && !rule.isNatural);

  const given = { width: pixels(attributes.width), height: pixels(attributes.height) };
  const shown = shownSize(largest, given);
  const missing = AXES.filter((axis) => attributes[axis] === undefined);
  const wouldStretch = missing.filter(
    (axis) =>
      isStyled(axis === "width" ? "height" : "width") &&
      settersOf(axis).every((rule) => rule.isConditional),
  );
  // No side follows from a percentage, and `auto` in the tag would override a media query.
  const canAdd =
    AXES.every((axis) => given[axis] || missing.includes(axis)) &&
    wouldStretch.every((axis) => settersOf(axis).every((rule) => rule.isNatural));

  const isSizedByTag = settersOf("width").length === 0 && !isStyled("height");
  const covering = Math.max(shown.width, (shown.height * largest.width) / largest.height);
  const sizes = defaultSizes(isSizedByTag ? Math.floor(covering) : largest.width);
  if (!canAdd) return { added: {}, auto: [], sizes };

  // With `auto` a browser measures the box, but no longer asks the picture for its size or shape.
  const canMeasure =
    isLazy &&
    missing.length > 0 &&
    !tag.hasUnreadStyles &&
    !isStyled("height") &&
    !settersOf("width").some((rule) => rule.isNatural);
  return {
    added: Object.fromEntries(missing.map((axis) => [axis, shown[axis]])),
    auto: wouldStretch,
    sizes: canMeasure ? `auto, ${sizes}` : sizes,
  };
}
