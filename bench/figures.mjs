export const sum = (values) => values.reduce((total, value) => total + value, 0);
export const mean = (values) => sum(values) / values.length;
export const quantile = (values, share) => values.toSorted((a, b) => a - b)[Math.floor(values.length * share)];

export const inSeconds = (ms, digits = 1) => (Number.isFinite(ms) ? `${(ms / 1000).toFixed(digits)} s` : '-');
export const percent = (share) => (Number.isFinite(share) ? `${(100 * share).toFixed(1)}%` : '-');

/** The first column is aligned left, and the others right. */
export function printTable(rows) {
  const widthOf = (column) => Math.max(...rows.map((row) => String(row[column] ?? '').length));
  const pad = (cell, column) => (column ? String(cell).padStart(widthOf(column)) : String(cell).padEnd(widthOf(0)));
  console.log(`\n${rows.map((row) => row.map(pad).join('   ')).join('\n')}\n`);
}

/** A miss makes the benchmark exit with 1. */
export function judge(target, met) {
  console.log(`${met ? 'Met' : 'MISSED'}: ${target}`);
  if (!met) process.exitCode = 1;
}
