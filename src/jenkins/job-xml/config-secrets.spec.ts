import { freestyle, git, pipeline } from '../../../test/support/job-xml';
import { hideSecrets, restoreSecrets, secretValues } from './config-secrets';
import { parseXml, writeXml } from './dom/xml';

test.each([
  [pipeline("properties([parameters([password(name: 'S', defaultValue: 'hush')])])"), ['hush']],
  [pipeline(`pipeline { parameters { password defaultValue: "hu\\"sh", description: "$x", name: 'S' } }`), ['hu"sh']],
  [pipeline("input(parameters: [password(name: 'S', defaultValue: 'a://b:hush@c')])"), ['a://b:hush@c']],
  [pipeline("git 'https://a:hush1@one/x'\ngit 'https://a:hush2@one/y'"), ['hush1', 'hush2']],
  [freestyle('true', git('https://bob:hush@example.com/app.git', 'main')), ['hush']],
  [freestyle('true', '<authToken>hush</authToken>'), ['hush']],
  [freestyle('curl https://bob:$TOKEN@example.com ssh://git@example.com:22/app'), []],
  [pipeline("// password(name: 'S', defaultValue: 'x')\nstring(name: 'S', defaultValue: 'open')"), []],
])('the secrets of %s are hidden, and kept when that is saved again', (xml, secrets) => {
  expect(secretValues(parseXml(xml))).toEqual(secrets);
  const shown = hideSecrets(xml);
  expect(secretValues(parseXml(shown))).toEqual(secrets.map(() => '********'));
  expect(writeXml(parseXml(restoreSecrets(shown, xml)))).toBe(writeXml(parseXml(xml)));
});

test("a URL's hidden password doesn't follow it to another host", () => {
  const xml = freestyle('curl https://bob:hush@one/');
  expect(() => restoreSecrets(hideSecrets(xml).replace('@one', '@two'), xml)).toThrow('write the value');
});
