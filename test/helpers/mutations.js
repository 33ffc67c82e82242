/** `count` copies of each file, with seeded bytes changed; most of them near the start. */
export function mutations(files, count, seed = 1) {
  const random = () => {
    seed = (Math.imul(seed, 1103515245) + 12345) >>> 0;
    return seed / 2 ** 32;
  };
  const mutated = (bytes) => {
    const copy = Buffer.from(bytes);
    for (let left = 1 + 12 * random(); left > 0; left--)
      copy[Math.floor(random() ** 2 * copy.length)] = 256 * random();
    return copy;
  };
  return Object.fromEntries(
    Object.entries(files).flatMap(([name, bytes]) =>
      Array.from({ length: count }, (_, number) => [`${number}-${name}`, mutated(bytes)]),
    ),
  );
}
