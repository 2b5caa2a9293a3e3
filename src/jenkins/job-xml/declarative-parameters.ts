import { outlineOf } from '../syntax/script-outline';
import { append, children, type Element, remove, textOf } from './dom/xml';
import { DEFINITION_TAGS, definitionList, definitionName, type ParameterType } from './parameter-definitions';

/* Reads the parameters that a Pipeline script declares, without running the script. */

const VALUE = String.raw`§\d+|true|false|\[\s*§\d+(?:\s*,\s*§\d+)*\s*(?:,\s*)?\]`;
const ARGUMENT = String.raw`(?:name|description|defaultValue|choices|trim)\s*:\s*(?:${VALUE})`;
const ARGUMENTS = String.raw`${ARGUMENT}(?:\s*,\s*${ARGUMENT})*`;
const FILE_SYMBOLS = 'file|fileParam|base64File|stashedFile';
const DECLARATION = new RegExp(
  String.raw`\b(string|text|booleanParam|choice|password|${FILE_SYMBOLS})\s*(\(\s*${ARGUMENTS}\s*(?:,\s*)?\)|${ARGUMENTS}[ \t]*(?:;|$))`,
  'gm',
);
const FIELD = new RegExp(String.raw`\b(\w+)\s*:\s*(${VALUE})`, 'g');

/** A file parameter may be given its name alone, as in `stashedFile 'F'`. */
const withNamedFiles = (outline: string) =>
  outline.replace(new RegExp(String.raw`\b(${FILE_SYMBOLS})\b\s*(?:(\()\s*)?(?=§)`, 'g'), '$1 $2name: ');

/** The `parameters` of the `pipeline` itself, and not those of a stage's `input`. */
function parametersBlock(outline: string): string {
  const open: { name?: string; from: number }[] = [];
  for (const { 0: found, 1: name, index } of outline.matchAll(/\b(pipeline|parameters)\s*\{|[{}]/g)) {
    if (found !== '}') open.push({ name, from: index + found.length });
    else {
      const block = open.pop();
      if (block?.name === 'parameters' && open.length === 1 && open[0]?.name === 'pipeline')
        return outline.slice(block.from, index);
    }
  }
  return '';
}

/** The parameters that a script of either syntax declares for its job, without the lists among their arguments. */
function declarationsIn(outline: string): string {
  const withoutLists = outline.replace(/\[[^[\]()]*\]/g, '?');
  const scripted = /\bparameters\s*\(\s*\[([^]*?)(?:\]\s*\)|$)/.exec(withoutLists)?.[1] ?? '';
  return `${parametersBlock(outline)} ${scripted}`;
}

/** Matches a call of one of the symbols, with its arguments up to `name:`. */
const named = (symbols: string) =>
  new RegExp(
    String.raw`\b(${symbols})\b\s*(?:\(\s*)?(?:\w+\s*:\s*(?:[§?\w.]+|\[[^[\]]*\])\s*,\s*){0,8}?name\s*:\s*§(\d+)`,
    'g',
  );

/** The types of the parameters that a script declares in the usual way, read without running it. */
export function typesInScript(script: string): Record<string, ParameterType> {
  const { outline, strings } = outlineOf(script);
  const found = (symbols: string, within: string) =>
    [...within.matchAll(named(symbols))].map(([, symbol = '', index]) => [
      strings[Number(index)]?.text,
      /password/i.test(symbol) ? 'password' : symbol.replace('Param', ''),
    ]);
  // Booleans and passwords count anywhere in the script, as it may build its list in a variable. Passwords come last,
  // so that they win over another type of the same name.
  return Object.fromEntries([
    ...found(`string|text|choice|${FILE_SYMBOLS}`, withNamedFiles(declarationsIn(outline))),
    ...found('booleanParam', outline),
    ...found('password|nonStoredPasswordParam', outline),
  ]) as Record<string, ParameterType>;
}

/**
 * Returns the job with the parameters that its inline Declarative script declares with plain values. Jenkins adds them
 * only when the script runs, so the first build on each controller would lack their defaults in its environment.
 */
export function withDeclarativeParameters(job: Element): Element {
  const { outline, strings } = outlineOf(textOf(job, 'definition', 'script'));
  const declared = new Map<string, [tag: string, fields: Map<string, string[]>]>();
  for (const [, symbol = '', given = ''] of withNamedFiles(parametersBlock(outline)).matchAll(DECLARATION)) {
    const fields = new Map(
      [...given.matchAll(FIELD)].map(([, key = '', value = '']) => [
        key,
        value.match(/\d+/g)?.map((number) => strings[Number(number)]?.text ?? '') ?? [value],
      ]),
    );
    const type = symbol.replace('Param', '') as keyof typeof DEFINITION_TAGS;
    const name = fields.get('name')?.[0];
    if (name) declared.set(name, [DEFINITION_TAGS[type], fields]);
  }
  if (declared.size === 0) return job;

  const root = job.clone();
  const list = definitionList(root);
  remove(children(list).filter((element) => declared.has(definitionName(element))));
  for (const [tag, fields] of declared.values()) {
    const definition = append(list, tag);
    for (const [key, values] of fields) {
      const field = append(definition, key, key === 'choices' ? '' : values[0]);
      if (key !== 'choices') continue;
      // One string holds a choice on each line.
      for (const choice of values.length === 1 ? values.join('').trim().split('\n') : values)
        append(field, 'string', choice);
    }
  }
  return root;
}
