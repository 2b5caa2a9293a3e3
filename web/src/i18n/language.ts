import { useSyncExternalStore } from 'react';

export type Language = 'en' | 'zh';

const KEY = 'jsched.language';
const listeners = new Set<() => void>();

const preferred = () => localStorage.getItem(KEY) ?? navigator.languages.find((tag) => /^(en|zh)\b/.test(tag));
let current: Language = preferred()?.startsWith('zh') ? 'zh' : 'en';

/** An English reader keeps the region's own order of day and month. */
export const localeOf = (language: Language): string =>
  language === 'zh' ? 'zh-CN' : (navigator.languages.find((tag) => /^en(-[A-Z]{2})?$/.test(tag)) ?? 'en');

document.documentElement.lang = localeOf(current);

export function setLanguage(language: Language): void {
  current = language;
  localStorage.setItem(KEY, language);
  document.documentElement.lang = localeOf(language);
  for (const listener of listeners) listener();
}

function subscribe(listener: () => void) {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

export const useLanguage = (): Language => useSyncExternalStore(subscribe, () => current);
