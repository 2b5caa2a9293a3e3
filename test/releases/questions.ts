import { DAY_MS } from '../../src/platform/database/clock';

const PACKER = '团队%2F打包';

const OF_OPERATOR = `me tenants tenants/shop tokens audit?limit=200 alerts scheduling fleet keys queue queue/pauses queue/lanes
  queue/held controllers controllers/steady pools pools/ci operations operations/1 plugins plugins/files webhooks
  webhooks/事件 deliveries deliveries/1 push-secret imports imports/old jobs jobs/app jobs/app/versions jobs/app/versions/1
  jobs/app/diff?from=1&to=2 jobs/timed/triggers jobs/${PACKER} jobs/${PACKER}/triggers jobs/${PACKER}/workspaces
  builds?job=${PACKER} builds?status=failed builds?requestedBy=张三 builds?metadata=ticket=工单-1 builds?controller=restarted
  dashboard/jobs dashboard/builds standby time-zone uploads/limit locks resources throttles jobs/old/triggers`;
const OF_SHOP = 'me tokens audit jobs builds queue/pauses controllers jobs/shop%2Fdown/triggers';
const REPORTS = 'builds times slowest slowing failing utilisation requirements reliability';
const OF_JENKINS = `api/json me/api/json whoAmI/api/json queue/api/json computer/api/json computer/steady/api/json
  view/all/api/json pluginManager/api/json?tree=plugins[shortName,version,active] job/团队/api/json job/团队/config.xml
  job/团队/job/打包/api/json?depth=1 job/团队/job/打包/config.xml job/团队/job/打包/1/artifact/out/app.bin
  job/app/api/json job/app/config.xml job/app/2/api/json job/app/2/consoleText job/app/2/logText/progressiveText?start=5
  job/app/lastFailedBuild/buildNumber job/deploy/api/json?tree=allBuilds[number,result,building]{0,9} job/old/api/json`;

/** The GETs whose answers are recorded, each after the name of its token. `builds` are record.ts's, by its names. */
export function questionsAbout(builds: Record<string, number>, now: number): string[] {
  const each = (words: string, question: (word: string) => string) => words.split(/\s+/).map(question);
  const [since, until] = [now - DAY_MS, now].map((time) => new Date(time).toISOString());
  const artifacts = `viewer /api/v1/builds/${builds.withArtifacts}/artifacts`;
  return [
    ...each(OF_OPERATOR, (path) => `operator /api/v1/${path}`),
    ...each(OF_SHOP, (path) => `shop /api/v1/${path}`),
    ...each('viewer submitter revoked', (token) => `${token} /api/v1/me`),
    ...each(REPORTS, (kind) => `operator /api/v1/reports/${kind}?since=${since}&until=${until}`),
    ...Object.values(builds).flatMap((id) => [`viewer /api/v1/builds/${id}`, `viewer /api/v1/builds/${id}/log`]),
    `viewer /api/v1/builds/${builds.withFile}/files/ZIP`,
    artifacts,
    ...each('报告.txt app.bin', (file) => `${artifacts}/out%2F${file}`),
    ...each(OF_JENKINS, (path) => `viewer /jenkins/${path}`),
  ];
}
