import { type Language, localeOf, useLanguage } from './language';

/** English, then Chinese. `{count}` stands for a value, and `{count:build|builds}` for the form that goes with it. */
type Entry = readonly [english: string, chinese: string];
type Values = Record<string, string | number>;

type Names<Text> = Text extends `${string}{${infer Name}}${infer Rest}`
  ? (Name extends `${infer Counted}:${string}` ? Counted : Name) | Names<Rest>
  : never;

type Words<Entries extends Record<string, Entry>> = {
  [Key in keyof Entries]: [Names<Entries[Key][0]>] extends [never]
    ? string
    : (values: Record<Names<Entries[Key][0]>, string | number>) => string;
};

function phrase(text: string, language: Language): string | ((values: Values) => string) {
  if (!text.includes('{')) return text;
  const numbers = new Intl.NumberFormat(localeOf(language));
  return (values) =>
    text.replace(/{(\w+)(?::([^|}]*)\|([^}]*))?}/g, (_, name: string, one?: string, several?: string) => {
      const value = values[name] ?? '';
      if (one !== undefined) return value === 1 ? one : (several ?? '');
      return typeof value === 'number' ? numbers.format(value) : value;
    });
}

/** Makes the hook that gives these words in the reader's language. */
export function dictionary<const Entries extends Record<string, Entry>>(entries: Entries): () => Words<Entries> {
  const wordsIn = (language: Language) =>
    Object.fromEntries(
      Object.entries(entries).map(([key, [en, zh]]) => [key, phrase({ en, zh }[language], language)]),
    ) as Words<Entries>;
  const words = { en: wordsIn('en'), zh: wordsIn('zh') };
  return () => words[useLanguage()];
}

/** For codes that the server may add to: one without a heading shows as it is. */
export const headingOf = (words: Record<string, string>, code: string): string =>
  (Object.hasOwn(words, code) && words[code]) || code;
