import { createHash, randomBytes } from 'node:crypto';
import { FileTrigger } from '../../../src/jenkins/client/file-trigger';
import { JenkinsHttp } from '../../../src/jenkins/client/jenkins-http';
import { jobPath } from '../../../src/jenkins/syntax/job-name';
import { realRepository, scmPipeline } from '../../stories/repositories';
import { accessTo, bodyOf } from '../../support/api';
import { byHand } from '../../support/by-hand';
import { freestyle, git, pipeline, typedParameters } from '../../support/job-xml';
import { slowly } from '../real-jenkins';
import { type Side, twin, twins } from './twin';

const BYTES = Buffer.concat([Buffer.from('\ufeffa\r\nb\r--\0'), randomBytes(3 * 1024 * 1024)]);
const SMALL = BYTES.subarray(0, 100);
const sha256 = (bytes: Buffer) => createHash('sha256').update(bytes).digest('hex');
const digestOf = (path: string) => `$(sha256sum < ${path} | cut -c1-64)`;

type Files = Record<string, [name: string, bytes: Buffer]>;

/** Starts the job's next build, on the fleet's controller `on`, and gives what it has seen. */
async function seenWith(side: Side, job: string, on: 'a' | 'b', files: Files, parameters = {}) {
  const { api, controllers } = side;
  if (api) {
    const ids = {};
    for (const [parameter, [name, bytes]] of Object.entries(files)) {
      const upload = api.post('/uploads').query({ name }).type('application/octet-stream').send(bytes);
      ids[parameter] = bodyOf(await upload, 201).id;
    }
    const { number } = await api.submit(job, { parameters, files: ids, requires: { labels: `twin-${on}` } });
    return outcomeOf(side, job, number);
  }
  const { nextBuildNumber, property } = await controllers[0].json(
    jobPath(job),
    'nextBuildNumber,property[parameterDefinitions[name]]',
  );
  const verb = property.some((it) => it.parameterDefinitions) ? 'buildWithParameters' : 'build';
  const body = new FormData();
  for (const [parameter, [name, bytes]] of Object.entries(files)) body.set(parameter, new Blob([bytes]), name);
  const query = new URLSearchParams({ ...parameters, delay: '0sec' });
  expect((await controllers[0].send(`${jobPath(job)}/${verb}?${query}`, { method: 'POST', body })).status).toBe(201);
  return outcomeOf(side, job, nextBuildNumber);
}

async function outcomeOf(side: Side, job: string, number: number) {
  const run = await side.find(job, number);
  return [await run.ended(), ...(await run.seen())];
}

