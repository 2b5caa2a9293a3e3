import { freestyle, pipeline, typedParameters } from '../support/job-xml';
import { until } from '../support/until';
import { FOLDER, Remote } from './remote';

const DECLARED = typedParameters({
  String: { T: '<description>Seconds</description><defaultValue>0</defaultValue>' },
  Boolean: { DRY: '<defaultValue>true</defaultValue>' },
  Password: { KEY: '' },
  Choice: { ENV: '<choices><string>test</string><string>live</string></choices>' },
});
const ARCHIVES =
  '<publishers><hudson.tasks.ArtifactArchiver><artifacts>*.txt</artifacts></hudson.tasks.ArtifactArchiver></publishers>';
const APP = freestyle(
  'echo made > out.txt\nsleep $T',
  `<description>构建</description><authToken>sesame</authToken>${DECLARED}${ARCHIVES}`,
);
const STUCK = freestyle('true', '<assignedNode>nowhere</assignedNode><canRoam>false</canRoam>');

const HEADERS = ['location', 'content-type', 'x-more-data'];
/** For these headers, only whether they are sent is compared. */
const SENT = ['x-error', 'x-text-size'];
/** For these fields, only the type is compared. */
const VARYING = /^(timestamp|duration|estimatedDuration|inQueueSince|buildableStartMilliseconds|queueId|why|crumb)$/;
/** Plugins add entries to `actions` that no client reads. */
const ofPlugin = (key: string, { _class = '' }) => key === 'actions' && !_class.startsWith('hudson.model.');

