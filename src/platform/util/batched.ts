import DataLoader from 'dataloader';

const MAX_BATCH_SIZE = 100;
/** A batch that waits for a lock holds up the next no longer than this. */
const BATCH_WAIT_TIMEOUT_MS = 100;

/**
 * Does the work of many callers in one go. A batch begins when the one before has ended, so the busier the process or
 * the store, the larger it is. `run` answers in the order of the questions. An Error among the answers is that caller's.
 */
export function batched<Question, Answer>(
  run: (questions: readonly Question[]) => Promise<(Answer | Error)[]>,
): (question: Question) => Promise<Answer> {
  let last = Promise.resolve();
  const loader = new DataLoader<Question, Answer>(
    (questions) => {
      const answers = run(questions);
      last = new Promise((resolve) => {
        const timer = setTimeout(resolve, BATCH_WAIT_TIMEOUT_MS).unref();
        const end = () => resolve(clearTimeout(timer));
        answers.then(end, end);
      });
      return answers;
    },
    {
      cache: false,
      maxBatchSize: MAX_BATCH_SIZE,
      batchScheduleFn: (begin) => void last.then(() => setImmediate(begin)),
    },
  );
  return (question) => loader.load(question);
}
