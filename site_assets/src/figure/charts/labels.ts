/** The positions nearest to `targets` that are at least `gap` apart, and from `start` to `end` if they fit. */
export function resolveOverlaps(targets: number[], gap: number, start: number, end: number): number[] {
  const order = targets
    .map((position, index) => ({ position, index }))
    .sort((a, b) => a.position - b.position);
  // Labels that would touch form a block, centred on the mean of its members' targets.
  const blocks: { top: number; sum: number; size: number }[] = [];
  for (const { position } of order) {
    let block = { top: 0, sum: position, size: 1 };
    for (;;) {
      const length = (block.size - 1) * gap;
      block.top = Math.max(start, Math.min(end - length, block.sum / block.size - length / 2));
      const previous = blocks.at(-1);
      if (!previous || previous.top + previous.size * gap <= block.top) break;
      blocks.pop();
      block = { top: 0, sum: previous.sum + block.sum, size: previous.size + block.size };
    }
    blocks.push(block);
  }
  const positions = blocks.flatMap(({ top, size }) =>
    Array.from({ length: size }, (_, offset) => top + offset * gap),
  );
  const result = [...targets];
  order.forEach(({ index }, rank) => {
    result[index] = positions[rank] ?? start;
  });
  return result;
}

/** Characters kept from the start of a label whose middle is elided. */
const HEAD_LENGTH = 8;

const truncate = (characters: string[], maxLength: number): string =>
  characters.length > maxLength ? `${characters.slice(0, maxLength - 1).join("")}…` : characters.join("");

/** Elides the middle of `label`, up to the word in which it differs from the most similar of `others`. */
function elideMiddle(label: string, others: string[], maxLength: number): string {
  const characters = [...label];
  const getPrefixLength = (other: string[]) => {
    const index = characters.findIndex((character, position) => character !== other[position]);
    return index < 0 ? characters.length : index;
  };
  const differsAt = Math.max(...others.map((other) => getPrefixLength([...other])));
  const tailLength = maxLength - HEAD_LENGTH - 1;
  const wordStart = characters.lastIndexOf(" ", differsAt - 1) + 1;
  const earliestStart = differsAt - tailLength + 2;
  const start = Math.min(Math.max(wordStart, earliestStart), characters.length - tailLength);
  return `${characters.slice(0, HEAD_LENGTH).join("")}…${truncate(characters.slice(start), tailLength)}`;
}

/** Shortens labels to `maxLength` characters. Different labels stay different, at full length if necessary. */
export function shortenLabels(labels: string[], maxLength: number): string[] {
  const findCollisions = (shortened: string[], index: number) =>
    labels.filter((label, other) => label !== labels[index] && shortened[other] === shortened[index]);
  const truncated = labels.map((label) => truncate([...label], maxLength));
  const elided = labels.map((label, index) => {
    const collisions = findCollisions(truncated, index);
    return collisions.length ? elideMiddle(label, collisions, maxLength) : (truncated[index] ?? label);
  });
  return labels.map((label, index) =>
    findCollisions(elided, index).length ? label : (elided[index] ?? label),
  );
}
