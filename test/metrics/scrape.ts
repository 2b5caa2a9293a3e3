import type { Api } from '../support/api';
import { until } from '../support/until';

export const scrapeText = async (api: Api) => (await api.get('/metrics').expect(200)).text;

/** The `jsched_*` samples, by the rest of their name with their labels. */
export async function scrape(api: Api): Promise<Record<string, number>> {
  const samples = (await scrapeText(api)).matchAll(/^jsched_(.+) (\S+)$/gm);
  return Object.fromEntries(Array.from(samples, ([, series, value]) => [series, Number(value)]));
}

/** Waits until a scrape has these samples. */
export const untilScraped = (api: Api, expected: object) =>
  until(async () => {
    const samples = await scrape(api);
    expect(samples).toMatchObject(expected);
    return samples;
  });

export const only = (samples: Record<string, number>, pattern: RegExp) =>
  Object.fromEntries(Object.entries(samples).filter(([series]) => pattern.test(series)));

export const OF_FLEET = /^(backlog|controller|webhooks)_/;
