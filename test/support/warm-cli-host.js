// The process that warm-cli.js sends commands to. For each it sets the arguments, folder and environment, and runs the
// built main.js again. A command is over when Node would exit, that is, when it has nothing left to wait for.
const http = require('node:http');
const https = require('node:https');

const END_OF_OUTPUT = process.argv[2];

function reportEnd() {
  const code = process.exitCode ?? 0;
  process.exitCode = undefined;
  process.removeAllListeners('SIGINT');
  for (const { globalAgent } of [http, https]) globalAgent.destroy();
  for (const stream of [process.stdout, process.stderr]) stream.write(END_OF_OUTPUT);
  process.channel.ref();
  process.send({ code });
}

process.on('disconnect', () => process.exit());
process.on('message', ({ main, words, cwd, env }) => {
  process.chdir(cwd);
  for (const name of Object.keys(process.env)) delete process.env[name];
  Object.assign(process.env, env);
  process.argv = [process.execPath, main, ...words];
  process.channel.unref();
  process.once('beforeExit', reportEnd);
  delete require.cache[main];
  require(main);
});
