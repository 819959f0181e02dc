// The comparator: greedy, ε-greedy and UCB1 as one would write them by hand, on typed arrays.
// It keeps only each rule's mean regret at the end, and takes the first of tied arms.
const STRIDE = 0x6d2b79f5;

/** Mulberry32, cut to 30 bits so that the engine keeps the result unboxed. */
function random(state) {
  let word = Math.imul(state ^ (state >>> 15), state | 1);
  word ^= word + Math.imul(word ^ (word >>> 7), word | 61);
  return (word ^ (word >>> 14)) >>> 2;
}

/** The runs advance together, so that they share each round's logarithm. */
function play(means, rounds, runs, epsilon, c) {
  const arms = means.length;
  const best = Math.max(...means);
  const limits = Int32Array.from(means, (mean) => mean * 2 ** 30);
  const exploreBelow = (epsilon * 2 ** 30) | 0;
  const pulls = new Float64Array(runs * arms);
  const sums = new Float64Array(runs * arms);
  const estimates = new Float64Array(runs * arms);
  const widths = new Float64Array(runs * arms);
  let state = 1;
  for (let t = 1; t <= rounds; t++) {
    const weight = c * Math.sqrt(Math.log(t));
    for (let first = 0; first < pulls.length; first += arms) {
      let choice = 0;
      state = (state + Math.imul(3, STRIDE)) | 0;
      if (t <= arms) choice = t - 1;
      else if (exploreBelow > 0 && random((state + STRIDE) | 0) < exploreBelow) {
        choice = random((state - STRIDE) | 0) % arms;
      } else {
        let top = -1;
        for (let arm = 0; arm < arms; arm++) {
          const score = estimates[first + arm] + weight * widths[first + arm];
          if (score > top) {
            top = score;
            choice = arm;
          }
        }
      }
      const cell = first + choice;
      sums[cell] += (random(state) - limits[choice]) >>> 31;
      pulls[cell] += 1;
      estimates[cell] = sums[cell] / pulls[cell];
      if (c > 0) widths[cell] = 1 / Math.sqrt(pulls[cell]);
    }
  }
  return pulls.reduce((sum, count, cell) => sum + count * (best - means[cell % arms]), 0) / runs;
}

self.onmessage = ({ data: { means, rounds, runs } }) => {
  const start = performance.now();
  const rule = (epsilon, c) => play(Float64Array.from(means), rounds, runs, epsilon, c);
  const regrets = [rule(0, 0), rule(0.1, 0), rule(0, Math.SQRT2)];
  self.postMessage({ regrets, seconds: (performance.now() - start) / 1000 });
};
