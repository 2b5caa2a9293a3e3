import type { Readable } from 'node:stream';
import type { z } from 'zod';
import { JenkinsError } from '../jenkins-error';
import { type JenkinsHttp, type JenkinsRequest, responseText } from './jenkins-http';
import { jsonValueLimit, MAX_RESPONSE_MB } from './response-limits';

const UPLOAD_TIMEOUT_MS = 6 * 3_600_000;

/** Requests to the routes that the hook's parts add to a controller. A 404 means that its process has no such part. */
export class HookCalls {
  constructor(private readonly http: JenkinsHttp) {}

  call<T>(
    name: string,
    input: object,
    answer: z.ZodType<T>,
    options: Pick<JenkinsRequest, 'timeoutMs' | 'pool' | 'repeatable' | 'held'> = {},
  ): Promise<T> {
    return this.post(`/jsched-${name}/`, { ...options, bytes: JSON.stringify(input) }, answer);
  }

  upload<T>(name: string, input: object, bytes: Readable, answer: z.ZodType<T>): Promise<T> {
    const path = `/jsched-${name}/?input=${encodeURIComponent(JSON.stringify(input))}`;
    return this.post(path, { pool: 'uploads', timeoutMs: UPLOAD_TIMEOUT_MS, bytes }, answer);
  }

  private async post<T>(path: string, request: JenkinsRequest, answer: z.ZodType<T>): Promise<T> {
    const response = await this.http.send(path, { ...request, method: 'POST' });
    const text = await responseText(response, MAX_RESPONSE_MB, jsonValueLimit());
    try {
      return answer.parse(JSON.parse(text));
    } catch {
      throw new JenkinsError('garbled', "an answer that is not the hook's");
    }
  }
}
