// Preloaded into an instance: from a SIGUSR2 on, its main thread does nothing while the file STALL_FILE exists.
const { existsSync, writeSync } = require('node:fs');

process.on('SIGUSR2', () => {
  writeSync(1, '{"msg":"stalled"}\n');
  while (existsSync(process.env.STALL_FILE)) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 20);
});
