import { type ScriptLiteral, outlineOf } from '../../syntax/script-outline';

/* Reads the triggers and job properties that a Pipeline script declares, without running the script. */

/** A trigger or a job property as a script declares it. */
export interface ScriptTrigger {
  /** The trigger's symbol, as in `cron`, or its `$class`. */
  name: string;
  /** The arguments by name. An unnamed one is under '', a list has an item on each line, and a computed one is null. */
  values: Map<string, string | null>;
  /** The arguments that are string literals, with their offsets. */
  literals?: Map<string, ScriptLiteral | undefined>;
}

/** The text from just inside an opening bracket to the bracket that closes it. */
function inside(outline: string, from: number): string {
  let depth = 1;
  for (const { 0: bracket, index } of outline.slice(from).matchAll(/[()[\]{}]/g)) {
    depth += '([{'.includes(bracket) ? 1 : -1;
    if (depth === 0) return outline.slice(from, from + index);
  }
  return outline.slice(from);
}

/** Splits at the separators that are outside all brackets. */
function split(outline: string, separator: RegExp): string[] {
  const parts = [''];
  let depth = 0;
  for (const character of outline) {
    depth += Number('([{'.includes(character)) - Number(')]}'.includes(character));
    if (depth === 0 && separator.test(character)) parts.push('');
    else parts[parts.length - 1] += character;
  }
  return parts.map((part) => part.trim()).filter(Boolean);
}

/** The entries of a Declarative section, if the script has it. */
function section(outline: string, opening: RegExp): string[] | null {
  const block = /\bpipeline\s*\{/.test(outline) ? opening.exec(outline) : null;
  return block && split(inside(outline, block.index + block[0].length).replace(/,\s+/g, ', '), /[\n;]/);
}

function listedProperties(outline: string): string[] {
  // With several `properties` calls, or one under a condition, only a run can tell which one counts.
  const [call, other] = outline.matchAll(/\bproperties\s*\(\s*\[/g);
  if (!call || other || /\b(if|else|switch)\b/.test(outline.slice(0, call.index))) return [];
  return split(inside(outline, call.index + call[0].length), /,/);
}

function listedTriggers(outline: string): string[] {
  const list = listedProperties(outline)
    .map((property) => /^pipelineTriggers\s*\(\s*(?:triggers\s*:\s*)?\[([^]*)\]\s*\)$/.exec(property)?.[1])
    .find((found) => found !== undefined);
  return split(list ?? '', /,/);
}

/** The triggers that an inline script, scripted or Declarative, declares unconditionally. */
export const triggersInScript = (script: string): ScriptTrigger[] =>
  declaredIn(script, (outline) => section(outline, /\btriggers\s*\{/) ?? listedTriggers(outline));

/** Likewise its job properties. */
export const propertiesInScript = (script: string): ScriptTrigger[] =>
  declaredIn(script, (outline) => section(outline, /\boptions\s*\{/) ?? listedProperties(outline));

function declaredIn(script: string, declarations: (outline: string) => string[]): ScriptTrigger[] {
  const { outline, strings } = outlineOf(script);
  const literalOf = (given: string) => (/^§\d+$/.test(given) ? strings[Number(given.slice(1))] : undefined);
  const linesOf = (list: string) => (list.match(/§\d+/g) ?? []).map((item) => literalOf(item)?.text).join('\n');
  const valueOf = (given: string) =>
    literalOf(given)?.text ??
    (/^\[(?:§\d+\b|[\s,])*\]$/.test(given) ? linesOf(given) : undefined) ??
    /^(?:(?:hudson\.model\.)?Result\.([A-Z_]+)|(true|false|\d+))$/.exec(given)?.slice(1).find(Boolean) ??
    null;
  return declarations(outline).flatMap((declaration) => {
    const [, map, symbol, bracketed, bare] =
      /^(?:\[([^]*)\]|(\w+)\b\s*(?:\(([^]*)\)|(§[^]*|\w+\s*:[^]*|\?)))$/.exec(declaration) ?? [];
    const pairs = split(map ?? bracketed ?? bare ?? '', /,/).map((argument) => {
      const [, key = '', given = ''] = /^(?:([\w$]+)\s*:\s*)?([^]*)$/.exec(argument) ?? [];
      return [key, given] as const;
    });
    const values = new Map(pairs.map(([key, given]) => [key, valueOf(given)]));
    const literals = new Map(pairs.map(([key, given]) => [key, literalOf(given)]));
    const name = symbol ?? values.get('$class');
    return name ? [{ name, values, literals }] : [];
  });
}

/** Whether an inline script starts other jobs by itself. */
export const startsJobs = (script: string): boolean =>
  /(?<![\w.])build\s*(?:\(\s*)?(?:§|\?|(?:job|wait|parameters|propagate|quietPeriod)\s*:)/.test(
    outlineOf(script).outline,
  );
