// What QuickJS runs: objects and closures, strings and regular expressions, JSON, maps, sorting and arithmetic.

let state = 1;

/** @param {number} limit */
function randomBelow(limit) {
  state ^= state << 13;
  state ^= state >>> 17;
  state ^= state << 5;
  return (state >>> 1) % limit;
}

function word() {
  let text = "";
  for (let number = randomBelow(randomBelow(3000) + 1) + 1; number > 0; number = Math.floor(number / 24)) {
    text += "tnsrhldc"[number % 8] + "eao"[number % 3];
  }
  return text;
}

class Heap {
  /** @type {{ node: number, distance: number }[]} */
  items = [];

  /** @param {{ node: number, distance: number }} item */
  push(item) {
    let at = this.items.length;
    for (; at > 0 && this.items[(at - 1) >> 1].distance > item.distance; at = (at - 1) >> 1) {
      this.items[at] = this.items[(at - 1) >> 1];
    }
    this.items[at] = item;
  }

  pop() {
    const { items } = this;
    const first = items[0];
    const last = items[items.length - 1];
    let at = 0;
    for (let child = 1; child < items.length; at = child, child = 2 * at + 1) {
      if (child + 1 < items.length && items[child + 1].distance < items[child].distance) child++;
      if (items[child].distance >= last.distance) break;
      items[at] = items[child];
    }
    items[at] = last;
    items.length--;
    return first;
  }
}

/** @param {number} nodes */
function shortestPaths(nodes) {
  const edge = () => ({ to: randomBelow(nodes), length: 1 + randomBelow(99) });
  const edges = Array.from({ length: nodes }, () => Array.from({ length: 5 }, edge));
  const distances = new Int32Array(nodes).fill(-1);
  const heap = new Heap();
  heap.push({ node: 0, distance: 0 });
  while (heap.items.length > 0) {
    const { node, distance } = heap.pop();
    if (distances[node] >= 0) continue;
    distances[node] = distance;
    for (const { to, length } of edges[node]) heap.push({ node: to, distance: distance + length });
  }
  return distances.reduce((sum, distance) => sum + distance, 0);
}

/** @param {number} lines */
function commonestWords(lines) {
  const line = () => `${randomBelow(24)}:${randomBelow(60)} GET /${word()}/${word()}?${word()}=${randomBelow(999)}`;
  /** @type {Map<string, number>} */
  const counts = new Map();
  for (const [, folder, page] of Array.from({ length: lines }, line).join("\n").matchAll(/GET \/(\w+)\/(\w+)\?/g)) {
    for (const name of [folder, page.replace(/[aeo]/g, (vowel) => vowel.toUpperCase())]) {
      counts.set(name, (counts.get(name) ?? 0) + 1);
    }
  }
  const ranked = [...counts].sort(([a, first], [b, second]) => second - first || (a < b ? -1 : 1));
  return `${ranked.length} ${ranked.slice(0, 3).join(" ")}`;
}

/** @param {number} count */
function records(count) {
  const record = () => ({ name: word(), age: randomBelow(90), tags: [word(), word()], isActive: randomBelow(3) > 0 });
  /** @type {ReturnType<typeof record>[]} */
  const parsed = JSON.parse(JSON.stringify(Array.from({ length: count }, record)));
  const chosen = parsed.filter(({ isActive }) => isActive).map((old) => ({ ...old, decade: Math.floor(old.age / 10) }));
  return JSON.stringify(chosen).length;
}

/** @param {number} size */
function diffusion(size) {
  let grid = Float64Array.from({ length: size * size }, () => randomBelow(1000));
  let next = grid.slice();
  for (let step = 0; step < 30; step++) {
    for (let at = size; at < size * (size - 1); at++) {
      next[at] = (grid[at - 1] + grid[at + 1] + grid[at - size] + grid[at + size]) * 0.25;
    }
    [grid, next] = [next, grid];
  }
  return Math.round(grid.reduce((sum, value) => sum + value, 0));
}

/** @param {number} seed */
export default function work(seed) {
  state = seed;
  return [shortestPaths(6000), commonestWords(6000), records(6000), diffusion(120)].join("\n");
}
