// The rows of the table. A row is [work, ours, compared with, ratio, target, holds].
export const seconds = (value) => `${value.toFixed(value < 10 ? 2 : 1)} s`;
export const mebibytes = (value) => `${value.toFixed(value < 10 ? 1 : 0)} MiB`;

export function timesLess(work, show, ours, peer, least) {
  const ratio = peer / ours;
  return [
    work,
    show(ours),
    `Renovate ${show(peer)}`,
    `${ratio.toFixed(1)} times less`,
    `${least} or more`,
    ratio >= least,
  ];
}

export function within(work, show, ours, [what, other], most) {
  const ratio = ours / other;
  return [work, show(ours), `${what} ${show(other)}`, `${ratio.toFixed(2)} times`, `${most} or less`, ratio <= most];
}

export function growth(work, small, [tenth, whole], { clock }) {
  return [
    within(`${work}: time`, seconds, whole[clock], [`${small}:`, tenth[clock]], 11),
    within(`${work}: memory`, mebibytes, whole.memory, [`${small}:`, tenth.memory], 11),
  ];
}
