import { EventEmitter, once } from 'node:events';
import { copyFileSync, existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { accessTo } from './api.mjs';

const HOST = fileURLToPath(new URL('controller-host.mjs', import.meta.url));
const TOKEN = 'jenkins-token-for-tests';

function readLines(file) {
  const lines = existsSync(file) ? readFileSync(file, 'utf8').split('\n').slice(0, -1) : [];
  return lines.map((line) => JSON.parse(line));
}

/** A simulated Jenkins in a process of its own. Its name is one of its labels. */
export class ControllerProcess {
  /** The executions that it has reported so far. `records()` reads the complete ones from its disk. */
  executions = new Map();
  #answers = new EventEmitter();
  #orders = 0;

  constructor(sandbox, { name, port, executors, labels = [], loadHook }) {
    Object.assign(this, { sandbox, name, port, executors, loadHook, labels: [name, ...labels] });
    this.home = sandbox.directory(name);
  }

  /** The body of `PUT /controllers/{name}`. */
  get registration() {
    return {
      ...accessTo({ url: `http://127.0.0.1:${this.port}`, token: TOKEN }),
      capabilities: { labels: this.labels },
      loadHook: this.loadHook,
    };
  }

  async start() {
    const { sandbox, name, port, executors, home } = this;
    const options = JSON.stringify({ port, executors, home, token: TOKEN });
    this.process = sandbox.spawn(name, [process.execPath, HOST, options], { ipc: true });
    this.process.on('message', ({ id, result, execution }) => {
      if (execution) this.executions.set(execution.id, execution);
      else this.#answers.emit(String(id), result);
    });
    await once(this.#answers, 'ready');
  }

  /** The orders are listed in controller-host.mjs. */
  async order(order, argument) {
    const id = ++this.#orders;
    this.process.send({ id, order, argument }, () => undefined);
    const [result] = await Promise.race([once(this.#answers, String(id)), this.process.exited.then(() => [])]);
    return result;
  }

  async kill() {
    this.process.mayExit = true;
    await this.order('die');
    await this.process.exited;
  }

  backUp() {
    return this.order('backUp', join(this.home, 'backup.jsonl'));
  }

  /** Only while it is stopped. */
  restore() {
    copyFileSync(join(this.home, 'backup.jsonl'), join(this.home, 'disk.jsonl'));
  }

  executionOf(ref) {
    return [...this.executions.values()].findLast(({ parameters }) => parameters.REF === ref);
  }

  get busy() {
    return [...this.executions.values()].some(({ finishedAt }) => !finishedAt);
  }

  records() {
    const read = (name) => readLines(join(this.home, `${name}.jsonl`));
    const latest = (name) => [...new Map(read(name).map((line) => [line.id, line])).values()];
    const { executors, labels, loadHook } = this;
    return {
      executors,
      labels,
      loadHook,
      executions: latest('executions'),
      holds: latest('holds'),
      triggers: read('triggers'),
      arrivals: read('arrivals'),
    };
  }
}