/** Sends a Jenkins what its clients send. Returns each answer, without what differs between any two runs. */
export async function tour(base: string, user: string, token: string, folder: string) {
  const remote = new Remote(base, token, user);
  const answers: Record<string, object> = {};
  const plain = (text: string) =>
    text
      .replaceAll(base, '')
      .replaceAll(folder, 'team')
      .replaceAll(user, 'user')
      .replace(/item\/\d+/, 'item/N');
  const steady = (key: string, value: unknown) => {
    if (value !== null && (VARYING.test(key) || (key === 'id' && typeof value === 'number'))) return typeof value;
    if (Array.isArray(value)) return value.filter((entry) => !ofPlugin(key, entry));
    return typeof value === 'string' ? plain(value) : value;
  };

  async function ask(title: string, line: string, { xml = '', as = remote } = {}) {
    const [method, path] = line.replace('~', `/job/${folder}`).split(' ');
    const request = as.send(method.toLowerCase(), path);
    const { status, headers, text } = await (xml ? request.type('text/xml; charset=utf-8').send(xml) : request);
    const isJson = status === 200 && text && headers['content-type']?.includes('json');
    const shown = HEADERS.filter((name) => headers[name] && (status === 200 || name === 'location'));
    answers[title] = {
      status,
      ...Object.fromEntries(
        shown.map((name) => [
          name,
          plain(name === 'location' ? new URL(headers[name], base).href : headers[name]).split(';')[0],
        ]),
      ),
      ...Object.fromEntries(
        SENT.filter((name) => headers[name] && [200, 400].includes(status)).map((name) => [name, true]),
      ),
      ...(isJson && { 'x-jenkins': Boolean(headers['x-jenkins']), json: JSON.parse(text, steady) }),
    };
    return /\/queue\/item\/\d+/.exec(headers.location)?.[0];
  }
  const reaches = (path: string, expected: object) => remote.reaches(path.replace('~', `/job/${folder}`), expected);
  const ENDED = { building: false, inProgress: false, result: expect.any(String) };

  await ask('root', 'GET /api/json?tree=mode,quietingDown,quietDownReason,useCrumbs,useSecurity,views[name,url]');
  await ask('me', 'GET /me/api/json?tree=id,fullName');
  await ask('whoAmI', 'GET /whoAmI/api/json');
  await ask('crumb', 'GET /crumbIssuer/api/json');
  await ask('no credentials', 'GET /api/json', { as: new Remote(base) });
  await ask('wrong token', 'GET /api/json', { as: new Remote(base, 'wrong', user) });
  await ask('bad tree', 'GET /api/json?tree=jobs[');
  await ask('unknown view', 'GET /view/none/api/json');
  await ask('plugins', 'GET /pluginManager/api/json?tree=plugins[active,enabled]{0,1}');
  await ask(
    'computer',
    'GET /computer/api/json?tree=busyExecutors,computer[idle,offline,offlineCause,offlineCauseReason,temporarilyOffline,oneOffExecutors,executors[idle,currentExecutable]{0,1}]',
  );

  await ask('create folder', `POST /createItem?name=${folder}`, { xml: FOLDER });
  await ask('create', 'POST ~/createItem?name=app', { xml: APP });
  await ask('create again', 'POST ~/createItem?name=app', { xml: APP });
  await ask('bad name', 'POST ~/createItem?name=a%3F', { xml: APP });
  await ask('bad XML', 'POST ~/createItem?name=bad', { xml: '<project>' });
  await ask('no such folder', 'POST ~/job/none/createItem?name=a', { xml: APP });
  await ask('create Pipeline', 'POST ~/createItem?name=flow', { xml: pipeline('echo "flowing"') });
  await ask('copy', 'POST ~/createItem?name=twin&mode=copy&from=app');
  await ask('copied', 'GET ~/job/twin/api/json?tree=buildable,description');
  await ask('copy nothing', 'POST ~/createItem?name=other&mode=copy&from=none');
  await ask('rename', 'POST ~/job/twin/doRename?newName=stuck');
  await ask('rename to a taken name', 'POST ~/job/stuck/doRename?newName=app');
  await ask('configure', 'POST ~/job/stuck/config.xml', { xml: STUCK });
  // Jenkins builds no copy until it has been saved in this way.
  for (const step of ['disable', 'enable']) await remote.post(`/job/${folder}/job/stuck/${step}`);
  await ask('config.xml', 'GET ~/job/stuck/config.xml');
  await ask('exists', 'HEAD ~/job/app/api/json');
  await ask('missing', 'GET ~/job/none/api/json');
  await ask('new job', 'GET ~/job/app/api/json');
  await ask('no last build', 'GET ~/job/app/lastBuild/api/json');

  await ask('disable', 'POST ~/job/app/disable');
  await ask('disabled', 'GET ~/job/app/api/json?tree=buildable,color,disabled');
  await ask('build while disabled', 'POST ~/job/app/buildWithParameters');
  await ask('enable', 'POST ~/job/app/enable');
  await ask('build without its parameters', 'POST ~/job/app/build');
  await ask('parameters that it lacks', 'POST ~/job/flow/buildWithParameters?A=1');
  await ask('bad choice', 'POST ~/job/app/buildWithParameters?ENV=moon');
  await ask('wrong trigger token', 'POST ~/job/app/buildWithParameters?token=guess');

  const first = await ask('build', 'POST ~/job/app/buildWithParameters?delay=0sec&DRY=no&KEY=secret&undeclared=1');
  await reaches('~/job/app/1', ENDED);
  await ask('left item', `GET ${first}/api/json`);
  await ask('cancel a left item', `POST /queue/cancelItem?id=${first.split('/').at(-1)}`);
  await ask('ended build', 'GET ~/job/app/1/api/json');
  await ask('by its item', `GET ${first}/executable/api/json?tree=number`);
  await ask('consoleText', 'GET ~/job/app/lastBuild/consoleText');
  await ask('ended log', 'POST ~/job/app/1/logText/progressiveText?start=5');
  await ask('artifact', 'GET ~/job/app/1/artifact/out.txt');
  await ask('no such artifact', 'GET ~/job/app/1/artifact/none');
  await ask('stop an ended build', 'POST ~/job/app/1/stop');

  await ask('build by token', 'GET ~/job/app/buildWithParameters?delay=0&T=600&token=sesame&cause=nightly');
  await until(async () => (await remote.get(`/job/${folder}/job/app/2/consoleText`)).text.includes('sleep 600'));
  await ask('running build', 'GET ~/job/app/2/api/json?tree=building,result,duration,actions[causes[*],parameters[*]]');
  await ask('running log', 'GET ~/job/app/2/logText/progressiveText');
  await ask('running job', 'GET ~/job/app/api/json?tree=color,lastBuild[number],lastCompletedBuild[number]');
  await ask('stop', 'POST ~/job/app/2/stop');
  await reaches('~/job/app/2', ENDED);
  await ask('job', 'GET ~/job/app/api/json');
  await ask('range', 'GET ~/job/app/api/json?tree=allBuilds[number,result]{1,},builds[number]{0}');

  await ask('build Pipeline', 'POST ~/job/flow/build?delay=0sec');
  await reaches('~/job/flow/1', ENDED);
  await ask('Pipeline at depth 1', 'GET ~/job/flow/api/json?depth=1');

  const stuck = await ask('build what waits', 'POST ~/job/stuck/build?delay=0sec');
  await reaches(stuck, { buildable: true });
  await ask('queue', 'GET /queue/api/json');
  await ask(
    'waiting job',
    'GET ~/job/stuck/api/json?tree=inQueue,lastBuild,labelExpression,nextBuildNumber,queueItem[stuck]',
  );
  await ask('cancel', `POST /queue/cancelItem?id=${stuck.split('/').at(-1)}`);
  await ask('cancelled item', `GET ${stuck}/api/json`);
  await ask('cancel nothing', 'POST /queue/cancelItem?id=999999999');
  const again = await remote.trigger(`/job/${folder}/job/stuck/build?delay=0sec`);
  await ask('cancelQueue', `POST ${again}/cancelQueue`);

  await ask('folder', 'GET ~/api/json');
  await ask('listing', 'GET ~/api/json?tree=jobs[url,color,name,jobs[name]]{,2}');
  await ask('create in other letter case', 'POST ~/createItem?name=APP', { xml: APP });
  await ask('delete by GET', 'GET ~/job/app/doDelete');
  await ask('delete', 'POST ~/job/app/doDelete');
  await ask('DELETE', 'DELETE ~/job/flow/');
  await ask('delete folder', 'POST ~/doDelete');
  return answers;
}
