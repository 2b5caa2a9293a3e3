import { freestyle, pipeline } from '../../../../test/support/job-xml';
import { parseXml } from '../dom/xml';
import { COMPUTED_NAME, readAssumptions } from './job-assumptions';

/** Only what it found. */
const found = (xml: string) =>
  Object.fromEntries(
    Object.entries(readAssumptions(parseXml(xml))).filter(([, value]) => (Array.isArray(value) ? value.length : value)),
  );

it.each<[string, object]>([
  ["pipeline { agent any; stages { stage('node build lock') { steps { sh 'make' } } } }", {}],
  ['node { echo \'node("x") build job: lock("y")\' } // node(\'commented\')', {}],
  ["node('built-in') { sh 'ls /usr/bin; curl http://host/var/x' }", {}],
  ["def node = 1; def image = docker_build('x'); thing.lock('y'); def build = 2", {}],
  [
    "node('linux && 构建') { }\r\nnode 'arm', { }\nnode(label: 'gpu') { }",
    { agentLabels: ['arm', 'gpu', 'linux && 构建'] },
  ],
  [
    "pipeline { agent { label 'a' }\n stages { stage('s') { agent { node { label('b') } } } } }",
    { agentLabels: ['a', 'b'] },
  ],
  ['node(params.WHERE) { }', { agentLabels: [COMPUTED_NAME] }],
  ['node("os-${os}") { }; node(\'os-\' + os) { }', { agentLabels: [COMPUTED_NAME] }],
  ["pipeline { agent { docker { image 'x'\n label 'd' } } }", { agentLabels: ['d'], containers: ['docker'] }],
  ["podTemplate(label: 'p') { }", { containers: ['kubernetes'] }],
  ["copyArtifacts filter: '*.jar', projectName: 'lib'; copyArtifacts('other')", { copiesFrom: ['lib', 'other'] }],
  ["step([$class: 'CopyArtifact', projectName: 'lib'])", { copiesFrom: ['lib'] }],
  ["build 'a'\nbuild(job: '../b', wait: false)\nbuild wait: true,\n job: 'c'", { starts: ['../b', 'a', 'c'] }],
  ["lock('db') { }; lock(label: 'phones', quantity: 1) { }", { locks: ['db', 'phones'] }],
  ["@Library('shared@main') _\nlibrary identifier: 'other'", { libraries: ['other', 'shared@main'] }],
  [
    "node { ws('/srv/app') { sh 'cp x $JENKINS_HOME/userContent' } }",
    { paths: ['$JENKINS_HOME/userContent', '/srv/app'] },
  ],
  ['echo "${Jenkins.get().items}"; throttle([\'x\']) { }', { history: ['Jenkins.get'], throttled: true }],
])('reads the script %j', (script, expected) => {
  const sorted = Object.entries(found(pipeline(script))).map(([key, it]) => [
    key,
    Array.isArray(it) ? it.map(String).sort() : it,
  ]);
  expect(Object.fromEntries(sorted)).toEqual(expected);
});

it.each<[string, object]>([
  ['<customWorkspace>/data/ws</customWorkspace><authToken>t</authToken>', { paths: ['/data/ws'], remoteToken: true }],
  [
    '<hudson.plugins.copyartifact.CopyArtifact><project>lib</project></hudson.plugins.copyartifact.CopyArtifact>',
    { copiesFrom: ['lib'] },
  ],
  ['<p.BlockableBuildTriggerConfig><projects>a, b,</projects></p.BlockableBuildTriggerConfig>', { starts: ['a', 'b'] }],
  ['<p.RequiredResourcesProperty><resourceNames>db</resourceNames></p.RequiredResourcesProperty>', { locks: ['db'] }],
  [
    '<hudson.matrix.LabelAxis><values><string>arm</string></values></hudson.matrix.LabelAxis>',
    { agentLabels: ['arm'] },
  ],
  ['<p.RunParameterDefinition><name>FROM</name></p.RunParameterDefinition>', { history: ['the run parameter FROM'] }],
  ['<apiKey>{AQAAABAAAAAQx+/=}</apiKey>', { encrypted: ['apiKey'] }],
  ['<definition><scm/><scriptPath>ci/Jenkinsfile</scriptPath></definition>', { jenkinsfile: 'ci/Jenkinsfile' }],
])('reads the settings %s', (extra, expected) => expect(found(freestyle('make', extra))).toEqual(expected));

it('finds the paths in a shell step, and not in its comments', () => {
  const script = '#!/opt/bash\ncp a/data/b /home/ci/out\n# /mnt/old\ncat "$WORKSPACE/../lib/x" C:\\tools\\y';
  expect(found(freestyle(script))).toEqual({ paths: ['/home/ci/out', '$WORKSPACE/../lib/x', 'C:\\tools\\y'] });
});
