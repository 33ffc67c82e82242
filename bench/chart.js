import escapeHtml from "escape-html";
import { fastestPeer } from "./table.js";

const [LEFT, UNIT, ROW] = [330, 60, 24];

/** An SVG of thumbs' speed over the fastest other tool, for each workload. */
export function chart(workloads) {
  const rows = workloads
    .filter(({ results }) => results.length > 1)
    .map(({ title, results }, index) => {
      const [ours, best] = [results[0], fastestPeer(results)];
      const speed = best.seconds / ours.seconds;
      const y = 44 + index * ROW;
      return `<text x="${LEFT - 10}" y="${y + 13}" text-anchor="end">${escapeHtml(title)}</text>
<rect x="${LEFT}" y="${y}" width="${(speed * UNIT).toFixed(1)}" height="17" fill="${speed >= 1 ? "#1f6feb" : "#c2410c"}"/>
<text x="${(LEFT + Math.max(speed, 1) * UNIT + 6).toFixed(1)}" y="${y + 13}">${speed.toFixed(2)}x ${escapeHtml(best.tool)}</text>`;
    });
  const height = 56 + rows.length * ROW;
  return `<svg xmlns="http://www.w3.org/2000/svg" width="960" height="${height}" font-family="sans-serif" font-size="12">
<rect width="100%" height="100%" fill="#fff"/>
<text x="${LEFT}" y="24" font-weight="bold">Speed of thumbs over the fastest other tool; the line is a tie</text>
${rows.join("\n")}
<path d="M${LEFT + UNIT} 38V${height - 12}" stroke="#000"/>
</svg>
`;
}
