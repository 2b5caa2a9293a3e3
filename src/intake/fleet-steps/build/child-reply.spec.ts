import { replyAbout } from './child-reply';

const child = { job: 'app', number: 3, childId: 7, until: 'ended', note: 'Scheduling', request: 'x', reason: null };
const startedAt = new Date();

it.each([
  [{ status: 'queued' }, null, { state: 'queued', log: 'Scheduling', waiting: { reason: 'awaiting_child' } }],
  [{ status: 'running', startedAt }, 'queued', { state: 'started', log: 'Starting building: app #3' }],
  // A rerun of the child is no second start.
  [{ status: 'queued', startedAt }, 'started', { state: 'started', log: undefined }],
  [{ status: 'unstable', startedAt }, 'queued', { log: 'Starting building: app #3\nBuild app #3 completed: UNSTABLE' }],
  [
    { status: 'lost', reason: 'gone' },
    'queued',
    { log: 'Build app #3 completed: FAILURE (gone)', value: { result: 'FAILURE' } },
  ],
  [{ status: 'aborted' }, 'queued', { fail: 'Build of app was cancelled' }],
  [{ status: null }, 'started', { fail: 'app: its build 7 was deleted' }],
  [{ status: 'running', startedAt, until: 'started' }, null, { state: 'started', waiting: undefined }],
])('of a child %j, a step that knows it as %s is told %j', (columns, told, reply) =>
  expect(replyAbout({ ...child, startedAt: null, ...columns }, told)).toMatchObject(reply),
);
