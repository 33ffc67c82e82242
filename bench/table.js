export const HEADINGS = [
  "workload",
  "tool",
  "seconds",
  "thumbs' speed",
  "peak MB",
  "output kB",
  "PSNR",
];

export const fastestPeer = ([, ...peers]) => peers.toSorted((a, b) => a.seconds - b.seconds)[0];

const figure = (value, digits) => (Number.isFinite(value) ? value.toFixed(digits) : "");
const times = (ratio) => `${ratio.toFixed(2)}x`;

/** A row for each tool. The speed over the fastest peer is in bold. */
export function tableRows({ title, results }) {
  const [ours] = results;
  const fastest = fastestPeer(results);
  return results.map((result) => {
    const { tool, seconds, megabytes, bytes, psnr } = result;
    const speed = result === ours ? "" : times(seconds / ours.seconds);
    return [
      result === ours ? title : "",
      tool,
      seconds.toFixed(2),
      result === fastest ? `**${speed}**` : speed,
      figure(megabytes, 0),
      figure(bytes / 1000, 0),
      figure(psnr, 1),
    ];
  });
}
