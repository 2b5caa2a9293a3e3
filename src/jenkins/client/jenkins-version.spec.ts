import { whyUnsupported } from './jenkins-version';

it.each([
  ['1.651.3', false],
  ['2.60.3', false],
  ['2.413', false],
  ['2.414', true],
  ['2.414.1', true],
  ['2.414.3.8', true],
  ['2.440.3-SNAPSHOT (private-1a2b3c)', true],
  ['2.1000', true],
])('Jenkins %s is supported: %s', (version, supported) => {
  expect(whyUnsupported(version) === null).toBe(supported);
});
