import { jobWriting } from '../../artifacts/stage';
import { readOn } from '../../support/by-hand';
import { freestyle, parameters, pipeline, shell } from '../../support/job-xml';
import { type Side, twin } from './twin';

const PLUGIN = 'hudson.plugins.copyartifact';

/** Archives its number, and ends as its parameters say. */
const LIB = pipeline(
  `if (params.NAME) currentBuild.displayName = params.NAME
  if (params.KEEP) currentBuild.keepLog = true
  if (!params.BARE) node { writeFile file: 'n', text: env.BUILD_NUMBER; archiveArtifacts 'n' }
  currentBuild.result = params.AS ?: 'SUCCESS'`,
  parameters('AS', 'NAME', 'KEEP', 'BARE', 'OS'),
);

const TREE =
  jobWriting(`mkdir -p out/deep; echo a > a.jar; echo b > 'out/报告 #1.jar'; echo c > out/deep/c.jar; echo d > .gitignore
  printf '#!/bin/sh\\necho seen it runs' > out/tool; chmod 750 out/tool; touch -d 2020-02-02T12:00:00Z out/tool; ln -s tool out/link`);

/** Prints the number in the file that a step copies, or its error's first line. */
const NUMBER_OR_ERROR = `def seen(Closure copy) {
  deleteDir()
  try { copy(); echo "seen \${fileExists('n') ? readFile('n') : 'nothing'}" } catch (e) { echo "seen \${e.message.split('\\n')[0]}" }
}`;

/** In a job's XML, `@lib` stands for the story's job of that name. */
const save = (side: Side, job: string, xml: string, options?: { on: 0 | 1 }) =>
  side.save(
    side.name(job),
    xml.replace(/@(lib|app|middle|team)\b/g, (_, name) => side.name(name)),
    options,
  );

async function buildLib(side: Side, xml: string, ...builds: object[]) {
  await save(side, 'lib', xml);
  for (const values of builds) await (await side.start(side.name('lib'), values)).ended();
}

async function runApp(side: Side, xml: string, values = {}) {
  await save(side, 'app', xml, { on: 1 });
  const run = await side.start(side.name('app'), values);
  return { seen: await run.seen(), result: await run.ended(), copied: (await run.log()).match(/^Copied .*/gm) ?? [] };
}

const copying = (...calls: string[]) =>
  `${NUMBER_OR_ERROR}\nnode {\n${calls.map((call) => `seen { copyArtifacts projectName: '@lib', ${call} }`).join('\n')}\n}`;

const builder = (fields: string) =>
  `<${PLUGIN}.CopyArtifact plugin="copyartifact@1.46">${fields}</${PLUGIN}.CopyArtifact>`;
const withBuilders = (builders: string, script: string, extra = '') =>
  freestyle(script, extra).replace('<builders>', () => `<builders>${builders}`);

const NO_BUILD = 'Unable to find a build for artifact copy from: lib';