describe('file parameters', () => {
  twin(
    'are put in a freestyle workspace, beside values in any script',
    async (side) => {
      const declared = typedParameters({ File: { ZIP: '', 'in/数据.bin': '' }, String: { NOTE: '' } });
      const script = `echo "seen $ZIP, $NOTE, ${digestOf('ZIP')}, ${digestOf('in/数据.bin')}"`;
      await side.save(side.name('job'), freestyle(script, declared));
      const files: Files = { ZIP: ["../报告 'v2'; 1%.zip", BYTES], 'in/数据.bin': ['empty', Buffer.of()] };
      return seenWith(side, side.name('job'), 'a', files, { NOTE: '说明 é' });
    },
    ['SUCCESS', `报告 'v2'; 1%.zip, 说明 é, ${sha256(BYTES)}, ${sha256(Buffer.of())}`],
  );

  twin(
    "replace a repository's file for one build only",
    async (side) => {
      const { url, push } = await realRepository();
      push({ CONF: 'usual' });
      const extra = typedParameters({ File: { CONF: '' } }) + git(url, '*/main');
      const job = side.name('job');
      await side.save(job, freestyle('echo "seen $(cat CONF) ${CONF:-unset}"', extra));
      return [
        await seenWith(side, job, 'a', { CONF: ['my.conf', Buffer.from('mine')] }),
        await seenWith(side, job, 'a', {}),
      ];
    },
    [
      ['SUCCESS', 'mine my.conf'],
      ['SUCCESS', 'usual unset'],
    ],
  );

  twin(
    'of the plugin reach a Declarative script, on a controller that has never run it',
    async (side) => {
      const script = `pipeline {
        agent any
        parameters {
          base64File 'SMALL'
          stashedFile(name: 'LARGE', description: 'big')
        }
        stages { stage('use') { when { expression { params.SMALL } }
          steps {
            unstash 'LARGE'
            withFileParameter('SMALL') { sh 'echo "seen $SMALL_FILENAME ${digestOf('"$SMALL"')} $LARGE_FILENAME ${digestOf('LARGE')}"' }
          }
        } }
      }`;
      const job = side.name('job');
      await side.save(job, pipeline(script));
      const files: Files = { SMALL: ['小.txt', SMALL], LARGE: ['a b.tar', BYTES] };
      return [await seenWith(side, job, 'a', {}), await seenWith(side, job, 'b', files)];
    },
    [['SUCCESS'], ['SUCCESS', `小.txt ${sha256(SMALL)} a b.tar ${sha256(BYTES)}`]],
  );

  twin(
    'are declared by a Jenkinsfile in a repository',
    async (side) => {
      const { url, push } = await realRepository();
      const declare = "properties([parameters([base64File('SMALL'), file(name: 'CORE')])])";
      push({ Jenkinsfile: `${declare}\necho "seen \${[params.SMALL, env.SMALL_FILENAME, env.CORE]}"` });
      const job = side.name('job');
      await side.save(job, scmPipeline(url));
      const files: Files = { SMALL: ['s.bin', SMALL], CORE: ['c.bin', SMALL] };
      return [await seenWith(side, job, 'a', {}), await seenWith(side, job, 'b', files)];
    },
    [
      ['SUCCESS', '[null, null, null]'],
      ['SUCCESS', `[${SMALL.toString('base64')}, s.bin, c.bin]`],
    ],
  );

  twin(
    'are passed to a child by the step build',
    async (side) => {
      const [parent, child] = [side.name('parent'), side.name('child')];
      const declared = typedParameters({ Base64File: { SMALL: '' } }).replaceAll(
        'hudson.model.Base64',
        'io.jenkins.plugins.file__parameters.Base64',
      );
      const use = `node { withFileParameter('SMALL') { sh 'echo "seen ${digestOf('"$SMALL"')} \${SMALL_FILENAME:-unnamed}"' } }`;
      await side.save(child, pipeline(use, declared), { on: 1 });
      const passed = "[base64File(name: 'SMALL', base64: params.SMALL)]";
      await side.save(parent, pipeline(`build job: '${child}', quietPeriod: 0, parameters: ${passed}`, declared));
      return [await seenWith(side, parent, 'a', { SMALL: ['s.bin', SMALL] }), await outcomeOf(side, child, 1)];
    },
    [['SUCCESS'], ['SUCCESS', `${sha256(SMALL)} unnamed`]],
  );

  it('are not found by a later build that is sent none, on any controller', async () => {
    const { api } = twins;
    const job = `leftover-${randomBytes(3).toString('hex')}`;
    await api.saveJob(job, freestyle('echo "seen $(ls)."', typedParameters({ File: { ZIP: '' } })), { warmUp: 0 });
    const logOn = async (name: string, files?: object) => {
      const { id } = await api.submit(job, { files, requires: { labels: `twin-${name}` } });
      await slowly(async () => (await api.read(`/builds/${id}`)).finishedAt);
      return api.log({ id });
    };
    const upload = api.post('/uploads?name=a').type('application/octet-stream').send(SMALL);
    expect(await logOn('a', { ZIP: bodyOf(await upload, 201).id })).toContain('\nseen ZIP.\n');
    for (const name of 'ab') expect(await logOn(name)).toMatch(/\nNo file was sent for ZIP[^]*\nseen \.\n/);
  });

  it('start nothing if their trigger breaks off', async () => {
    const { plain } = twins;
    const job = `broken-${randomBytes(3).toString('hex')}`;
    await byHand(plain, `/createItem?name=${job}`, freestyle('true', typedParameters({ File: { ZIP: '' } })));
    const { url, username, apiToken } = accessTo(plain);
    const http = new JenkinsHttp({ url, username, secret: apiToken, caCertificate: null });
    const begin = async () => {
      const read = async function* () {
        yield BYTES;
      };
      const trigger = new FileTrigger(http, `/job/${job}/buildWithParameters`, [{ parameter: 'ZIP', name: 'a', read }]);
      await trigger.filesSent;
      return trigger;
    };
    (await begin()).abandon();
    await (await begin()).finish([]);
    http.close();
    const read = () => plain.json(`/job/${job}`, 'inQueue,builds[result,actions[parameters[name]]]');
    const { builds } = await slowly(async () => {
      const state = await read();
      return !state.inQueue && state.builds[0]?.result && state;
    });
    expect(builds.map(({ actions }) => actions.flatMap((it) => it.parameters ?? []))).toMatchObject([
      [{ name: 'ZIP' }],
    ]);
  });
});
