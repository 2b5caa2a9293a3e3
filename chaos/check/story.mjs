// Writes small records by hand, for the checker's tests. Times are seconds from the start of the run.
const ZERO = Date.UTC(2030, 0, 1);
const at = (seconds) => ZERO + seconds * 1000;
const iso = (seconds) => new Date(at(seconds)).toISOString();

const RESULTS = { succeeded: 'SUCCESS', failed: 'FAILURE', aborted: 'ABORTED' };
const JOBS = {
  compile: { onLoss: 'rerun', lossTimeout: 30 },
  publish: { onLoss: 'never', lossTimeout: 30 },
  deploy: { onLoss: 'never', lossTimeout: 30, serial: true },
  ship: { onLoss: 'rerun', lossTimeout: 30, needsHook: true, child: 'publish' },
};

/** Two controllers with one slot each. Whatever is left unsaid goes well. */
export class Story {
  records = {
    startedAt: at(0),
    endedAt: at(200),
    settings: { downAfterMs: 6000, triggerGraceMs: 14_000, keepOutMs: 2000 },
    jobs: JOBS,
    submissions: [],
    cancels: [],
    answers: [],
    webhooks: [],
    spells: [],
    hostile: { played: [], leftOpen: 0 },
    controllers: Object.fromEntries(
      ['a', 'b'].map((name) => [
        name,
        { executors: 1, labels: [name], executions: [], holds: [], triggers: [], arrivals: [] },
      ]),
    ),
  };

  #builds = 0;

  fault(effect, target, from, to) {
    this.records.spells.push({ kind: effect, effect, target, from: at(from), to: at(to) });
  }

  /**
   * Each attempt is `{on, from, to, status}`. Its `trigger` and `ran` change what the controller saw; null is nothing.
   * With `lock`, its `inside` is the span in which it held that. A build with a `parent` has no caller.
   */
  build({ job = 'compile', sent = 0, label = null, cancelled, attempts = [{}], status, lock, parent } = {}) {
    const { submissions, cancels, answers } = this.records;
    const id = ++this.#builds;
    const ref = parent ? `r${parent.id}-child` : `r${id}`;
    const tries = [{ sentAt: at(sent), answeredAt: at(sent + 0.01), status: 202, id }];
    if (!parent) submissions.push({ ref, job, priority: 5, label, tries });
    const answer = { at: at(sent), id, status: 'queued', waiting: { reason: 'next', message: 'it is next' } };
    answers.push(answer);
    if (cancelled) cancels.push({ id, at: at(cancelled) });

    const told = attempts.map((attempt, index) => this.#attempt({ id, ref, lock, number: index + 1 }, sent, attempt));
    const final = status ?? told.at(-1).status;
    const types = told.flatMap(({ startedAt }) => [...(startedAt ? ['started'] : []), 'requeued']).slice(0, -1);
    const finishedAt = told.at(-1)?.finishedAt ?? iso(sent + 1);
    const webhooks = [...types, final].map((type, index) => {
      const now = { started: 'running', requeued: 'queued' }[type] ?? type;
      const data = { id, parameters: { REF: ref }, status: now, attempts: told, createdAt: iso(sent), finishedAt };
      return { at: Date.parse(finishedAt), taken: true, body: { type: `build.${type}`, sequence: index + 1, data } };
    });
    this.records.webhooks.push(...webhooks);
    return { id, tries, answer, webhooks };
  }

  /** One more execution of a build's first attempt, which no trigger asked for. */
  runsAgain({ id }, on, from, to, rest = {}) {
    const original = this.records.controllers[on].executions.find(({ parameters }) => parameters.REF === `r${id}`);
    this.#execute(on, { ...original, from, to, result: 'ABORTED', endedBy: 'user', ...rest });
  }

  /** Both controllers serve a last build, as at the end of a real run. */
  finish() {
    for (const on of ['a', 'b']) this.build({ sent: 190, label: on, attempts: [{ on }] });
    return this.records;
  }

  #attempt({ id, ref, lock, number }, sent, attempt) {
    const { on = 'a', from = sent + 0.1, to = from + 1, status = 'succeeded', trigger = {}, ran = {} } = attempt;
    const { arrivals, triggers, holds } = this.records.controllers[on];
    const marker = `jsched-test-${id}-${number}-abcd`;
    for (const each of trigger === null ? [] : [trigger].flat()) {
      arrivals.push({
        at: at(each.at ?? from + 0.01),
        ref,
        marker,
        sender: each.sender ?? 'x',
        faults: each.faults ?? {},
      });
      triggers.push({ cause: marker, status: each.status ?? 201 });
    }
    const usual = { from: from + 0.02, to, result: RESULTS[status] ?? 'SUCCESS', endedBy: 'script' };
    const execution =
      ran &&
      this.#execute(on, {
        parameters: { REF: ref, LOCK: lock },
        causes: [marker],
        queueId: id * 10 + number,
        ...usual,
        ...ran,
      });
    if (attempt.inside) {
      const [entered, left] = attempt.inside.map(at);
      holds.push({ executionId: execution.number, args: { resource: lock }, from: entered, to: left ?? null });
    }
    const times = { createdAt: iso(from), startedAt: ran && iso(from), finishedAt: iso(to) };
    return { number, controller: on, status, execution, ...times };
  }

  #execute(on, { from, to, ...rest }) {
    const { executions } = this.records.controllers[on];
    const number = executions.length + 1;
    executions.push({ ...rest, id: number, number, startedAt: at(from), finishedAt: to === null ? null : at(to) });
    return { number };
  }
}
