import { freestyle, pipeline, requiredResources, typedParameters } from '../../test/support/job-xml';
import { makeCopy } from '../jenkins/job-xml/copy/job-copy';
import { parseXml } from '../jenkins/job-xml/dom/xml';
import { readJobFacts, readLaterFacts } from '../jenkins/job-xml/facts/job-facts';
import { wantedResourcesOf, withResourceValues } from './wanted-resources';

const PARAMETERS = typedParameters({ String: { ENV: '<defaultValue>test</defaultValue>' }, Password: { KEY: '' } });
const jobOf = (fields) => freestyle('true', requiredResources(fields, PARAMETERS));
const matrixOf = (fields) =>
  `<matrix-project>${requiredResources(fields)}<axes><hudson.matrix.TextAxis><name>OS</name></hudson.matrix.TextAxis></axes></matrix-project>`;
const versionOf = (xml: string) => ({ facts: readJobFacts(parseXml(xml)), policy: { secretParameters: [] } });

function wanted(fields, values = {}) {
  const version = versionOf(jobOf(fields));
  return wantedResourcesOf(version, JSON.stringify(withResourceValues({}, version, values)));
}

describe("a job's lockable resources", () => {
  it.each([
    [{ resourceNames: ' a  b a' }, {}, { names: ['a', 'b'], quantity: 0 }],
    [{ resourceNames: 'db-$ENV ${env}x $OTHER $$' }, {}, { names: ['db-test', 'testx', '$OTHER', '$'], quantity: 0 }],
    [{ resourceNames: 'a', labelName: '$ENV', resourceNumber: 2 }, { ENV: 'x && y' }, { label: 'x && y', quantity: 2 }],
    [{ resourceNames: 'a b', resourceNumber: '$ENV' }, { ENV: 1 }, { names: ['a', 'b'], quantity: 1 }],
    [{ resourceNames: '$ENV' }, { ENV: '' }, undefined],
    [{ resourceNames: '' }, {}, undefined],
  ])('%j with %j', (fields, values, want) => {
    expect(wanted(fields, values)).toEqual(want && { want, variable: '', timeoutMs: 0 });
  });

  it.each([
    ['a secret', () => wanted({ resourceNames: '$KEY' }), "can't be a secret"],
    ['two lines', () => wanted({ resourceNames: '$ENV' }, { ENV: 'a\nb' }), 'must be one line'],
    ['a script', () => wanted({ resourceMatchScript: '<script>true</script>' }), 'with a Groovy script'],
    ['an axis', () => versionOf(matrixOf({ resourceNames: 'db-${OS}' })), 'by the axis "OS"'],
  ])("can't be chosen by %s", (_, work, words) => {
    expect(work).toThrow(words);
  });

  it('hold back what an earlier release took, if they are not known', () => {
    const scripted = { facts: readLaterFacts(parseXml(jobOf({ labelName: 'groovy:true' }))) };
    expect(wantedResourcesOf(scripted, '{}')).toEqual({ refusal: expect.stringContaining('Groovy script') });
    const version = versionOf(jobOf({ resourceNames: '$ENV' }));
    expect(wantedResourcesOf(version, '{}')).toEqual({ refusal: expect.stringContaining('rebuild it') });
  });

  it("need no plugin, and leave a matrix's configurations to take turns", () => {
    const configXml = matrixOf({ resourceNames: 'db' });
    const stamp = { installationId: 'i', jobId: 1, version: 1, name: 'job' };
    const copy = makeCopy({ configXml, stamp, triggerToken: 't', declare: {}, mayRerun: true });
    expect(versionOf(configXml).facts.plugins).toEqual(['matrix-project']);
    expect(copy).not.toContain('RequiredResourcesProperty');
    expect(copy).toContain('<runSequentially>true</runSequentially>');
    expect(versionOf(pipeline('', requiredResources({ resourceNames: 'db' }))).facts.resources).toBeUndefined();
  });
});
