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

export const median = (values) => quantile(values, 0.5);

/** The median, with the least and the most in brackets. */
export function spread(values, digits = 0, unit = '') {
  const [least, middle, most] = [Math.min(...values), median(values), Math.max(...values)].map((value) =>
    value.toLocaleString('en', { minimumFractionDigits: digits, maximumFractionDigits: digits }),
  );
  return `${middle}${unit} (${least}-${most})`;
}

export const column = (rows, field) => rows.map((row) => row[field]);

export async function repeat(times, work) {
  const results = [];
  while (results.length < times) results.push(await work(results.length));
  return results;
}

/** Runs `work` for 0 to `count` - 1, `atOnce` at a time. */
export async function inParallel(count, atOnce, work) {
  let next = 0;
  const worker = async () => {
    while (next < count) await work(next++);
  };
  await Promise.all(Array.from({ length: atOnce }, worker));
}
