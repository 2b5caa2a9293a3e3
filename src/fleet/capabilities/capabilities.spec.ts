import { mergeCapabilities } from './capabilities';

const NOTHING = { labels: [], languages: [], tools: {} };
const REPORTED = { labels: ['found'], languages: ['java'], tools: { jdk: ['17', '8'], node: ['20'] } };

it.each([
  ['nothing', {}, {}],
  ['labels', { labels: ['stated'] }, { labels: ['stated'] }],
  ['languages', { languages: ['go'] }, { languages: ['go'] }],
  ['a tool that was found', { tools: { jdk: ['21'] } }, { tools: { jdk: ['21'], node: ['20'] } }],
  ['another tool', { tools: { go: ['1.20'] } }, { tools: { go: ['1.20'], ...REPORTED.tools } }],
  ['a tool without versions', { tools: { jdk: [] } }, { tools: { node: ['20'] } }],
])('merges %s with what was reported, in a stable order', (_, stated, changes) =>
  expect(JSON.stringify(mergeCapabilities({ ...NOTHING, ...stated }, REPORTED))).toBe(
    JSON.stringify({ ...REPORTED, ...changes }),
  ),
);

it('goes by what was stated where nothing was reported', () =>
  expect(mergeCapabilities(REPORTED, null)).toEqual(REPORTED));
