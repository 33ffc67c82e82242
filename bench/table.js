export const HEADINGS = [
  "workload",
  "seconds",
  "over the script",
  "over the fastest other",
  "peak MB",
  "output MB",
  "PSNR",
];

export const fastestPeer = ([, ...peers]) => peers.toSorted((a, b) => a.seconds - b.seconds)[0];

const figure = (value, digits) => (Number.isFinite(value) ? value.toFixed(digits) : "");

const figuresOf = ({ megabytes, bytes, psnr }) => [
  figure(megabytes, 0),
  figure(bytes / 1e6, bytes < 1e6 ? 2 : 1),
  figure(psnr, 1),
];

/** Every tool's own figures. */
export const detailLines = ({ results }) =>
  results.map((one) => `  ${[one.tool, one.seconds.toFixed(2), ...figuresOf(one)].join(", ")}`);

/** The last three cells hold thumbs' figure, and then the fastest other tool's. */
export function tableRow({ title, results }) {
  const [ours] = results;
  const fastest = fastestPeer(results) ?? {};
  const script = results.find(({ tool }) => tool === "sharp script");
  const speedOver = (peer) => (peer?.seconds ? `${(peer.seconds / ours.seconds).toFixed(2)}x` : "");
  const theirs = figuresOf(fastest);
  return [
    title,
    ours.seconds.toFixed(2),
    speedOver(script),
    fastest === script ? "" : `${speedOver(fastest)} ${fastest.tool ?? ""}`,
    ...figuresOf(ours).map((own, at) => (own && theirs[at] ? `${own}/${theirs[at]}` : own)),
  ];
}
