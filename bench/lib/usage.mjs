// What processes take of the machine, from Linux's /proc.
import { readFileSync } from 'node:fs';
import { median, sum } from './figures.mjs';

const MS_PER_TICK = 10;

function cpuMsOf(pid) {
  const fields = readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ').at(-1).split(' ');
  return (Number(fields[11]) + Number(fields[12])) * MS_PER_TICK;
}

const stolenMs = () => Number(readFileSync('/proc/stat', 'utf8').split(/\s+/)[8]) * MS_PER_TICK;

/** `VmRSS` is what is resident now, and `VmHWM` the most that ever was. */
export const megabytesOf = (pid, field = 'VmRSS') =>
  Number(new RegExp(`${field}:\\s+(\\d+)`).exec(readFileSync(`/proc/${pid}/status`, 'utf8'))[1]) / 1024;

/** Returns a way to read how many cores each of the named processes has used since, and the host has withheld. */
export function watchCpu(pids) {
  const read = () => ({
    ...Object.fromEntries(Object.entries(pids).map(([name, pid]) => [name, sum([pid].flat().map(cpuMsOf))])),
    stolen: stolenMs(),
  });
  const [before, began] = [read(), performance.now()];
  return () => {
    const tookMs = performance.now() - began;
    return Object.fromEntries(Object.entries(read()).map(([name, ms]) => [name, (ms - before[name]) / tookMs]));
  };
}

/** The medians of several readings, in words. */
export const coresIn = (readings) =>
  Object.keys(readings[0])
    .map((name) => `${name} ${(100 * median(readings.map((it) => it[name]))).toFixed(0)}%`)
    .join(', ');
