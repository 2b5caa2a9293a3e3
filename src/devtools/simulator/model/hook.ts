import { randomUUID } from 'node:crypto';
import { hostname } from 'node:os';
import type { HookOptions } from '../options';
import { USER } from './causes';
import type { Jenkins } from './jenkins';

const PAUSE_MS = { first: 500, longest: 15_000 };
const TIMEOUT_MS = { enrol: 60_000, push: 3000, stopping: 1000 };
const LANGUAGES = new Map(
  Object.entries({ jdk: ['java'], go: ['go'], gcc: ['c', 'c++'], python: ['python'], node: ['javascript'] }),
);

type HookEvent = 'started' | 'ended';

/** Plays what `groovy/hook/parts/enrolment.groovy` does in one Jenkins process. */
export class Hook {
  private identity?: { name: string; key: string };
  private readonly pendingEvents = new Set<HookEvent>();
  private readonly calls = new Set<AbortController>();
  private pushing = false;

  constructor(
    private readonly jenkins: Jenkins,
    private readonly options: HookOptions,
  ) {}

  async enrol(pauseMs = PAUSE_MS.first, lastProblem?: string): Promise<void> {
    const { machine, settings, storage, lifetime } = this.jenkins;
    const { name = hostname(), controllerUrl = machine.url(), tools = {}, log } = this.options;
    const key = storage.get('hook-key') ?? randomUUID() + randomUUID();
    if (!storage.get('hook-key')) storage.put('hook-key', key);
    const languages = Object.keys(tools).flatMap((tool) => LANGUAGES.get(tool) ?? []);
    const access = { url: controllerUrl, username: USER, apiToken: settings.token };
    const has = { executors: settings.executors, capabilities: { labels: settings.labels, languages, tools } };
    const parts = this.jenkins.hookParts.report();
    try {
      const answer = await this.post('enrol', { name, key, ...access, ...has, parts }, TIMEOUT_MS.enrol);
      this.identity = { name: answer.name ?? name, key };
      log?.(`registered as ${this.identity.name}. ${answer.note ?? ''}`.trim());
      void this.pushEvents();
    } catch (error) {
      const problem = (error as Error).message;
      if (lifetime.alive && problem !== lastProblem) log?.(`not registered yet, and trying again: ${problem}`);
      lifetime.after(pauseMs, () => void this.enrol(Math.min(2 * pauseMs, PAUSE_MS.longest), problem));
    }
  }

  /** A run holds its executor for a moment after its end, so the push waits for that. */
  notify(pendingEvents: HookEvent): void {
    this.pendingEvents.add(pendingEvents);
    this.jenkins.lifetime.after(0, () => void this.pushEvents());
  }

  announceShutdown(): Promise<void> {
    return this.push('stopping', TIMEOUT_MS.stopping);
  }

  /** The process has died, and its connections with it. */
  end(): void {
    for (const call of this.calls) call.abort();
  }

  /** One push at a time. What happens meanwhile goes into the next. */
  private async pushEvents(): Promise<void> {
    if (this.pushing || !this.identity) return;
    this.pushing = true;
    while (this.pendingEvents.size > 0 && this.jenkins.lifetime.alive) {
      const event = this.pendingEvents.has('ended') ? 'ended' : 'started';
      this.pendingEvents.clear();
      await this.push(event, TIMEOUT_MS.push);
    }
    this.pushing = false;
  }

  /** A push that fails is not repeated. */
  private async push(event: HookEvent | 'stopping', timeoutMs: number): Promise<void> {
    if (this.identity) await this.post('events', { ...this.identity, event }, timeoutMs).catch(() => undefined);
  }

  private async post(route: string, body: object, timeoutMs: number): Promise<Record<string, string | undefined>> {
    const call = new AbortController();
    const timer = setTimeout(() => call.abort(), timeoutMs);
    this.calls.add(call);
    try {
      const answer = await fetch(`${this.options.url.replace(/\/+$/, '')}/api/v1/hook/${route}`, {
        method: 'POST',
        headers: { authorization: `Bearer ${this.options.token.trim()}`, 'content-type': 'application/json' },
        body: JSON.stringify({ ...body, session: this.jenkins.session }),
        redirect: 'manual',
        signal: call.signal,
      });
      const text = await answer.text();
      const isJson = text && answer.headers.get('content-type')?.includes('json');
      const fields = isJson ? (JSON.parse(text) as Record<string, string | undefined>) : {};
      if (!answer.ok) throw new Error(`HTTP ${answer.status} ${fields['detail'] ?? ''}`);
      return fields;
    } finally {
      clearTimeout(timer);
      this.calls.delete(call);
    }
  }
}
