import createClient, { type Client } from 'openapi-fetch';
import type { paths } from '../../generated/api';
import type { Schemas } from './types';

export type Api = Client<paths>;

/** An answer of the API that is not a success. The status is 0 if no answer came. */
export class Refusal extends Error {
  constructor(
    readonly status: number,
    readonly problem: Partial<Schemas['ProblemDto']> = {},
  ) {
    super(problem.detail ?? '');
  }
}

export const statusOf = (error: unknown): number | undefined => (error instanceof Refusal ? error.status : undefined);

export function connect(token: string, tenant?: string, onUnauthorized?: (refusal: Refusal) => void): Api {
  const api = createClient<paths>({
    baseUrl: document.baseURI,
    headers: { authorization: `Bearer ${token}`, 'x-tenant': tenant && encodeURIComponent(tenant) },
  });
  api.use({
    async onResponse({ response }) {
      if (response.ok) return;
      // A proxy's error page is no JSON.
      const problem = (await response.json().catch(() => ({}))) as Refusal['problem'];
      const refusal = new Refusal(response.status, problem);
      if (response.status === 401) onUnauthorized?.(refusal);
      throw refusal;
    },
    onError: ({ request }) => (request.signal.aborted ? undefined : new Refusal(0)),
  });
  return api;
}

/** Unwraps an answer. The client throws for every answer but a success, so the data is always there. */
export async function dataOf<Data>(answer: Promise<{ data?: Data }>): Promise<Data> {
  return (await answer).data as Data;
}

/** A link can't carry the token, so a file is fetched and then handed to the browser. */
export async function saveAs(name: string, answer: Promise<{ data?: Blob }>): Promise<void> {
  const href = URL.createObjectURL((await answer).data ?? new Blob());
  Object.assign(document.createElement('a'), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
