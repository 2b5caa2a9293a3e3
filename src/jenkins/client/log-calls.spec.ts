import { ContractController } from '../../../test/contract/contract-controller';
import { AWKWARD_LOG } from '../../../test/stories/versions';
import { onCleanup } from '../../../test/support/cleanup';
import { freestyle } from '../../../test/support/job-xml';
import { JenkinsClient } from './jenkins-client';
import { LOG_START, type LogCursor, type LogPiece } from './log-calls';
import { PlainLogDecoder } from './plain-log';

it.each(['2.414.3', '2.528.3'])('reads all of a log on %s, wherever a read is broken off', async (version) => {
  const jenkins = await ContractController.simulate({ version });
  const client = new JenkinsClient({ url: jenkins.url, username: 'admin', secret: jenkins.token, caCertificate: null });
  onCleanup(() => (client.close(), jenkins.close()));
  const run = `${await jenkins.create('job', freestyle(AWKWARD_LOG))}/1`;
  await jenkins.trigger('/job/job');
  await jenkins.logged(run, '25000');
  const read = async (cursor: LogCursor) => {
    const pieces: LogPiece[] = [];
    for await (const piece of client.logs.read({ job: 'job', number: 1 }, cursor)) pieces.push(piece);
    return pieces;
  };
  const textOf = (pieces: LogPiece[]) => Buffer.concat(pieces.map(({ bytes }) => bytes)).toString();

  const pieces = await read(LOG_START);
  expect(textOf(pieces)).toContain('\n25000\n');
  for (let step = 0; step < 13; step++) {
    await jenkins.pass(100);
    pieces.push(...(await read(pieces.at(-1).cursor)));
  }
  expect(textOf(pieces).slice(-20)).toBe('the last whole line\n');
  expect(pieces.at(-1).cursor.taken).toBe(0);

  await jenkins.send('POST', `${run}/stop`);
  await jenkins.finished(run);
  const whole = (await jenkins.log(run)).replaceAll('\r\n', '\n');
  for (const [index, { cursor }] of pieces.entries())
    expect(textOf([...pieces.slice(0, index + 1), ...(await read(cursor))])).toBe(whole);
});

it('decodes a plain log alike wherever it is cut', () => {
  const sent = Buffer.from('by \u001b[8mha:////AB+/cd==\u001b[0madmin\r\n\u001b[31m构\u001b[0m\r\r\na\rb\r\nend');
  for (let cut = 0; cut <= sent.length; cut++) {
    const decoder = new PlainLogDecoder();
    const lines = Buffer.concat([decoder.write(sent.subarray(0, cut)), decoder.write(sent.subarray(cut))]);
    expect([String(lines), String(decoder.rest)]).toEqual(['by admin\n\u001b[31m构\u001b[0m\r\na\rb\n', 'end']);
  }
});
