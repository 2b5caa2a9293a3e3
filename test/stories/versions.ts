import type { INestApplication } from '@nestjs/common';
import { replaceBody, startProxy } from '../../rig/proxy.mjs';
import { DiscardRulesService } from '../../src/builds/artifacts/discarding/discard-rules.service';
import { BuildsRepository } from '../../src/builds/lifecycle/builds.repository';
import { accessTo, type Api, bodyOf } from '../support/api';
import { byHand, readOn } from '../support/by-hand';
import { onCleanup } from '../support/cleanup';
import { freestyle, pipeline, shell, typedParameters } from '../support/job-xml';
import { eventually, until } from '../support/until';

type Jenkins = { url: string; token: string };

const PATIENCE_MS = 120_000;

/** Registers the Jenkins as `one`, behind a proxy with these hooks. */
async function registerBehind(api: Api, jenkins: Jenkins, hooks: object) {
  const { url, close } = await startProxy(jenkins.url, hooks);
  onCleanup(close);
  bodyOf(await api.put('/controllers/one', accessTo({ url, token: jenkins.token })));
}

const reaches = (api: Api, { id }, expected: object) =>
  until(async () => (expect(await api.read(`/builds/${id}`)).toMatchObject(expected), true), PATIENCE_MS);

export async function expectJobsAsLoaded(api: Api, jenkins: Jenkins) {
  await api.put('/controllers/one', accessTo(jenkins)).expect(200);
  const password = typedParameters({ Password: { KEY: '<defaultValue>open-sesame</defaultValue>' } });
  const described = `<description>größe &lt;b&gt; &amp; 100%\nmore</description>${password}`;
  await api.saveJob('loaded', freestyle('test "$KEY" = open-"sesame"', described));
  await reaches(api, await api.submit('loaded'), { status: 'succeeded' });
  const copy = await readOn(jenkins, '/job/loaded/config.xml');
  expect(copy).toContain('größe &lt;b&gt; &amp; 100%\nmore');
  expect(copy).not.toContain('open-sesame');

  const lacking = `<project><builders><org.example.RunTests/>${shell('true')}</builders></project>`;
  const message = expect.stringContaining('lacks the plugin for org.example.RunTests');
  // The first has a copy that is replaced, and the second gets a new one.
  for (const job of ['loaded', 'lacking']) {
    await api.saveJob(job, lacking);
    const build = await api.submit(job);
    await reaches(api, build, { status: 'queued', waiting: { message } });
    await api.cancel(build);
  }
  expect(await readOn(jenkins, '/job/loaded/api/json?tree=nextBuildNumber')).toContain('"nextBuildNumber":2');
}

export async function expectScriptedDiscarderLearned(api: Api & { app: INestApplication }, jenkins: Jenkins) {
  await api.put('/controllers/one', accessTo(jenkins)).expect(200);
  await api.saveJob('keeps', pipeline("properties([buildDiscarder(logRotator(numToKeepStr: '7'))])"));
  const build = await api.submit('keeps');
  await reaches(api, build, { status: 'succeeded' });
  const { versionId } = await api.app.get(BuildsRepository).findOrFail(build.id);
  await eventually(async () =>
    expect(await api.app.get(DiscardRulesService).ruleOf(versionId)).toMatchObject({ builds: 7 }),
  );
}

export async function expectBuildsBehindOwn404Page(api: Api, jenkins: Jenkins) {
  await registerBehind(api, jenkins, {
    after: (_, response, answer) => answer.statusCode === 404 && response.writeHead(404).end('Nothing here'),
  });
  await api.saveJob('proxied', freestyle('true'));
  await reaches(api, await api.submit('proxied'), { status: 'succeeded', attempts: [{ status: 'succeeded' }] });
}

/** More than Jenkins sends at once, with every kind of line end, and with lines that are unfinished when they are read. */
export const AWKWARD_LOG = String.raw`#!/bin/sh
seq 25000
for i in 1 2 3 4 5 6; do printf 'dos\r\nbar 1\rbar 2\r'; sleep 0.1; printf '\n构建 half'; sleep 0.1; echo " $i"; done
printf 'the last whole line\nunfinished'
sleep 600`;

/** The proxy withholds the multipart form, so a new Jenkins answers as LTS 2.516 and 2.528 do. */
export async function expectPlainLogFollowed(api: Api, jenkins: Jenkins, xml = freestyle(AWKWARD_LOG)) {
  const sizes: number[] = [];
  await registerBehind(api, jenkins, {
    before: (request) => delete request.headers.accept,
    async after({ url }, response, answer) {
      if (!/logText|consoleText/.test(url)) return;
      const body = Buffer.concat(await answer.toArray());
      sizes.push(body.length);
      replaceBody(response, answer, body);
    },
  });
  await api.saveJob('talks', xml);
  const build = await api.submit('talks');
  await until(async () => (await api.log(build)).includes('\nthe last whole line\n'), PATIENCE_MS);
  await until(() => sizes.slice(-2).every((size) => size === 0));
  await api.cancel(build);

  const whole = await readOn(jenkins, '/job/talks/1/consoleText');
  expect(await api.log(build)).toBe(whole.replaceAll('\r\n', '\n'));
  expect(sizes.reduce((sum, size) => sum + size)).toBeLessThan(6 * whole.length);
}

/** The two have one `X-Jenkins-Session`. `otherAddress` leads to the first. */
export async function expectToldApart(api: Api, [first, second]: Jenkins[], otherAddress: string) {
  const saved = await Promise.all(
    [first, second].map((it, n) =>
      api.put(`/controllers/c${n}`, { ...accessTo(it), capabilities: { labels: [`c${n}`] } }),
    ),
  );
  expect(saved.map((answer) => bodyOf(answer).state)).toEqual(['up', 'up']);
  const again = await api.put('/controllers/again', { ...accessTo(first), url: otherAddress });
  expect(again.body).toMatchObject({ code: 'duplicate_controller', detail: expect.stringContaining('"c0"') });
  await api.saveJob('each', freestyle('true'));
  for (const controller of ['c0', 'c1']) {
    const build = await api.submit('each', { requires: { labels: controller } });
    await reaches(api, build, { status: 'succeeded', attempts: [{ controller }] });
  }
}

/** The Jenkins is registered, and has two free executors. */
export async function expectCrashIsNoFailure(api: Api, jenkins: Jenkins, crash: () => Promise<unknown>) {
  const script = 'echo begun; sleep 60';
  // A build that may run again would be given up on while Jenkins is away, and its result never read.
  const policy = { onLoss: 'never', lossTimeout: 1200 };
  const noResume = '<properties><org.jenkinsci.plugins.workflow.job.properties.DisableResumeJobProperty/></properties>';
  await api.saveJob('piped', pipeline(`node { sh '${script}' }`, noResume), policy);
  await api.saveJob('free', freestyle(script), policy);
  const builds = [await api.submit('piped'), await api.submit('free')];
  for (const build of builds) await until(async () => /^begun/m.test(await api.log(build)));
  // A freestyle run is on disk only once something has saved it.
  await byHand(jenkins, '/job/free/1/submitDescription?description=saved');
  await crash();
  for (const build of builds)
    expect(await api.ended(build)).toMatchObject({ status: 'lost', reason: 'one restarted while it ran' });
}
