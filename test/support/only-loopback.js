// Preloaded into an instance: a connection to any other machine ends the process before it is made.
const { Socket } = require('node:net');

const connect = Reflect.get(Socket.prototype, 'connect');
Socket.prototype.connect = function (...given) {
  const [first, second] = given.flat();
  const host = typeof first === 'object' ? first.host : typeof second === 'string' ? second : undefined;
  if (host && !/^(127(\.\d+){3}|localhost)$/.test(host)) {
    console.error(`It tried to connect to ${host}.`);
    process.exit(99);
  }
  return connect.apply(this, given);
};
