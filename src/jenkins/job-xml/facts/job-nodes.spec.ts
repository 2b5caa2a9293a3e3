import { freestyle, labelParameter, pipeline } from '../../../../test/support/job-xml';
import { parseXml } from '../dom/xml';
import { readSavedJob } from '../saved-config';
import { readNodeUses } from './job-nodes';

const declarative = (agent: string) => `pipeline { agent ${agent}\n stages { stage('s') { steps { echo 'x' } } } }`;

it.each([
  ["node('a && b') { node(label: 'c') { node('c') { } } }", ['a && b', 'c'], false],
  ["node('my label') { }; node('master') { }", ['"my label"', 'master'], false],
  ['node { }', [], true],
  ['node() { }', [], true],
  ["node('') { }", [], true],
  ["@Library('shared') _\nnode('a') { }", ['a'], true],
  ["podTemplate(label: 'pod') { node('pod') { } }; node { }", [], true],
  [declarative('any'), [], true],
  [declarative("{ label 'a' }"), ['a'], false],
  [declarative("{ node { label 'a' } }"), ['a'], false],
  [declarative("{ docker 'maven' }"), [], true],
  [declarative("{ docker { image 'maven'\n label 'a' } }"), ['a'], false],
])('%j asks for %j, and for any node: %s', (script, labels, unlabelled) =>
  expect(readNodeUses(parseXml(pipeline(script)))).toEqual({ labels, unlabelled, parameter: null }),
);

it.each([freestyle('true'), pipeline('node(params.ON) { } // node { }'), pipeline(declarative('none'))])(
  'finds no node in %s',
  (xml) => expect(readNodeUses(parseXml(xml))).toBeUndefined(),
);

const AXES = '<axes><hudson.matrix.LabelAxis><values><string>a</string></values></hudson.matrix.LabelAxis></axes>';

it.each([
  ['<flow-definition><definition><scm/></definition></flow-definition>', { labels: [], unlabelled: true }],
  ['<matrix-project/>', { labels: [], unlabelled: true }],
  [`<matrix-project>${AXES}</matrix-project>`, { labels: ['a'], unlabelled: false }],
  [
    freestyle('true', labelParameter('Node', '<defaultSlaves><string>arm-1</string></defaultSlaves>')),
    { parameter: { name: 'ON', default: 'arm-1' } },
  ],
])('reads %s', (xml, uses) => expect(readNodeUses(parseXml(xml))).toMatchObject(uses));

it.each([
  labelParameter('Label', '<allNodesMatchingLabel>true</allNodesMatchingLabel>'),
  labelParameter('Node', '<defaultSlaves><string>a</string><string>b</string></defaultSlaves>'),
])('refuses a parameter that builds on several nodes', (parameter) =>
  expect(() => readSavedJob(freestyle('true', parameter), undefined, [], 'job')).toThrow('each of several nodes'),
);