describe('copyArtifacts', () => {
  const SELECTORS = {
    "filter: 'n'": '2',
    'selector: lastSuccessful()': '3',
    'selector: lastSuccessful(stable: true)': '2',
    'selector: lastWithArtifacts()': '4',
    'selector: lastCompleted()': 'Failed to copy artifacts from lib with filter: **',
    'selector: latestSavedBuild()': '1',
    "selector: specific('${WHICH}')": '4',
    "selector: specific(buildNumber: 'v2')": '2',
    "selector: specific('lastUnstableBuild')": '3',
    "selector: specific('9')": NO_BUILD,
    "selector: specific('9'), optional: true": 'nothing',
    "selector: permalink('lastFailedBuild')": '4',
    'selector: upstream()': NO_BUILD,
    "selector: upstream(fallbackToLastSuccessful: true, upstreamFilterStrategy: 'UseNewest')": '2',
    "selector: buildParameter('SELECTOR')": '4',
    "selector: buildParameter('UNSET')": NO_BUILD,
    "selector: [$class: 'StatusBuildSelector', stable: false]": '3',
    "parameters: 'OS=mac'": '1',
    "selector: lastCompleted(), parameters: 'OS=linux,AS=UNSTABLE'": '3',
  };
  twin(
    'takes the build of each selector, wherever that ran',
    async (side) => {
      await buildLib(
        side,
        LIB,
        { KEEP: 'yes', OS: 'mac' },
        { NAME: 'v2', OS: 'linux' },
        { AS: 'UNSTABLE', OS: 'linux' },
        { AS: 'FAILURE' },
        { AS: 'ABORTED', BARE: 'yes' },
      );
      const SELECTOR =
        '<SpecificBuildSelector plugin="copyartifact"> <buildNumber>$WHICH</buildNumber></SpecificBuildSelector>';
      const app = pipeline(copying(...Object.keys(SELECTORS)), parameters('WHICH', 'SELECTOR'));
      return (await runApp(side, app, { WHICH: '4', SELECTOR })).seen;
    },
    Object.values(SELECTORS),
  );

  twin(
    'places the files that match, with their permissions, times and links',
    async (side) => {
      await buildLib(
        side,
        TREE.replace(
          '</artifacts>',
          '</artifacts><defaultExcludes>false</defaultExcludes><followSymlinks>true</followSymlinks>',
        ),
        {},
      );
      const script = `pipeline { agent any; stages { stage('s') { steps {
        copyArtifacts '@lib'
        sh 'out/link; echo seen $(stat -c "%a %Y" out/tool) $(readlink out/link) $(cat .gitignore)'
        deleteDir()
        copyArtifacts projectName: '@lib', filter: '**/*.jar', excludes: 'out/deep/', target: 'a/$BUILD_NUMBER', includeBuildNumberInTargetPath: true
        dir('b') { copyArtifacts(projectName: '@lib', selector: specific('1'), filter: 'out/**/*.jar, a.*', flatten: true, fingerprintArtifacts: true) }
        copyArtifacts projectName: '@lib', filter: 'none', optional: true, target: 'empty', resultVariableSuffix: 'X'
        sh 'find . -type f -o -empty | LC_ALL=C sort | sed "s/^/seen /"; echo "seen [$COPYARTIFACT_BUILD_NUMBER_X]"'
        copyArtifacts projectName: '@lib', filter: 'none'
      } } } }`;
      const observed = await runApp(side, pipeline(script));
      const { fingerprint } = await side.controllers
        .at(-1)
        .json(`/job/${side.name('app')}/1`, 'fingerprint[hash,fileName]');
      return { ...observed, fingerprints: fingerprint?.length };
    },
    {
      seen: [
        'it runs',
        '750 1580644800 tool d',
        './a/1/1/a.jar',
        './a/1/1/out/报告 #1.jar',
        './b/a.jar',
        './b/c.jar',
        './b/报告 #1.jar',
        './empty',
        '[]',
      ],
      result: 'FAILURE',
      copied: [6, 2, 3, 0, 0].map((count) => `Copied ${count} artifacts from "lib" build number 1`),
      fingerprints: 3,
    },
  );

  twin(
    'takes the files of an upstream build that still runs, and of a child that has just ended',
    async (side) => {
      const team = side.name('team');
      const archive = (text: string) => `writeFile file: 'n', text: ${text}; archiveArtifacts 'n'`;
      const last = `node { copyArtifacts projectName: '../first', selector: upstream(); ${archive("readFile('n') + ' and back'")} }`;
      await side.save(`${team}/sub/last`, pipeline(last), { on: 1 });
      await side.save(`${team}/middle`, pipeline("build job: 'sub/last', quietPeriod: 0"), { on: 0 });
      const first = `node { ${archive("'there'")} }
        build job: 'middle', quietPeriod: 0
        node { copyArtifacts 'sub/last'; echo "seen \${readFile('n')}" }`;
      await side.save(`${team}/first`, pipeline(first), { on: 0 });
      const run = await side.start(`${team}/first`);
      return [await run.seen(), (await run.log()).match(/^Copied .*/gm)];
    },
    [['there and back'], ['Copied 1 artifact from "team » sub » last" build number 1']],
  );

  twin(
    "is a freestyle job's builder, which sets its variable",
    async (side) => {
      await buildLib(side, LIB, {}, {}, { AS: 'UNSTABLE' });
      const builders = [
        `<project>@lib</project><filter></filter><target>a</target><excludes></excludes><resultVariableSuffix>A</resultVariableSuffix>
          <selector class="${PLUGIN}.StatusBuildSelector"><stable>true</stable></selector>`,
        `<project>@lib</project><filter>n</filter><target>b</target><resultVariableSuffix>B</resultVariableSuffix>
          <selector class="${PLUGIN}.SpecificBuildSelector"><buildNumber>$WHICH</buildNumber></selector>`,
        `<project>@lib</project><filter>none</filter><target></target><optional>true</optional><selector class="${PLUGIN}.StatusBuildSelector"/>`,
      ];
      const script = 'echo seen $(cat a/n) $(cat b/n) $(env | grep ^COPYARTIFACT | sed "s/_LIB_.*=/_LIB=/" | sort)';
      const app = withBuilders(builders.map(builder).join(''), script, parameters('WHICH'));
      const [good, bad] = [await runApp(side, app, { WHICH: '1' }), await runApp(side, app, { WHICH: '9' })];
      const { fingerprint } = await side.controllers.at(-1).json(`/job/${side.name('app')}/1`, 'fingerprint[hash]');
      return [good.seen, good.result, fingerprint.map(({ hash }) => hash), bad.seen, bad.result];
    },
    [
      ['2 1 COPYARTIFACT_BUILD_NUMBER_A=2 COPYARTIFACT_BUILD_NUMBER_B=1 COPYARTIFACT_BUILD_NUMBER_LIB=3'],
      'SUCCESS',
      ['c4ca4238a0b923820dcc509a6f75849b'],
      [],
      'FAILURE',
    ],
  );

  twin(
    "copies into the workspace of each of a matrix's configurations",
    async (side) => {
      await buildLib(side, LIB, {}, {});
      const axis =
        '<hudson.matrix.TextAxis><name>N</name><values><string>1</string><string>2</string></values></hudson.matrix.TextAxis>';
      const copy =
        builder(`<project>@lib</project><filter></filter><target></target><resultVariableSuffix>N</resultVariableSuffix>
        <selector class="${PLUGIN}.SpecificBuildSelector"><buildNumber>$N</buildNumber></selector>`);
      const check = shell('echo seen $(cat n) $COPYARTIFACT_BUILD_NUMBER_N');
      const { result } = await runApp(
        side,
        `<matrix-project><axes>${axis}</axes><builders>${copy}${check}</builders><publishers/><buildWrappers/></matrix-project>`,
      );
      const logs = [1, 2].map((n) => readOn(side.controllers.at(-1), `/job/${side.name('app')}/N=${n}/1/consoleText`));
      return [result, (await Promise.all(logs)).join('').match(/^seen .*/gm)];
    },
    ['SUCCESS', ['seen 1 1', 'seen 2 2']],
  );

  twin(
    'works through step and steps too',
    async (side) => {
      await buildLib(side, LIB, {}, {}, {});
      const script = `${NUMBER_OR_ERROR}\nnode {
        seen { step([$class: 'CopyArtifact', projectName: '@lib']) }
        seen { steps.copyArtifacts projectName: '@lib', selector: specific('1') }
        seen { step([$class: 'CopyArtifact', projectName: 'missing']) }
        seen { copyArtifacts 'missing' }
      }`;
      return (await runApp(side, pipeline(script))).seen;
    },
    ['3', '1', ...Array(2).fill('Unable to find project for artifact copy: missing')],
  );

  twin(
    'fails for artifacts that were discarded, though an older build has them',
    async (side) => {
      await buildLib(side, LIB, {}, {}, {});
      await side.controllers[0].script(
        `Jenkins.get().getItem('${side.name('lib')}').getBuildByNumber(3).deleteArtifacts()`,
      );
      const { seen } = await runApp(side, pipeline(copying("filter: 'n'", "selector: specific('2')")));
      return [/^Failed to copy artifacts from \S+/.exec(seen[0])?.[0], seen[1]];
    },
    ['Failed to copy artifacts from lib', '2'],
  );
});
