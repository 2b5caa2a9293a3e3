/** An IPv6 address is in brackets in a URL, and bare everywhere else. */
export const bareHost = (host: string): string => host.replace(/^\[|\]$/g, '');

export const hostInUrl = (host: string): string => (host.includes(':') ? `[${host}]` : host);
