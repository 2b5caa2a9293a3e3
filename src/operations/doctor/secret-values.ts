import { unescape } from 'node:querystring';

/** Hiding a shorter secret would garble ordinary words, and so show what it is. */
const SHORTEST = 8;

/** The values in an environment that no finding may repeat, should a server's answer hold one. */
export function secretsInEnvironment(environment: Record<string, string>): string[] {
  const found = Object.entries(environment).flatMap(([name, value]) => {
    if (/(TOKEN|SECRET|KEY|PASSWORD)$/.test(name)) return [value];
    if (!name.endsWith('_URL')) return [];
    const passwords = [/\/\/[^:/]*:(.*)@/.exec(value)?.[1], /password=([^&]*)/i.exec(value)?.[1]];
    return passwords.flatMap((password) => (password ? [password, unescape(password)] : []));
  });
  return found.filter((secret) => secret.length >= SHORTEST);
}
