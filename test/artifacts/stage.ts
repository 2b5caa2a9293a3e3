import { once } from 'node:events';
import { readdir } from 'node:fs/promises';
import { createServer, request } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { accessTo, type Api, bodyOf, startJenkins } from '../support/api';
import { readOn } from '../support/by-hand';
import { onCleanup } from '../support/cleanup';
import { freestyle, parameters, pipeline } from '../support/job-xml';
import { until } from '../support/until';

export const QUICK_RETRIES = { JSCHED_ARTIFACT_RETRY_MS: '5' };

/** A job that archives these texts by path. */
export function jobArchiving(files: Record<string, string>) {
  const steps = Object.entries(files).map(([file, text]) => `writeFile file: '${file}', text: '${text}'`);
  return pipeline(`node { ${steps.join('\n')}\narchiveArtifacts '**' }`);
}

/** A job that archives what the script writes. */
export const jobWriting = (script: string, extra = '') =>
  freestyle(
    script,
    `${extra}<publishers><hudson.tasks.ArtifactArchiver><artifacts>**</artifacts></hudson.tasks.ArtifactArchiver></publishers>`,
  );

/** A job's property that sets these of `LogRotator`'s limits, as Jenkins writes it. */
export function discarder(limits: Record<string, number | boolean>) {
  const all = { daysToKeep: -1, numToKeep: -1, artifactDaysToKeep: -1, artifactNumToKeep: -1, ...limits };
  const fields = Object.entries(all).map(([name, value]) => `<${name}>${value}</${name}>`);
  const strategy = `<strategy class="hudson.tasks.LogRotator">${fields.join('')}</strategy>`;
  return `<jenkins.model.BuildDiscarderProperty>${strategy}</jenkins.model.BuildDiscarderProperty>`;
}

/** Archives the file `a`, and exits with the parameter CODE, of which 2 makes it unstable. */
export const jobWithDiscardRule = (limits?: Record<string, number | boolean>) =>
  jobWriting('echo text > a; exit ${CODE:-0}', parameters('CODE'))
    .replace('</properties>', () => `${limits ? discarder(limits) : ''}</properties>`)
    .replace('</command>', '</command><unstableReturn>2</unstableReturn>');

/** The executions of a job on a controller, oldest first, as "3", or "3a" with artifacts, or "3ak" with keepLog too. */
export async function executionsOn(jenkins: { url: string; token: string }, job: string) {
  const tree = 'allBuilds[number,keepLog,artifacts[relativePath]]';
  const { allBuilds } = JSON.parse(await readOn(jenkins, `/job/${job}/api/json?tree=${tree}`));
  const words = allBuilds.map((run) => `${run.number}${run.artifacts.length ? 'a' : ''}${run.keepLog ? 'k' : ''}`);
  return words.reverse().join(' ');
}

export const keep = async (api: Api, { id }) => bodyOf(await api.post(`/builds/${id}/keep`));

export const listing = (api: Api, { id }) => api.read(`/builds/${id}/artifacts`);

export const listingIs = (api: Api, build, expected: object) =>
  until(async () => {
    const page = await listing(api, build);
    expect(page).toMatchObject(expected);
    return page;
  });

export const transferIs = (api: Api, build, status: string) => listingIs(api, build, { copy: { status } });
export const requestTransfer = (api: Api, { id }) => api.post(`/builds/${id}/artifacts/copy`);
export const download = (api: Api, { id }, path: string) =>
  api.get(`/builds/${id}/artifacts/${encodeURIComponent(path)}`);
export const textOf = async (api: Api, build, path: string) =>
  String((await download(api, build, path).expect(200)).body);

export const alertOf = (api: Api, expected: { kind: string; state?: string }) =>
  until(async () =>
    (await api.read('/alerts')).items.find(
      ({ kind, state }) => kind === expected.kind && state === (expected.state ?? state),
    ),
  );

/** The file by which an installation knows its store. */
export const isMarker = (path: string) => /(^|\/)jsched-store-\w+$/.test(path);

export async function filesIn(folder: string) {
  const entries = await readdir(folder, { recursive: true, withFileTypes: true });
  const files = entries.filter((entry) => entry.isFile() && !isMarker(entry.name));
  return files.map(({ parentPath, name }) => join(parentPath, name));
}

type DownloadFault = 'stalls' | 'breaks' | 'withoutLength' | number | undefined;

/**
 * Registers a simulated Jenkins behind a proxy. A download for which `fault` says so trickles after its first half,
 * breaks off there, comes without its length, or gets a status.
 */
export async function addFlakyController(api: Api, name: string) {
  const jenkins = await startJenkins({ executors: 4 });
  const link = { jenkins, downloads: [] as string[], stalled: 0, fault: (_path: string): DownloadFault => undefined };
  const server = createServer((asked, answer) => {
    const path = asked.url.split('/artifact/')[1];
    if (path) link.downloads.push(path);
    const fault = path ? link.fault(path) : undefined;
    if (typeof fault === 'number') return answer.writeHead(fault).end();
    const onward = request(jenkins.url + asked.url, { method: asked.method, headers: asked.headers }, (given) => {
      if (!fault) return void given.pipe(answer.writeHead(given.statusCode, given.headers));
      void given.toArray().then((pieces) => {
        const bytes = Buffer.concat(pieces);
        answer.writeHead(200, fault === 'withoutLength' ? {} : { 'content-length': bytes.length });
        let sent = Math.floor(bytes.length / 2);
        answer.write(bytes.subarray(0, sent), () => fault === 'breaks' && answer.destroy());
        if (fault === 'withoutLength') answer.end(bytes.subarray(sent));
        if (fault !== 'stalls') return;
        link.stalled++;
        const timer = setInterval(() => answer.write(bytes.subarray(sent, ++sent)), 100);
        answer.on('close', () => {
          clearInterval(timer);
          link.stalled--;
        });
      });
    });
    asked.pipe(onward.on('error', () => answer.destroy()));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onCleanup(() => server.close().closeAllConnections());
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  bodyOf(
    await api.put(`/controllers/${name}`, {
      ...accessTo({ url, token: jenkins.token }),
      capabilities: { labels: [name] },
    }),
  );
  return link;
}

/** Users' names for files, each with a text of its own. */
export const AWKWARD_FILES = Object.fromEntries(
  [
    'out/报告 #1.txt',
    'out/a b.txt',
    'out/a%20b.txt',
    'out/100%',
    'README',
    'readme',
    'name ',
    'name',
    'caf\u00e9',
    'cafe\u0301',
    '..hidden/..x..',
    '%2E%2E%2Fup',
    'copy',
    `${`${'长'.repeat(80)}/`.repeat(9)}${'x'.repeat(255)}`,
  ].map((path, index) => [path, `text ${index}`]),
);
