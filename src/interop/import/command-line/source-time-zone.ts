import { IANAZone } from 'luxon';
import { Failure } from '../../../platform/commands/failure';
import type { JobSource } from './job-source';

/**
 * The IANA name of a Java time zone. Java calls a zone that it knows only by its offset `GMT+08:00`, which is
 * `Etc/GMT-8`.
 */
export function zoneNamed(javaId: string): string | undefined {
  const [, sign, hours] = /^GMT([+-])(\d\d):00$/.exec(javaId) ?? [];
  const name = sign ? `Etc/GMT${sign === '+' ? '-' : '+'}${Number(hours)}` : javaId;
  return IANAZone.isValidZone(name) ? name : undefined;
}

/**
 * The zone in which the source reads its timers: that of `--time-zone`, or else the one that the source reports, if it
 * does.
 */
export async function sourceTimeZone(
  source: JobSource,
  { timeZone }: { timeZone?: string },
): Promise<string | undefined> {
  if (timeZone === undefined) return zoneNamed((await source.timeZone()) ?? '');
  const zone = zoneNamed(timeZone.trim());
  if (!zone) throw new Failure(`--time-zone must be a time zone, such as Asia/Shanghai, not "${timeZone}".`);
  return zone;
}
