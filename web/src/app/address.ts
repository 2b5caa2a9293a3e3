import { useMemo } from 'react';
import type { BaseLocationHook } from 'wouter';
import { navigate, usePathname, useSearch } from 'wouter/use-browser-location';

// The server sends a relative <base>. It is made absolute here, or it would change its meaning with each navigation.
document.querySelector('base')?.setAttribute('href', document.baseURI);
const PREFIX = new URL(document.baseURI).pathname.slice(0, -1);

type Values = Record<string, string | number | null | undefined>;

/** The browser's URL for a path of the dashboard. The tenant that an operator has chosen stays in every URL. */
export function hrefOf(to: string): string {
  const url = new URL(PREFIX + to, location.origin);
  const tenant = new URLSearchParams(location.search).get('tenant');
  if (tenant && !url.searchParams.has('tenant')) url.searchParams.set('tenant', tenant);
  return url.pathname + url.search;
}

export const go = (to: string, options?: { replace?: boolean }): void => navigate(hrefOf(to), options);

/**
 * The location hook for the router. The router decodes a path once, which would make `%252F` and `%2F` alike, so that
 * is undone beforehand.
 */
export const usePrefixedLocation: BaseLocationHook = () => {
  useSearch();
  return [(usePathname().slice(PREFIX.length) || '/').replaceAll('%', '%25'), go];
};

function withValues(search: string, values: Values): string {
  const query = new URLSearchParams(search);
  for (const [name, value] of Object.entries(values)) {
    if (value) query.set(name, String(value));
    else query.delete(name);
  }
  return query.size > 0 ? `?${query}` : '';
}

/** Changes the query string. Any change leads back to a list's first page, unless it names another. */
export function setFilters(values: Values, options?: { replace?: boolean }): void {
  navigate(location.pathname + withValues(location.search, { cursor: null, ...values }), options);
}

export function useFilters(): Partial<Record<string, string>> {
  const search = useSearch();
  return useMemo(() => Object.fromEntries([...new URLSearchParams(search)].filter(([, value]) => value)), [search]);
}

export const oneOf = <Value extends string>(values: readonly Value[], given: string | undefined): Value | undefined =>
  values.find((value) => value === given);

export const to = {
  build: (id: number, tab = '') => `/builds/${id}/${tab}`,
  builds: (filters: Values) => `/builds${withValues('', filters)}`,
  job: (name: string, tab?: string) => `/jobs/${encodeURIComponent(name)}${tab ? `/${tab}` : ''}`,
  version: (job: string, version: number, cursor?: string) =>
    `/jobs/${encodeURIComponent(job)}/versions${withValues('', { version, cursor })}`,
  controller: (name: string) => `/controllers/${encodeURIComponent(name)}`,
};
