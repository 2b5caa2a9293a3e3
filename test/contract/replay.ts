import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { basic, type ContractController, type ContractResponse, PASSWORD } from './contract-controller';
import { expandRepeats, normalizeJson, normalizeText, pageText } from './normalize';

export interface RecordedResponse {
  status?: number;
  headers?: Record<string, string>;
  body?: unknown;
  error?: string;
}

interface Step {
  action?: string;
  request: { method: string; path: string; headers?: Record<string, string | null>; body?: string };
  response: RecordedResponse;
}

const HEADERS = [
  'Location',
  'Content-Type',
  'Allow',
  'WWW-Authenticate',
  'X-Error',
  'X-More-Data',
  'X-Required-Permission',
  'X-You-Are-Authenticated-As',
];

/** How long a request may find Jenkins a little behind the recording, on the simulator's clock and on a real one. */
const SLACK_MS = { simulated: 50, real: 10_000, recording: 2500 };
const CHANGE = 'wait until the answer changes';

export function loadRecording(name: string): Step[] {
  return JSON.parse(readFileSync(join(__dirname, 'recordings', `${name}.json`), 'utf8')).steps;
}

/** Plays a recording's requests to a controller, and gives each answer beside the recorded one. */
export class Replay {
  /** A real Jenkins has given out queue ids before. */
  private queueOffset?: number;
  /** Recorded log offsets and the controller's own, which differ by the lengths of paths. */
  private readonly logOffsets = new Map<number, number>();
  private readonly secrets = new Map<string, string>();
  private waited = 0;

  constructor(
    private readonly controller: ContractController,
    private readonly contextPath = '',
    /** Another version is being recorded, so some answers will never be as expected. */
    private readonly isRecording = false,
  ) {
    const { user, token } = controller;
    this.secrets.set('Basic {{admin:PASSWORD}}', basic(user, PASSWORD));
    this.secrets.set('Basic {{admin:WRONG_PASSWORD}}', basic(user, 'wrong'));
    this.secrets.set('Basic {{admin:WRONG_TOKEN}}', basic(user, `11${'0'.repeat(32)}`));
    this.secrets.set('Basic {{nobody:API_TOKEN}}', basic('nobody', token));
    this.secrets.set('Bearer {{API_TOKEN}}', `Bearer ${token}`);
    if (!controller.real) this.queueOffset = 0;
  }

  async *play(steps: Step[], leftOut: number[]) {
    const { real } = this.controller;
    for (const [index, step] of steps.entries()) {
      // A state that lasts a few milliseconds can be caught for certain only on a manual clock.
      const fleeting = real && steps[index + 1]?.action === CHANGE;
      if (leftOut.includes(index) || fleeting) continue;
      if (step.action) await this.act(step.action);
      else {
        const waitsLong =
          steps[index - 1]?.action?.startsWith('wait until') && !/ #\d|queue|ready/.test(steps[index - 1].action!);
        const outcome = await this.exchange(
          step,
          waitsLong ? 30_000 : SLACK_MS[this.isRecording ? 'recording' : real ? 'real' : 'simulated'],
        );
        const label = { step: index, request: `${step.request.method} ${step.request.path}` };
        yield {
          index,
          actual: { ...label, ...outcome.actual },
          recorded: { ...label, ...outcome.recorded },
          response: outcome.response,
        };
      }
    }
  }

  private async exchange(step: Step, patienceMs: number) {
    const reads = step.request.method === 'GET' && !/\/build|crumb|logout/.test(step.request.path);
    if (!reads && !this.controller.real) await this.controller.pass(10);
    let outcome: { actual: object; recorded: object; response?: RecordedResponse };
    await this.controller.poll(async () => {
      outcome = await this.attempt(step);
      // Waiting changes no page, no config.xml and no log that has got as far, and would let the scenario's builds run ahead.
      const { status, headers, body } = outcome.response ?? {};
      const isAsFar =
        /progressiveText/.test(step.request.path) && String(body).endsWith(String(step.response.body).slice(-12));
      const isFinal =
        this.isRecording && status === step.response.status && (isAsFar || /html|xml/.test(headers?.['Content-Type']));
      return !reads || isFinal || isDeepStrictEqual(outcome.actual, outcome.recorded);
    }, patienceMs);
    return outcome;
  }

