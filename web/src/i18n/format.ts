import { type Language, localeOf, useLanguage } from './language';

const TIME_UNITS = [
  ['day', 86_400],
  ['hour', 3600],
  ['minute', 60],
  ['second', 1],
] as const;
const SIZE_UNITS = ['byte', 'kilobyte', 'megabyte', 'gigabyte', 'terabyte'] as const;

type Instant = string | number;
/** Undefined while it loads, and null where there is nothing to measure. */
type Figure = number | null | undefined;

const shown = (figure: Figure, format: (value: number) => string) =>
  typeof figure === 'number' ? format(figure) : '–';

function formatsFor(language: Language) {
  const locale = localeOf(language);
  const numbers = new Intl.NumberFormat(locale, { maximumFractionDigits: 1 });
  const percents = new Intl.NumberFormat(locale, { style: 'percent', maximumFractionDigits: 1 });
  const relative = new Intl.RelativeTimeFormat(locale, { numeric: 'always', style: 'short' });
  const justNow = new Intl.RelativeTimeFormat(locale, { numeric: 'auto' }).format(0, 'second');
  const dates = (options: Intl.DateTimeFormatOptions) => {
    const format = new Intl.DateTimeFormat(locale, options);
    return (instant: Instant) => format.format(new Date(instant));
  };
  const inUnit = (unit: string, unitDisplay: 'narrow' | 'short') =>
    new Intl.NumberFormat(locale, { style: 'unit', unit, unitDisplay, maximumFractionDigits: 1 });
  const times = TIME_UNITS.map(([unit, seconds]) => ({ seconds, format: inUnit(unit, 'narrow') }));
  const sizes = SIZE_UNITS.map((unit) => inUnit(unit, unit === 'byte' ? 'narrow' : 'short'));

  /** A duration in its two largest units. */
  function duration(ms: number): string {
    const total = ms < 10_000 ? Math.max(0, Math.round(ms / 100) / 10) : Math.round(ms / 1000);
    const at = times.findIndex(({ seconds }) => total >= seconds || seconds === 1);
    const [large, small] = times.slice(at);
    if (!large || !small) return large?.format.format(total) ?? '';
    const rest = Math.floor((total % large.seconds) / small.seconds);
    const parts = [large.format.format(Math.floor(total / large.seconds)), rest > 0 && small.format.format(rest)];
    return parts.filter(Boolean).join(language === 'zh' ? '' : ' ');
  }

  return {
    duration,
    seconds: (seconds: Figure) => shown(seconds, (value) => duration(value * 1000)),
    number: (count: Figure) => shown(count, (value) => numbers.format(value)),
    percent: (share: Figure) => shown(share, (value) => percents.format(value)),
    dateTime: dates({ dateStyle: 'medium', timeStyle: 'medium' }),
    time: dates({ timeStyle: 'medium' }),
    hour: dates({ month: 'short', day: 'numeric', hour: 'numeric' }),
    day: dates({ month: 'short', day: 'numeric' }),
    month: dates({ year: 'numeric', month: 'short' }),

    fromNow(instant: Instant, now: number): string {
      const distance = (new Date(instant).getTime() - now) / 1000;
      if (Math.abs(distance) < 2) return justNow;
      const [unit, seconds] = TIME_UNITS.find(([, size]) => Math.abs(distance) >= size) ?? ['second', 1];
      return relative.format(Math.trunc(distance / seconds), unit);
    },

    bytes(size: number): string {
      const power = Math.min(Math.floor(Math.log2(Math.max(size, 1)) / 10), sizes.length - 1);
      return sizes[power]?.format(size / 1024 ** power) ?? '';
    },
  };
}

const FORMATS = { en: formatsFor('en'), zh: formatsFor('zh') };

export type Formats = ReturnType<typeof formatsFor>;
export const useFormats = (): Formats => FORMATS[useLanguage()];
