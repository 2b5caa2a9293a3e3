const KEY = 'jsched.token';

export function forgetToken(): void {
  localStorage.removeItem(KEY);
  sessionStorage.removeItem(KEY);
}

export function keepToken(token: string, beyondThisTab: boolean): void {
  forgetToken();
  (beyondThisTab ? localStorage : sessionStorage).setItem(KEY, token);
}

/** Whether the text can be sent in a header. */
export const looksLikeToken = (text: string): boolean => /^[!-~]+$/.test(text);

/** The stored token, or the one in `#token=...`, which is removed from the URL and the history at once. */
export function currentToken(): string | null {
  const given = /^#token=(.*)$/.exec(location.hash)?.[1];
  if (given !== undefined) {
    history.replaceState(null, '', location.pathname + location.search);
    // A "+" in a token is no space.
    const token = new URLSearchParams(`t=${given.replaceAll('+', '%2B')}`).get('t') ?? '';
    if (looksLikeToken(token)) keepToken(token, true);
  }
  return sessionStorage.getItem(KEY) ?? localStorage.getItem(KEY);
}
