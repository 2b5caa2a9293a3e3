import { strToU8, zipSync } from 'fflate';
import { compareVersionNumbers, readPluginFile } from './plugin-file';

const zip = (text: string, path = 'META-INF/MANIFEST.MF') => Buffer.from(zipSync({ [path]: strToU8(text) }));
const GIT = 'Short-Name: git\nPlugin-Version: 5.10\n';

it.each([
  ['plain lines', GIT, {}],
  ['CRLF', `${GIT}Jenkins-Version: 2.479.3\n`.replaceAll('\n', '\r\n'), { requiredCore: '2.479.3' }],
  ['a folded line', 'Short-Name: g\r\n it\r\nPlugin-Version: 5.\r\n 10\r\n', {}],
  ['fields that end alike', `Long-Short-Name: no\nOld-Plugin-Version: 1\n${GIT}`, {}],
  ['a private build', GIT.replace('5.10', '5.10-SNAPSHOT (private-me) '), { version: '5.10-SNAPSHOT (private-me)' }],
])('reads a manifest with %s', (_, manifest, expected) =>
  expect(readPluginFile(zip(manifest))).toEqual({ name: 'git', version: '5.10', requiredCore: null, ...expected }),
);

it.each([
  ['nothing', Buffer.of(), 'download it again'],
  ['a web page', Buffer.from('<html>Not Found</html>'), 'download it again'],
  ['half a file', zip(GIT).subarray(0, 80), 'download it again'],
  ['another archive', zip(GIT, 'README'), 'no Jenkins plugin'],
  ['a library', zip('Manifest-Version: 1.0\n'), 'no Jenkins plugin'],
  ['a manifest without a version', zip('Short-Name: git\nPlugin-Version:\nOther: 1\n'), 'no Jenkins plugin'],
  ['a path for a name', zip(GIT.replace('git', '../git')), 'no Jenkins plugin'],
  ['a huge manifest', zip(GIT + 'x'.repeat(2 ** 20)), 'no Jenkins plugin'],
])('refuses %s', (_, bytes, words) => expect(() => readPluginFile(bytes)).toThrow(words));

it('orders versions by their numbers', () => {
  const ordered = ['2.9', '2.10', '2.10.1', '2.100', '987.v1a', '1254.v0b'];
  expect(ordered.toReversed().sort(compareVersionNumbers)).toEqual(ordered);
});
