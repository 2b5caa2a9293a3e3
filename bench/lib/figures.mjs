import { cpus } from 'node:os';
import { tiny } from './inputs.mjs';

export const machine = `${cpus().length} cores of ${cpus()[0].model}, Node ${process.versions.node}`;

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

/** For what must hold at any size and speed. A miss makes the benchmark exit with 1. */
export function verify(claim, holds) {
  console.log(`${holds ? 'Met' : 'MISSED'}: ${claim}`);
  if (!holds) process.exitCode = 1;
}

/** The same for a target of speed or size, which a tiny run says nothing about. */
export function judge(target, met) {
  if (tiny) console.log(`Not judged at this size: ${target}`);
  else verify(target, met);
}

export function median(values) {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[Math.floor((values.length - 1) / 2)] + sorted[Math.floor(values.length / 2)]) / 2;
}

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
