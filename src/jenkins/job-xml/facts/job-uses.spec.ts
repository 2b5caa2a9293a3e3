import { freestyle, pipeline } from '../../../../test/support/job-xml';
import { parseXml } from '../dom/xml';
import { readJobFacts } from './job-facts';

function usesOf(xml: string) {
  const { credentials, installations } = readJobFacts(parseXml(xml)).uses;
  return [...credentials, ...installations.map(({ kind, name }) => `${kind ?? 'any'}:${name}`)];
}

describe('what a job uses', () => {
  it.each([
    ['<scm><credentialsId> 部署 key </credentialsId></scm>', ['部署 key']],
    ['<scm><credentialsId/><credentialsId>${WHICH}</credentialsId></scm>', []],
    ['<buildWrappers><credentialIds><string>b</string><string>a</string></credentialIds></buildWrappers>', ['a', 'b']],
    ['<triggers><credentialsId>polling</credentialsId></triggers>', []],
    ['<jdk>JDK 17</jdk><x><mavenName>M3</mavenName><antName>(Default)</antName></x>', ['jdk:JDK 17', 'maven:M3']],
    ['<jdk>(System)</jdk>', []],
    [
      '<x><gradleName>G8</gradleName><useWrapper>true</useWrapper></x><y><gradleName>G7</gradleName></y>',
      ['gradle:G7'],
    ],
  ])('is read from %s', (extra, uses) => expect(usesOf(freestyle('true', extra))).toEqual(uses));

  it.each([
    [`git url: 'u', credentialsId: 'git'; withCredentials([string(credentialsId : "token")]) {}`, ['git', 'token']],
    [`environment { A = credentials('aws') }\ndocker { registryCredentialsId: 'hub' }`, ['aws', 'hub']],
    [`parameters { credentials(required: true, name: 'KEY') }; sshagent(['KEY', 'a']) {}`, ['a']],
    [`sshagent(['a', 'b']) {}; sshagent(credentials: ['c']) {}`, ['a', 'b', 'c']],
    [`sshagent(credentials: ['a'], ignoreMissing: true) {}`, []],
    [`x credentialsId: "key-\${env.STAGE}"; x credentialsId: 'key-' + stage; x credentialsId: params.ID`, []],
    [`// credentialsId: 'old'\necho "credentialsId: 'quoted'"`, []],
    [`def m = tool 'M3'; tool(name: 'G', type: 'gradle'); tool type: 'jdk', name: 'J'`, ['any:M3', 'any:G', 'any:J']],
    [`tools { maven 'M3'\n jdk("17") }`, ['maven:M3', 'jdk:17']],
    [`my.tool 'x'; recordIssues tool: gcc()`, []],
  ])('is read from the script %s', (script, uses) => expect(usesOf(pipeline(script))).toEqual(uses));
});
