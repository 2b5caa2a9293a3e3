import { readLiveJob } from './read-live-job';

it.each([
  ['a page', '<html><p>secret</b></html>', "an answer that is not a job's config.xml"],
  ['no text', '', "an answer that is not a job's config.xml"],
  ['text that speaks of a limit', 'over the limit of secret<a/>', "an answer that is not a job's config.xml"],
  [
    'a file that is too deep',
    '<a>'.repeat(300) + '</a>'.repeat(300),
    'a config.xml that is nested deeper than the limit of 200 elements',
  ],
])('refuses %s without quoting it', async (_, text, message) => {
  await expect(readLiveJob('tenant', text, 'app')).rejects.toMatchObject({ kind: 'garbled', message });
});
