import fc from 'fast-check';
import { freestyle, parameters } from '../../../../test/support/job-xml';
import { anyText, SEEDED } from '../../../../test/support/property';
import { makeCopy } from '../copy/job-copy';
import { readCopy } from '../copy/live-job';
import { readJobFacts } from '../facts/job-facts';
import { append, child, parseXml, textOf, writeXml } from './xml';

const copySpecFor = (configXml: string) => ({
  configXml,
  stamp: { installationId: 'i', jobId: 1, versionId: 2, name: 'app' },
  triggerToken: 't',
  declare: {},
  mayRerun: true,
});

describe('XML', () => {
  it('keeps any text and attribute through writing and reading', () => {
    fc.assert(
      fc.property(anyText, anyText, (text, attribute) => {
        const root = parseXml('<project/>');
        append(root, 'a', text).setAttribute('b', attribute);
        const written = writeXml(root);
        expect(written).not.toMatch(/[^\P{Cc}\t\n]/u);
        const read = parseXml(written);
        expect([textOf(read, 'a'), child(read, 'a').getAttribute('b')]).toEqual([text, attribute]);
        expect(writeXml(parseXml(`\uFEFF${written.replaceAll('\n', '\r\n')}`))).toBe(written);
      }),
      SEEDED,
    );
  });

  it('passes what it does not know into a copy unchanged', () => {
    fc.assert(
      fc.property(anyText, (text) => {
        const root = parseXml('<project><publishers><x.Y plugin="x@1"><!-- why --></x.Y></publishers></project>');
        append(child(root, 'publishers', 'x.Y'), 'setting', text);
        const recipe = copySpecFor(writeXml(root));
        const copy = readCopy(makeCopy(recipe), 'app');
        expect(writeXml(child(parseXml(copy.xml), 'publishers'))).toBe(writeXml(child(root, 'publishers')));
        expect([copy.stamp, copy.hasMarker]).toEqual([{ ...recipe.stamp, adopted: false }, true]);
      }),
      SEEDED,
    );
  });

  // As Jenkins 2.568.2 writes the lists of jobs that a Groovy script made.
  it.each([
    ['java.util.Arrays$ArrayList', '<a class="hudson.model.ParameterDefinition-array">$1</a>'],
    ['java.util.Collections$UnmodifiableRandomAccessList', '<c class="list">$1</c><list reference="../c"/>'],
    ['singleton-list', '$1'],
  ])('reads and adds to parameters in a %s', (type, content) => {
    const list = `<parameterDefinitions class="${type}">${content}</parameterDefinitions>`;
    const plain = freestyle('make', parameters('T'));
    const xml = plain.replace(/<parameterDefinitions>(.*)<\/parameterDefinitions>/, list);
    expect(readJobFacts(parseXml(xml)).parameters).toMatchObject([{ name: 'T', type: 'string' }]);
    expect(makeCopy(copySpecFor(xml))).toBe(makeCopy(copySpecFor(plain)));
  });

  it.each(['', 'text', '<a><b></a>', '<a>&nbsp;</a>', '<!DOCTYPE a [<!ENTITY e "x">]><a>&e;</a>', '<a/><b/>'])(
    'refuses %j',
    (text) => expect(() => parseXml(text)).toThrow('is not well-formed XML'),
  );
});
