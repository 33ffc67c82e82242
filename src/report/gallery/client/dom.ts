/** Creates an element. Strings among its children become text, never markup. */
export function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  properties: Partial<HTMLElementTagNameMap[Tag]>,
  ...children: (Node | string)[]
): HTMLElementTagNameMap[Tag] {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/** Finds an element that the page's HTML is known to have. */
export const part = <Type extends HTMLElement>(selector: string): Type =>
  document.querySelector(selector) as Type;

/** Whether a modifier key is held. Such a click or key press is left to the browser. */
export const hasModifier = (event: MouseEvent | KeyboardEvent): boolean =>
  event.ctrlKey || event.metaKey || event.altKey || (event.shiftKey && event.type === "click");
