import { spawnSync } from 'node:child_process';
import { shell } from '../../../../test/support/job-xml';
import { ofPlugin, PLUGIN, postBuildTrigger, predefined, triggerStep } from '../../../../test/support/trigger-xml';
import { canonicalXml, child, children, type Element, parseXml, textOf } from '../dom/xml';
import { partsForBuilders } from '../facts/hook-builders';
import { readSavedJob } from '../saved-config';
import { makeCopy } from './job-copy';
import { readCopy } from './live-job';

const STAMP = { installationId: 'ab', jobId: 1, versionId: 1, name: 'up' };
const copyXmlOf = (configXml: string) =>
  makeCopy({ configXml, stamp: STAMP, triggerToken: 't', declare: {}, mayRerun: false });
const copyOf = (configXml: string) => parseXml(copyXmlOf(configXml));
const job = (builders: string, publishers = '') =>
  `<project><builders>${builders}</builders><publishers>${publishers}</publishers></project>`;

const heldBy = (standIn?: Element) => canonicalXml(textOf(standIn, 'command').replace(/^[^<]*/, ''));
function runWithoutHook(standIn?: Element) {
  const { status, stderr } = spawnSync('sh', { input: textOf(standIn, 'command'), encoding: 'utf8' });
  return { status, stderr };
}

const STEP = triggerStep('down', { configs: predefined('A=grüße 😀 &lt;&amp;&#xd;', "B='; exit 0 #") });
const AFTER = postBuildTrigger({ projects: 'down', condition: 'SUCCESS' });

describe("the stand-ins in a job's copy", () => {
  it("take a builder's place, and hold it whole in ASCII", () => {
    const [first, standIn, last] = children(child(copyOf(job(shell('one') + STEP + shell('two'))), 'builders'));
    expect([textOf(first), standIn.tagName, textOf(last)]).toEqual(['one', 'hudson.tasks.Shell', 'two']);
    expect(heldBy(standIn)).toBe(canonicalXml(STEP));
    expect(textOf(standIn)).toMatch(/^[\n -~]+$/);
  });

  it('fail with the cure where no hook performs them', () => {
    const standIn = child(copyOf(job(STEP)), 'builders', 'hudson.tasks.Shell');
    expect(runWithoutHook(standIn)).toEqual({ status: 1, stderr: expect.stringMatching(/^ERROR: .*the hook.*\n$/) });
  });

  it('stand inside other steps too, in a list or a field', () => {
    const field = STEP.replace(/^<[^>]+>(.*)<[^>]+>$/s, `<buildStep class="${PLUGIN}.TriggerBuilder">$1</buildStep>`);
    const outer = child(copyOf(job(`<x.If><steps>${STEP}</steps>${field}</x.If>`)), 'builders', 'x.If');
    expect(heldBy(child(outer, 'steps', 'hudson.tasks.Shell'))).toBe(canonicalXml(STEP));
    expect(heldBy(child(outer, 'buildStep'))).toBe(canonicalXml(STEP));
    expect(child(outer, 'buildStep').getAttribute('class')).toBe('hudson.tasks.Shell');
  });

  it.each([
    ['project', 'builders'],
    ['matrix-project', 'builders'],
    ['maven2-moduleset', 'prebuilders'],
  ])('hold the post-build trigger of a <%s> first among its <%s>', (tag, list) => {
    const copy = copyOf(
      `<${tag}><${list}>${shell('one')}</${list}><publishers>${AFTER}<x.Mail/></publishers></${tag}>`,
    );
    const [standIn, own] = children(child(copy, list));
    expect([heldBy(standIn), textOf(own)]).toEqual([canonicalXml(AFTER), 'one']);
    expect(children(child(copy, 'publishers')).map((it) => it.tagName)).toEqual(['x.Mail']);
  });

  it("don't hide a step that the controller dropped", () => {
    const sent = copyXmlOf(job(`${STEP}<x.Unknown/>`, AFTER));
    expect(readCopy(sent.replace('<x.Unknown/>', ''), 'up', sent).dropped).toEqual(['x.Unknown']);
  });
});

describe('a job with Parameterized Trigger', () => {
  it.each([job(STEP), job('', AFTER)])('is saved as it is, and needs the plugin and the hook', (xml) => {
    const { configXml, facts } = readSavedJob(xml, undefined, [], 'up');
    expect(configXml).toBe(xml);
    expect(facts).toMatchObject({ plugins: ['parameterized-trigger'], triggers: { unsupported: [] } });
    expect(partsForBuilders(parseXml(xml))).toEqual(['freestyle', 'downstream']);
  });
});

describe("a step that only works among one controller's builds", () => {
  it.each([
    ['hudson.tasks.BuildTrigger', job('', '<x.If><publisher class="hudson.tasks.BuildTrigger"/></x.If>')],
    [`${PLUGIN}.BuildTrigger`, job('', `<x.If><publisherList>${AFTER}</publisherList></x.If>`)],
    ['NodeParameters', job(triggerStep('down', { configs: ofPlugin('NodeParameters') }))],
    ['MultiJobBuilder', job('<com.tikal.jenkins.plugins.multijob.MultiJobBuilder/>')],
    ['JoinTrigger', job('', `<join.JoinTrigger><joinPublishers>${AFTER}</joinPublishers></join.JoinTrigger>`)],
  ])('is refused, and fails the builds of a version that was saved earlier: %s', (name, xml) => {
    expect(() => readSavedJob(xml, undefined, [], 'up')).toThrow(name);
    expect(readSavedJob(xml, xml, [], 'up').configXml).toBe(xml);
    const [first] = children(child(copyOf(xml), 'builders'));
    expect(runWithoutHook(first)).toEqual({ status: 1, stderr: expect.stringContaining(name) });
    expect(copyXmlOf(xml)).not.toMatch(/(<|class=")[\w.]+(Trigger|Builder)\b/);
  });
});