  private async attempt({ request, response }: Step) {
    const headers = Object.entries(request.headers ?? {}).map(([name, value]) => [
      name,
      this.secrets.get(value!) ?? value,
    ]);
    const body = request.body === undefined ? undefined : expandRepeats(request.body);
    try {
      const answer = await this.controller.send(
        request.method,
        this.pathOf(request),
        Object.fromEntries(headers),
        body,
      );
      this.learn(answer, response);
      const actual = this.actual(answer, response);
      return { actual, recorded: this.recorded(response), response: asRecording(actual, answer, response) };
    } catch (error) {
      const refused = (error as NodeJS.ErrnoException).code === 'ECONNREFUSED';
      return { actual: { error: refused ? 'connection refused' : String(error) }, recorded: { error: response.error } };
    }
  }

  private pathOf({ path }: Step['request']) {
    const { prefix } = this.controller;
    return expandRepeats(path)
      .replace(/^\/job\/|(?<=^\/createItem\?name=(?:%20)?)(?=[^%.]|\.\w|%C)|[&?](from|newName)=/g, `$&${prefix}`)
      .replace(/(?<=\/queue\/item\/|cancelItem\?id=)\d+/, (id) =>
        String(Number(id) + (id === '99' ? 1e6 : this.queueOffset!)),
      )
      .replace(/(?<=start=)\d+/, (start) => String(this.ownOffset(Number(start))));
  }

  private ownOffset(recorded: number) {
    const near = [...this.logOffsets].find(([known]) => Math.abs(known - recorded) <= 2);
    return near ? recorded + near[1] - near[0] : recorded;
  }

  private learn({ headers, text }: ContractResponse, { headers: recorded = {}, body }: Step['response']) {
    const idIn = (location = '') => Number(/queue\/item\/(\d+)/.exec(location)?.[1]);
    if (idIn(recorded.Location)) this.queueOffset ??= idIn(headers.location) - idIn(recorded.Location);
    if (recorded['X-Text-Size']) this.logOffsets.set(Number(recorded['X-Text-Size']), Number(headers['x-text-size']));
    const crumb = (body as { crumb?: string } | undefined)?.crumb;
    if (crumb && headers['set-cookie']) {
      this.secrets.set(crumb, JSON.parse(text).crumb);
      this.secrets.set(crumb.replace('CRUMB', 'COOKIE'), headers['set-cookie'][0].split(';')[0]);
    }
  }

  private recorded({ status, headers = {}, body }: Step['response']) {
    const shown = HEADERS.filter((name) => name in headers).map((name) => [name, normalizeText(headers[name].trim())]);
    const offsets = (text: string) => text.replace(/(?<="(start|end)":)\d+/g, (n) => String(this.ownOffset(Number(n))));
    return {
      status,
      headers: Object.fromEntries(shown),
      identified: 'X-Jenkins-Session' in headers,
      body: typeof body === 'string' ? (gistOf(body) ?? normalizeText(offsets(body))) : normalizeJson(body),
    };
  }

  private actual({ status, headers, text }: ContractResponse, recorded: Step['response']) {
    const shown = HEADERS.filter((name) => name.toLowerCase() in headers).map((name) => {
      return [name, normalizeText(this.asRecorded(String(headers[name.toLowerCase()])))];
    });
    return {
      status,
      headers: Object.fromEntries(shown),
      identified: 'x-jenkins' in headers && /^[\da-f]{8}$/.test(String(headers['x-jenkins-session'])),
      body: this.bodyOf(text, headers['content-type'], recorded.body),
    };
  }

  private bodyOf(text: string, type = '', recorded: unknown) {
    if (type.startsWith('application/json') && text) {
      const json = JSON.parse(text);
      if (json._class === 'hudson.model.Hudson') {
        json.jobs &&= json.jobs.filter(({ name }) => name.startsWith(this.controller.prefix));
      }
      const ownIds = (key: string, value: unknown) =>
        /^(id|queueId)$/.test(key) && typeof value === 'number' ? value - this.queueOffset! : value;
      return normalizeJson(JSON.parse(this.asRecorded(JSON.stringify(json, ownIds))));
    }
    const gist = gistOf(recorded);
    if (gist === undefined) return normalizeText(this.asRecorded(text));
    const words = this.asRecorded(pageText(text));
    return words.includes(gist) ? gist : words;
  }

