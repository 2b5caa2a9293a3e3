import { Api, bodyOf } from '../support/api';
import { pipeline } from '../support/job-xml';
import { until } from '../support/until';

export const inputsOf = (api: Api, { id }, count = 1) =>
  until(async () => {
    const { items } = await api.read(`/builds/${id}/inputs`);
    return items.length === count && items.sort((a, b) => a.message.localeCompare(b.message));
  });

export const answer = (api: Api, build, input: string, verb = 'proceed', parameters?: object) =>
  api.post(`/builds/${build.id}/inputs/${encodeURIComponent(input)}/${verb}`, parameters && { parameters });

export async function submitter(api: Api, name: string, groups: string[] = []) {
  return new Api(api.url, bodyOf(await api.post('/tokens', { name, role: 'submitter', groups }), 201).token);
}

export const RESTRICTED = pipeline("input id: 'ship', message: 'Ship?', submitter: 'Release-Managers, 发布'");

/** Each takes a scheduler with one controller, simulated or real. */
export const INPUT_STORIES: Record<string, (api: Api) => Promise<void>> = {
  async 'lets only those answer whom `submitter:` lists, and records who did'(api) {
    await api.saveJob('release', RESTRICTED);
    const outsider = await submitter(api, 'tester', ['release']);
    const answerers = {
      'default/ci': await submitter(api, 'ci', ['qa', 'release-managers']),
      'default/发布': await submitter(api, '发布'),
      JSCHED_ADMIN_TOKEN: api,
    };
    for (const [by, allowed] of Object.entries(answerers)) {
      const build = await outsider.submit('release', { requestedBy: 'Release-Managers' });
      expect(await inputsOf(outsider, build)).toMatchObject([
        { id: 'Ship', submitters: ['Release-Managers', '发布'], mayAnswer: false, problem: null },
      ]);
      for (const verb of ['proceed', 'abort'])
        expect((await answer(outsider, build, 'Ship', verb).expect(403)).body.detail).toContain('Release-Managers');
      expect(await inputsOf(allowed, build)).toMatchObject([{ mayAnswer: true }]);
      await answer(allowed, build, 'ship').expect(204);
      expect(await api.ended(build)).toMatchObject({
        status: 'succeeded',
        answers: [{ input: 'Ship', message: 'Ship?', answer: 'proceed', by }],
      });
    }
  },

  async 'takes an answer only for the input that was shown, though the next has the same id'(api) {
    const ask = "input(id: 'go', message: 'Go?', parameters: [string(name: 'TO', defaultValue: '')])";
    await api.saveJob('twice', pipeline(`def first = ${ask}\ndef second = ${ask}\necho "<\${first}> <\${second}>"`));
    const build = await api.submit('twice');
    const [first] = await inputsOf(api, build);
    const clicks = await Promise.all([1, 2, 3, 4].map(() => answer(api, build, first.id, 'proceed', { TO: 'test' })));
    expect(clicks.map(({ status }) => status).sort((a, b) => a - b)).toEqual([204, 409, 409, 409]);

    const [second] = await inputsOf(api, build);
    expect([first.id, second.id]).toEqual(['Go', 'Go~2']);
    for (const verb of ['proceed', 'abort'])
      expect((await answer(api, build, first.id, verb).expect(409)).body).toMatchObject({
        code: 'input_closed',
        detail: expect.stringContaining('was answered by JSCHED_ADMIN_TOKEN'),
      });
    await answer(api, build, 'other').expect(404);
    await answer(api, build, second.id, 'proceed', { TO: 'production' }).expect(204);
    expect(await api.log(await api.ended(build))).toContain('<test> <production>');
    await answer(api, build, second.id).expect(409);
  },

  async 'gives a password that the answer leaves out its default'(api) {
    const ask = "input(id: 'key', message: 'Key?', parameters: [password(name: 'KEY', defaultValue: 'usual')])";
    await api.saveJob('keyed', pipeline(`def key = ${ask}\necho "<\${key}>"`));
    const build = await api.submit('keyed');
    await inputsOf(api, build);
    await answer(api, build, 'Key').expect(204);
    expect(await api.log(await api.ended(build))).toContain(`<${'*'.repeat('usual'.length)}>`);
  },

  async 'keeps parallel inputs apart, also those that share an id'(api) {
    const script = `parallel(
      a: { input(id: 'same', message: 'A?') },
      b: { input(id: 'same', message: 'B?', submitter: 'managers') },
      c: { input(id: 'own', message: 'C?') })`;
    await api.saveJob('parallel', pipeline(script));
    const [anyone, build] = [await submitter(api, 'anyone'), await api.submit('parallel')];
    expect(await inputsOf(api, build, 2)).toMatchObject([{ id: 'Same', message: 'A?' }, { id: 'Own' }]);
    await answer(anyone, build, 'Same').expect(204);
    expect(await inputsOf(api, build, 2)).toMatchObject([{ id: 'Same~2', message: 'B?' }, { id: 'Own' }]);
    await answer(anyone, build, 'Same~2').expect(403);
    await answer(anyone, build, 'Own').expect(204);
    await answer(api, build, 'Same~2', 'abort').expect(204);
    const { status, answers } = await api.ended(build);
    expect([status, answers.map((it) => `${it.message} ${it.answer}`)]).toEqual([
      'aborted',
      ['A? proceed', 'C? proceed', 'B? abort'],
    ]);
  },
};

/** For a controller whose user is no administrator, and is not listed. */
export async function expectMissingPermissionNamed(api: Api) {
  await api.saveJob('release', RESTRICTED);
  const build = await api.submit('release');
  const cure = expect.stringContaining('needs the Overall/Administer permission');
  expect(await inputsOf(api, build)).toMatchObject([{ problem: cure }]);
  for (const _ of ['first', 'again']) expect((await answer(api, build, 'Ship').expect(409)).body.detail).toEqual(cure);
  expect(await api.cancel(build)).toMatchObject({ status: 'aborted', answers: [] });
}
