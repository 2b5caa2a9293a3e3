import DataLoader from 'dataloader';

const MAX_BATCH_SIZE = 100;
/** A batch that waits for a lock holds up the next no longer than this. */
const BATCH_WAIT_TIMEOUT_MS = 100;

/**
 * Does the work of many callers in one go. A batch begins when the one before has ended, so the busier the process or
 * the store, the larger it is. `run` gives its outputs in the order of the inputs. An Error among them is thrown to that one caller.
 */
export function batched<Input, Output>(
  run: (inputs: readonly Input[]) => Promise<(Output | Error)[]>,
): (input: Input) => Promise<Output> {
  let last = Promise.resolve();
  const loader = new DataLoader<Input, Output>(
    (inputs) => {
      const outputs = run(inputs);
      last = new Promise((resolve) => {
        const timer = setTimeout(resolve, BATCH_WAIT_TIMEOUT_MS).unref();
        const end = () => resolve(clearTimeout(timer));
        outputs.then(end, end);
      });
      return outputs;
    },
    {
      cache: false,
      maxBatchSize: MAX_BATCH_SIZE,
      batchScheduleFn: (begin) => void last.then(() => setImmediate(begin)),
    },
  );
  return (input) => loader.load(input);
}