  private asRecorded(text: string) {
    const { url, prefix } = this.controller;
    return text
      .replaceAll(url, '{{BASE}}')
      .replace(new RegExp(prefix, 'gi'), '')
      .replace(/(?<=queue\/item\/)\d+/g, (id) => String(Number(id) - this.queueOffset!));
  }

  private async act(action: string) {
    const { controller } = this;
    const [, name, number] = /(\S+) #(\d+)/.exec(action) ?? [];
    const job = name?.split('/').map(encodeURIComponent).join('/job/');
    const build = `${this.contextPath}/job/${controller.prefix}${job}/${number}`;
    const seconds = Number(/(\d+) s\b/.exec(action)?.[1]);
    if (action === 'kill -9') await controller.kill('SIGKILL');
    else if (action === 'kill -TERM') await controller.kill('SIGTERM');
    else if (action === 'start') await controller.process.boot();
    else if (action.endsWith('process has exited')) await controller.until(action, () => !controller.process.running);
    else if (action.endsWith('until ready')) await controller.until(action, () => controller.json('', 'mode'));
    else if (action.endsWith('no build runs')) await controller.idle();
    else if (action.endsWith(' has finished')) await controller.finished(build);
    else if (action.endsWith('its shell step')) await controller.logged(build, /\+ (exec )?sleep|\$ \/bin\/sh \//);
    else if (action.includes('the log of')) await controller.logged(build, /"(.*)"/.exec(action)![1]);
    else if (action.startsWith('wait: ')) await this.buildMany(action);
    else if (action.endsWith('after the build started')) {
      await controller.pass(seconds * 1000 - this.waited);
      this.waited = seconds * 1000;
    } else if (seconds) await controller.pass(seconds * 1000);
    else if (!/^observed on the machine|answer changes$|output is written$/.test(action)) {
      throw new Error(`Unknown action: ${action}`);
    }
  }

  private async buildMany(action: string) {
    const [, count, name] = /(\d+) builds of (\S+)/.exec(action)!;
    for (let id = 0; id < Number(count); id++) {
      await this.controller.trigger(`/job/${this.controller.prefix}${name}`, { ID: String(id) });
    }
    await this.controller.idle();
  }
}

const withRepeats = (body: unknown) =>
  typeof body === 'string'
    ? body.replace(/(\w\r?\n)\1{99,}/g, (all, unit) => `{{${unit}*${all.length / unit.length}}}`)
    : body;

/** An answer in the form of a recording. Its `X-Text-Size` is the old one, by which later steps name that offset. */
function asRecording(
  { status, headers, identified, body }: ReturnType<Replay['actual']>,
  { text }: ContractResponse,
  old: RecordedResponse,
): RecordedResponse {
  const gist = /<div id="main-panel".*?(?=<footer)/s.exec(text)?.[0] ?? /<title>.*?<\/title>/s.exec(text)?.[0] ?? text;
  const page = () =>
    body === gistOf(old.body) ? old.body : `{{HTML}} ${normalizeText(pageText(gist)).trim().slice(0, 120)}`;
  return {
    status,
    headers: {
      ...headers,
      ...(identified && { 'X-Jenkins-Session': '{{HEX}}' }),
      'X-Text-Size': old.headers?.['X-Text-Size'],
    },
    body: headers['Content-Type']?.startsWith('text/html') ? page() : withRepeats(body),
  };
}

/** The part of a recorded HTML page that every version of it has. Nothing for other bodies. */
function gistOf(body: unknown) {
  if (typeof body !== 'string' || !body.startsWith('{{HTML}} ')) return undefined;
  return body
    .replace(/^\{\{HTML\}\} (Oops! |Error:? )?/, '')
    .split(/\.? (?:Logging ID|Retry|There's|The SCM|Sign in to)/)[0];
}
