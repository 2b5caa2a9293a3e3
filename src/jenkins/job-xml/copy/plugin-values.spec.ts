import { pipeline } from '../../../../test/support/job-xml';
import { parseXml, textOf } from '../dom/xml';
import { CREDENTIALS_TAG, definitionElements, definitionName } from '../parameter-definitions';
import { makeCopy } from './job-copy';

const GIT_TAG = 'net.uaznia.lukanus.hudson.plugins.gitparameter.GitParameterDefinition';
const stamp = { installationId: 'i', jobId: 1, versionId: 1, name: 'job' };

const jobWith = (tag: string, inner: string) =>
  pipeline(
    'echo 1',
    `<properties><hudson.model.ParametersDefinitionProperty><parameterDefinitions><${tag}><name>P</name>${inner}</${tag}></parameterDefinitions></hudson.model.ParametersDefinitionProperty></properties>`,
  );

function copyOf(configXml: string, chosen?: object, live?: string) {
  const pluginValues = chosen && [{ name: 'P', value: 'other', byAdmin: false, ...chosen }];
  return makeCopy({ configXml, stamp, triggerToken: '', declare: {}, mayRerun: false, pluginValues }, live);
}

const definitionsIn = (xml: string) => definitionElements(parseXml(xml)).filter((it) => definitionName(it) === 'P');

describe('a Git Parameter of an inline script', () => {
  it.each([
    ['', 'origin/功能/a-1', true],
    ['', 'a;id', false],
    ['', '--upload-pack', false],
    ['<branchFilter>origin/(.*)</branchFilter>', 'main', true],
    ['<branchFilter>origin/(release/.*)</branchFilter>', 'release/1', true],
    ['<branchFilter>origin/(release/.*)</branchFilter>', 'main', false],
    ['<branchFilter>origin/release/.*</branchFilter>', 'release/1', false],
    ['<type>PT_TAG</type><tagFilter>v1.*</tagFilter>', 'v1.2', true],
    ['<type>PT_TAG</type><tagFilter>v1.*</tagFilter>', 'v12', false],
    ['<type>PT_BRANCH_TAG</type><tagFilter>v*</tagFilter>', 'origin/main', true],
    ['<type>PT_REVISION</type>', 'a'.repeat(40), true],
    ['<type>PT_PULL_REQUEST</type>', 'main', false],
  ])('with %j takes %j as a string: %s', (inner, value, taken) => {
    const tags = definitionsIn(copyOf(jobWith(GIT_TAG, inner), { value })).map(({ tagName }) => tagName);
    expect(tags).toEqual([taken ? 'hudson.model.StringParameterDefinition' : GIT_TAG]);
  });
});

it("an admin's choice of credentials is a default for that build alone", () => {
  const job = jobWith(CREDENTIALS_TAG, '<defaultValue>usual</defaultValue>');
  const defaultsIn = (xml: string) => definitionsIn(xml).map((it) => textOf(it, 'defaultValue'));
  const chosen = copyOf(job, { byAdmin: true });
  expect(defaultsIn(chosen)).toEqual(['usual', 'other']);
  expect(defaultsIn(copyOf(job, {}, chosen))).toEqual(['usual']);
  expect(defaultsIn(copyOf(job, undefined, chosen))).toEqual(['usual']);
});

it("a fresh copy declares a script's credentials parameter for its default, and for no other choice of a submitter", () => {
  const tagsWith = (value: string) =>
    definitionsIn(copyOf(pipeline('echo 1'), { value, usualCredentials: 'usual' })).map(({ tagName }) => tagName);
  expect([tagsWith('usual'), tagsWith('other')]).toEqual([[CREDENTIALS_TAG], []]);
});
