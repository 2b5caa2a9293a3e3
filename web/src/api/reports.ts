import type { paths } from '../../generated/api';
import { type Api, saveAs } from './client';
import { useData } from './hooks';

export type ReportName = keyof {
  [Path in keyof paths as Path extends `/api/v1/reports/${infer Name}` ? Name : never]: true;
};
type Route<Name extends ReportName> = paths[`/api/v1/reports/${Name}`]['get'];

export type Reports = { [Name in ReportName]: Route<Name>['responses'][200]['content']['application/json'] };
export type ReportQuery = NonNullable<Route<'builds'>['parameters']['query']>;

const { timeZone: own } = new Intl.DateTimeFormat().resolvedOptions();
/** Not every machine's zone has a name. */
export const TIME_ZONE = own && own !== 'Etc/Unknown' ? own : 'UTC';

const pathOf = (name: ReportName) => `/api/v1/reports/${name}` as const;

export function useReport<Name extends ReportName>(name: Name, query: ReportQuery, every = 60_000) {
  const params = { query: { ...query, timeZone: TIME_ZONE } };
  const read = (api: Api) => api.GET(pathOf(name), { params }) as Promise<{ data?: Reports[Name] }>;
  return useData([`${name} report`, query], read, { every, keep: true });
}

export function saveReport(api: Api, name: ReportName, query: ReportQuery): Promise<void> {
  const params = { query: { ...query, timeZone: TIME_ZONE, format: 'csv' } };
  return saveAs(`${name}.csv`, api.GET(pathOf(name), { params, parseAs: 'blob' }));
}
