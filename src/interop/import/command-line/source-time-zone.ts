import { IANAZone } from 'luxon';
import { Failure } from '../../../platform/commands/failure';
import type { JobSource } from './job-source';

/** Java names a zone that it knows only by its offset `GMT+08:00`. The time zone database counts the other way. */
export function zoneNamed(javaId: string): string | undefined {
  const [, sign, hours] = /^GMT([+-])(\d\d):00$/.exec(javaId) ?? [];
  const name = sign ? `Etc/GMT${sign === '+' ? '-' : '+'}${Number(hours)}` : javaId;
  return IANAZone.isValidZone(name) ? name : undefined;
}

/** The zone in which the source reads its timers: as the flag says, or else as the source does, if it will. */
export async function sourceTimeZone(
  source: JobSource,
  { timeZone }: { timeZone?: string },
): Promise<string | undefined> {
  if (timeZone === undefined) return zoneNamed((await source.timeZone()) ?? '');
  const zone = zoneNamed(timeZone.trim());
  if (!zone) throw new Failure(`--time-zone must be a time zone, such as Asia/Shanghai, not "${timeZone}".`);
  return zone;
}
