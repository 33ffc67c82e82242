/** Strings among the children become text, never markup. */
export function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  properties: Partial<HTMLElementTagNameMap[Tag]>,
  ...children: (Node | string)[]
): HTMLElementTagNameMap[Tag] {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/** For the parts that page.ts always writes. */
export const part = <Type extends HTMLElement>(selector: string): Type =>
  document.querySelector(selector) as Type;

/** With these held, a click or a key belongs to the browser. */
export const hasModifier = (event: MouseEvent | KeyboardEvent): boolean =>
  event.ctrlKey || event.metaKey || event.altKey || (event.shiftKey && event.type === "click");
