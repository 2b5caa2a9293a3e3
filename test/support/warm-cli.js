// Runs `jsched` commands in processes that are used again, one command at a time. warm-cli-host.js is their program.
// This file is JavaScript so that the test runtime loads it once, and a worker's test files share the processes.
const { fork } = require('node:child_process');

const END_OF_OUTPUT = '\x04end of the command\x04';
const idle = new Set();

function startHost() {
  const options = { execArgv: [], env: {}, stdio: ['ignore', 'pipe', 'pipe', 'ipc'] };
  const host = fork(require.resolve('./warm-cli-host.js'), [END_OF_OUTPUT], options);
  for (const stream of [host.stdout, host.stderr]) stream.setEncoding('utf8');
  return host.on('exit', () => idle.delete(host));
}

const handlesOf = (host) => [host, host.channel, host.stdout, host.stderr];

/** `ended` gives the exit code and the output, as a new process would. `abort` kills a command that still runs. */
function runInWarmProcess(main, words, cwd, env) {
  const [host = startHost()] = idle;
  idle.delete(host);
  for (const handle of handlesOf(host)) handle.ref();
  const result = { code: undefined, stdout: '', stderr: '' };
  let running = true;
  const ended = new Promise((resolve) => {
    const finish = () => {
      running = false;
      host.off('close', onClose).off('message', onCode);
      for (const name of ['stdout', 'stderr']) {
        host[name].removeAllListeners('data');
        result[name] = result[name].replace(END_OF_OUTPUT, '');
      }
      resolve(result);
    };
    const finishIfComplete = () => {
      if (result.code === undefined || ![result.stdout, result.stderr].every((it) => it.endsWith(END_OF_OUTPUT)))
        return;
      finish();
      for (const handle of handlesOf(host)) handle?.unref();
      if (host.connected) idle.add(host);
    };
    const onCode = ({ code }) => ((result.code = code), finishIfComplete());
    // The command has called `process.exit`, or crashed.
    const onClose = (code) => ((result.code = code), finish());
    host.on('close', onClose).on('message', onCode);
    for (const name of ['stdout', 'stderr'])
      host[name].on('data', (text) => ((result[name] += text), finishIfComplete()));
  });
  host.send({ main, words, cwd, env });
  return { ended, abort: () => running && host.kill('SIGKILL') };
}

module.exports = { runInWarmProcess };
