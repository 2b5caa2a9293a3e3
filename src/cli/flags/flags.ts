import { Failure } from '../../platform/commands/failure';

/* How commands declare their flags, and the parsers for the flags' values. */

interface Flag {
  about: string;
  /** `earlier` is the result for the same flag further left on the line. */
  parse?: (text: string, flag: string, earlier: never) => unknown;
  initial?: string | number;
  required?: boolean;
}

/** Flags by their syntax, as `-f, --file <path>`. A flag whose value needs no parsing takes only its description. */
export type Flags = Record<string, string | Flag>;
export type Pairs = Record<string, string>;

export const flagOf = (flag: string | Flag): Flag => (typeof flag === 'string' ? { about: flag } : flag);

/** What a `resettable` flag holds after the word "default". */
export const RESET = Symbol('default');

/** Lets each flag take the word "default", for which `SettingsSaver` leaves the setting out of the request. */
export function resettable(flags: Flags): Flags {
  const wrap = (flag: Flag): Flag => ({
    ...flag,
    parse: (text, ...rest) => (lowerCase(text) === 'default' ? RESET : (flag.parse?.(text, ...rest) ?? text)),
  });
  return Object.fromEntries(Object.entries(flags).map(([syntax, flag]) => [syntax, wrap(flagOf(flag))]));
}

function numberFrom(least: number, text: string, flag: string): number {
  if (!/^\d{1,15}$/.test(text.trim()) || Number(text) < least)
    throw new Failure(`${flag} must be a whole number${least ? ` from ${least} up` : ''}, not "${text}".`);
  return Number(text);
}

export const wholeNumber = (text: string, flag: string): number => numberFrom(0, text, flag);
export const count = (text: string, flag: string): number => numberFrom(1, text, flag);
export const lowerCase = (text: string): string => text.trim().toLowerCase();

const TRUTHS = new Map(Object.entries({ true: true, yes: true, on: true, false: false, no: false, off: false }));
export const parseBoolean = (text: string): boolean | undefined => TRUTHS.get(lowerCase(text));

export function yesOrNo(text: string, flag: string): boolean {
  const truth = parseBoolean(text);
  if (truth === undefined) throw new Failure(`${flag} must be yes or no, not "${text}".`);
  return truth;
}

export const SHARE_RULE = 'must be a share from 0 to 1, as 0.25 or 25%';

export function parseShare(text: string): number | undefined {
  const [, amount, percent] = /^\+?(\d*\.?\d+)\s*(%?)$/.exec(text.trim()) ?? [];
  const value = Number(percent ? `${amount}e-2` : amount);
  return value <= 1 ? value : undefined;
}

export function share(text: string, flag: string): number {
  const value = parseShare(text);
  if (value === undefined) throw new Failure(`${flag} ${SHARE_RULE}, not "${text}".`);
  return value;
}

const UNIT_SECONDS: Record<string, number> = { '': 1, s: 1, m: 60, h: 3600, d: 86_400 };

function secondsIn(text: string): number | null {
  const [, amount, unit = ''] = /^(\d{1,9}(?:\.\d+)?)\s*([smhd]?)$/.exec(lowerCase(text)) ?? [];
  return amount ? Number(amount) * (UNIT_SECONDS[unit] ?? 1) : null;
}

export function seconds(text: string, flag: string): number {
  const amount = secondsIn(text);
  if (amount === null) throw new Failure(`${flag} must be a duration such as 30s, 10m, 2h or 7d, not "${text}".`);
  return amount;
}

/** A day or a time, local unless it names a zone. */
export function instant(text: string, flag: string): string {
  const [, day, clock = '00:00'] = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d\S*))?$/i.exec(text.trim()) ?? [];
  const time = new Date(`${day}T${clock}`);
  // Date reads 30 February as a day in March.
  if (!day || Number.isNaN(time.getTime()) || !new Date(day).toISOString().startsWith(day))
    throw new Failure(`${flag} must be a time such as 2030-01-31 or 2030-01-31T09:00, not "${text}".`);
  return time.toISOString();
}

/** A day, a time, or a duration that is counted back from now. */
export function pastInstant(text: string, flag: string): string {
  const ago = /[smhd]\s*$/i.test(text) ? secondsIn(text) : null;
  return ago === null ? instant(text, flag) : new Date(Math.max(0, Date.now() - ago * 1000)).toISOString();
}

export const repeated = (text: string, _: string, earlier: string[] = []): string[] => [...earlier, text];

/** A list whose items are given by repeating the flag, or separated by commas. An empty text gives an empty list. */
export const words = (text: string, _: string, earlier: string[] = []): string[] => [
  ...earlier,
  ...text.split(/[,，]/).flatMap((word) => word.trim() || []),
];

/** The value may be a password, so no message repeats it. */
export function splitPair(text: string, flag: string): [string, string] {
  const at = text.indexOf('=');
  if (at < 1) throw new Failure(`${flag} must be written NAME=VALUE.`);
  return [text.slice(0, at).trim(), text.slice(at + 1)];
}

export function pairs(text: string, flag: string, earlier: Pairs = {}): Pairs {
  const [name, value] = splitPair(text, flag);
  if (Object.hasOwn(earlier, name)) throw new Failure(`${flag} gives ${name} twice.`);
  return { ...earlier, [name]: value };
}

/** A secret on a command line would show in `ps` and the shell's history, so a flag names its variable. */
export function fromEnvironment(name: string, flag: string): string {
  const value = process.env[name];
  // A secret given by mistake in place of the name must not be printed.
  const which = /^[A-Z][A-Z\d_]*$/.test(name) ? name : 'the one given';
  if (!value) throw new Failure(`${flag} takes the name of an environment variable, and ${which} is not set.`);
  return value;
}

export interface PagingOptions {
  limit: number;
  all?: boolean;
}
export const PAGING_FLAGS: Flags = {
  '-n, --limit <count>': { about: 'show this many', parse: count, initial: 20 },
  '--all': 'show all, however many',
};
export const limitOf = ({ limit, all }: PagingOptions): number => (all ? Infinity : limit);

export interface ParameterOptions {
  parameter?: Pairs;
  parameterEnv?: Pairs;
}
export const PARAMETER_FLAGS: Flags = {
  '-p, --parameter <name=value>': { about: 'a parameter; repeat it for more', parse: pairs },
  '--parameter-env <name>': {
    about: 'a parameter, such as a password, from the environment variable of that name',
    parse: (name, flag, earlier?: Pairs) => pairs(`${name}=${fromEnvironment(name, flag)}`, flag, earlier),
  },
};
export const parametersOf = (flags: ParameterOptions): Pairs => ({ ...flags.parameter, ...flags.parameterEnv });
