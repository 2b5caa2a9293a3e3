import { classifyExecutions } from './classify-executions';
import { certainResult, endingOfExecution } from './execution-outcome';
import { endingWhenDown } from './loss-settler';
import { isLastRefusal } from './refusal-handler';

describe("an execution's end", () => {
  const NO_RESUME = 'shutting down controller and build is marked to not resume\n';

  it.each([
    ['freestyle', 'ABORTED', 5, null, false, '', 'aborted'],
    ['freestyle', 'ABORTED', 5, null, true, '', 'lost'],
    ['freestyle', 'ABORTED', 5, 'Aborted by admin', true, '', 'aborted'],
    ['freestyle', 'FAILURE', 5, null, true, '', 'failed'],
    ['pipeline', 'FAILURE', 0, null, true, '+ sleep 9\n', 'lost'],
    ['pipeline', 'FAILURE', 0, null, true, 'Finished: FAILURE\n', 'failed'],
    ['pipeline', 'FAILURE', 5, null, true, '', 'failed'],
    ['pipeline', 'FAILURE', 0, null, true, null, 'lost'],
    ['pipeline', 'ABORTED', 5, null, true, NO_RESUME, 'lost'],
    ['pipeline', 'ABORTED', 5, null, true, 'Timeout has been exceeded\n', 'aborted'],
    ['freestyle', 'FAILURE', 0, null, true, null, 'lost'],
    ['pipeline', 'FAILURE', 5, null, true, 'ERROR: Cannot resume build because\nFinished: FAILURE\n', 'lost'],
    ['pipeline', 'FAILURE', 5, null, false, 'ERROR: Cannot resume build because\nFinished: FAILURE\n', 'failed'],
    ['pipeline', 'FAILURE', 5, null, true, 'ERROR: no\nFinished: FAILURE\n', 'failed'],
    ['pipeline', 'NOT_BUILT', 5, null, false, '', 'aborted'],
    ['pipeline', 'SUCCESS', 5, null, true, '', 'succeeded'],
  ] as const)(
    '%s %s after %i ms, by %s, restarted %s, log %j: %s',
    (kind, result, durationMs, interruption, restarted, logTail, expected) => {
      const ending = endingOfExecution(
        { result, durationMs, interruption },
        { pipeline: kind === 'pipeline', restarted, logTail },
        'c',
      );
      expect(ending.kind === 'result' ? ending.result : ending.kind).toBe(expected);
    },
  );
});

describe('a result without its log', () => {
  it.each([
    [true, 'SUCCESS', 5, null, 'succeeded'],
    [true, 'FAILURE', 5, null, 'failed'],
    [true, 'FAILURE', 0, null, null],
    [true, 'ABORTED', 5, null, null],
    [true, 'ABORTED', 5, 'Aborted by admin', 'aborted'],
    [false, 'ABORTED', 5, null, 'aborted'],
  ] as const)('Pipeline %s, %s after %i ms, by %s: %s', (pipeline, result, durationMs, interruption, expected) =>
    expect(certainResult({ result, durationMs, interruption }, { pipeline, restarted: false })).toBe(expected),
  );
});

describe('an attempt on a controller that is down', () => {
  it.each([
    [false, 'never', false, 0, 'withdrawn'],
    [true, 'rerun', false, 0, 'lost'],
    [true, 'rerun', true, 599_000, undefined],
    [true, 'rerun', true, 600_000, 'lost'],
    [true, 'never', false, 599_000, undefined],
    [true, 'never', false, 600_000, 'lost'],
  ] as const)(
    'sent %s, %s, rerunsSuspended %s, after %i ms: %s',
    (sent, onLoss, rerunsSuspended, downForMs, expected) => {
      const attempt = { sentAt: sent ? new Date() : null, onLoss, outcome: null };
      expect(endingWhenDown(attempt, { name: 'c', problem: '', rerunsSuspended, downForMs }, 600)?.kind).toBe(expected);
    },
  );
});

describe('refusals', () => {
  it.each([
    [5, [1], false],
    [6, [1], true],
    [29, [1, 2], false],
    [30, [1, 2], true],
  ])('%i by one of %j are the last: %s', (count, fitting, expected) =>
    expect(isLastRefusal(Array(count).fill(1), fitting)).toBe(expected),
  );
});

describe('the classification of executions', () => {
  const attempt = { marker: 'us-1', job: 'job', slots: 1, executionNumber: 7 };
  const run = (marker: string | null, number: number, executors = 1) => ({
    marker,
    ref: { job: 'job', number },
    queueId: null,
    executors,
  });

  it.each([
    ['our execution', run('us-1', 7), 0, 0],
    ['ours, on more executors than it has slots', run('us-1', 7, 3), 2, 0],
    ['a node block of ours', run(null, 7), 0, 0],
    ['a second execution of the attempt', run('us-1', 8), 1, 1],
    ['a closed attempt', run('us-0', 6, 0), 1, 1],
    ['one that closed since the poll', run('us-2', 9), 0, 0],
    ["another scheduler's", run('them-1', 8), 1, 0],
    ["a person's", run(null, 8, 2), 2, 0],
  ])('counts %s', (_, execution, otherLoad, stale) => {
    const classified = classifyExecutions({ running: [execution], queue: [] }, [attempt], 'us-', [
      { ...attempt, marker: 'us-2', executionNumber: 9 },
    ]);
    expect([classified.otherLoad, classified.staleExecutions.length]).toEqual([otherLoad, stale]);
  });

  it.each([
    ['wholly on an agent', run(null, 8, 0), 0],
    ['partly on the built-in node', run(null, 8, 2), 2],
  ])("counts a person's execution that runs %s", (_, execution, otherLoad) =>
    expect(classifyExecutions({ running: [execution], queue: [], hasAgents: true }, [], 'us-', [])).toMatchObject({
      otherLoad,
    }),
  );

  it.each([
    ['that is awaited', null, 0],
    ['that is replayed behind its execution', 7, 1],
  ])('counts an item %s', (_, executionNumber, stale) => {
    const queue = [{ id: 1, why: '', marker: 'us-1' }];
    expect(
      classifyExecutions({ running: [], queue }, [{ ...attempt, executionNumber }], 'us-', []).staleItems,
    ).toHaveLength(stale);
  });
});
