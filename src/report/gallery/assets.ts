/**
 * The browser lays out only the blocks of tiles that are in view. Every column count divides this,
 * so that blocks join without a gap.
 */
export const BLOCK_TILES = 120;

export const STYLE = `
:root{color-scheme:light dark;--page:#fafaf9;--tile:#ecebe8;--text:#1c1b1a;--dim:#6b6965;--line:#dcdad5;--accent:#1f6feb;--bad:#b42318;--columns:2;--gap:14px}
@media (prefers-color-scheme:dark){:root{--page:#141414;--tile:#222;--text:#ececec;--dim:#9d9d9d;--line:#333;--accent:#6ea8ff;--bad:#ff8a80}}
@media (min-width:540px){:root{--columns:3}}
@media (min-width:760px){:root{--columns:4}}
@media (min-width:980px){:root{--columns:5}}
@media (min-width:1200px){:root{--columns:6}}
@media (min-width:1700px){:root{--columns:8}}
@media (min-width:2300px){:root{--columns:10}}
*{box-sizing:border-box}
[hidden]{display:none!important}
html{scroll-padding:110px 0 20px}
body{margin:0;background:var(--page);color:var(--text);font:15px/1.4 system-ui,sans-serif}
header{position:sticky;top:0;z-index:1;display:flex;flex-wrap:wrap;gap:8px 14px;align-items:baseline;padding:12px 20px;background:var(--page);border-bottom:1px solid var(--line)}
h1{margin:0;font-size:18px}
output{flex:999 1 auto}
output,small{color:var(--dim)}
input{flex:1 1 260px;padding:7px 12px;font:inherit;color:inherit;background:var(--tile);border:1px solid var(--line);border-radius:8px}
main{padding:4px 13px 40px}
h2{margin:26px 7px 4px;font-size:15px;overflow-wrap:anywhere}
h2 small{font-weight:400}
section>div{display:grid;grid-template-columns:repeat(var(--columns),minmax(0,1fr));content-visibility:auto;--guess:calc(max(1,var(--tiles)/var(--columns))*(100vw/var(--columns) + 40px));contain-intrinsic-height:auto var(--guess)}
section>div:empty,section>div:has(>template){height:var(--guess)}
a{display:block;margin:calc(var(--gap)/2);color:inherit;text-decoration:none;border-radius:8px}
a:focus-visible,input:focus-visible{outline:2px solid var(--accent);outline-offset:3px}
a i{display:block;position:relative;aspect-ratio:1;background:var(--tile);border-radius:8px}
a:hover i{background:var(--line)}
a img{position:absolute;inset:0;margin:auto;width:auto;height:auto;max-width:92%;max-height:92%;border-radius:2px}
a b,a small{display:block;padding:0 2px;overflow:hidden;text-overflow:ellipsis;white-space:nowrap}
a b{margin-top:6px;font-size:13px;font-weight:500}
a small{font-size:12px}
details{margin:16px 7px 0;padding:10px 14px;border:1px solid var(--line);border-radius:8px;overflow-wrap:anywhere}
summary{cursor:pointer;font-weight:600}
.failed summary{color:var(--bad)}
ul{margin:8px 0 0;padding-left:18px;color:var(--dim)}
li b{color:var(--text);font-weight:500}
dialog{padding:12px;color:inherit;background:var(--page);border:0;border-radius:10px;text-align:center;outline:0}
dialog::backdrop{background:#000c}
dialog img{display:block;margin:auto;max-width:100%;max-height:80vh}
dialog p{margin:10px 0 0;overflow-wrap:anywhere}
`;

export const SCRIPT = `
const $ = (selector) => document.querySelector(selector);
const [filter, count, viewer] = [$("input"), $("output"), $("dialog")];
const plain = (text) => text.normalize().toLowerCase();

// A block is filled with its tiles when it comes near the screen, or when one of them is wanted.
const waiting = new Map();
const blockOf = new Map();
const nearby = new IntersectionObserver((entries) => {
  for (const { target, isIntersecting } of entries) if (isIntersecting) fill(target);
}, { rootMargin: "100%" });
function hold(block, tiles) {
  waiting.set(block, tiles);
  for (const tile of tiles) blockOf.set(tile, block);
  nearby.observe(block);
}
function fill(block) {
  if (!waiting.has(block)) return;
  block.replaceChildren(...waiting.get(block));
  waiting.delete(block);
  nearby.unobserve(block);
}
function focus(element) {
  fill(blockOf.get(element));
  element.focus();
}

const sections = [...document.querySelectorAll("section")].map((element) => {
  const folder = element.querySelector("span").textContent;
  const tiles = [...element.querySelectorAll("div")].flatMap((block) => {
    const later = block.querySelector("template")?.content;
    const own = [...(later ?? block).children];
    if (later) hold(block, own);
    return own;
  });
  return { element, tiles, names: tiles.map((tile) => plain(folder + "/" + tile.title)) };
});
const all = sections.flatMap(({ tiles }) => tiles);
const everything = count.textContent;
let shown = all;
let viewed;

filter.addEventListener("input", () => {
  const words = plain(filter.value).split(" ").filter(Boolean);
  nearby.disconnect();
  waiting.clear();
  shown = sections.flatMap(({ element, tiles, names }) => {
    const matches = tiles.filter((_, index) => words.every((word) => names[index].includes(word)));
    element.hidden = matches.length === 0;
    element.querySelector("h2 small").textContent = matches.length;
    element.replaceChildren(element.firstChild);
    for (let at = 0; at < matches.length; at += ${BLOCK_TILES}) {
      const block = document.createElement("div");
      const own = matches.slice(at, at + ${BLOCK_TILES});
      block.style.setProperty("--tiles", own.length);
      hold(block, own);
      element.append(block);
    }
    return matches;
  });
  fill(blockOf.get(shown[0]));
  count.textContent = words.length > 0 ? shown.length.toLocaleString("en") + " of " + everything : everything;
});

function view(tile) {
  viewed = tile;
  viewer.querySelector("img").src = tile.getAttribute("href");
  viewer.querySelector("p").textContent = tile.title;
  if (!viewer.open) viewer.showModal();
}
viewer.addEventListener("close", () => focus(viewed));

document.addEventListener("click", (event) => {
  const tile = event.target.closest("a");
  if (viewer.open) return viewer.close();
  if (!tile || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  view(tile);
});

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const at = shown.indexOf(viewer.open ? viewed : event.target);
  const columns = Number(getComputedStyle(document.body).getPropertyValue("--columns"));
  const step = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -columns, ArrowDown: columns }[event.key];
  let next;
  if (event.target === filter) next = ["ArrowDown", "Enter"].includes(event.key) && shown[0];
  else if (event.key === "/") next = filter;
  else if (at >= 0 && step) next = shown[Math.max(0, Math.min(shown.length - 1, at + step))];
  else if (event.key === "ArrowRight") next = shown[0];
  if (!next) return;
  event.preventDefault();
  if (viewer.open && next !== filter) view(next);
  else focus(next);
});
`;
