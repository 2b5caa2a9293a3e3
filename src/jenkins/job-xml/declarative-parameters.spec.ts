import { pipeline, typedParameters } from '../../../test/support/job-xml';
import { typesInScript } from './declarative-parameters';
import { parseXml } from './dom/xml';
import { readJobFacts } from './facts/job-facts';

const read = (sections: string, extra = '') =>
  readJobFacts(parseXml(pipeline(`pipeline {\n agent any\n ${sections}\n}`, extra))).parameters;

test.each([
  ["string(name: 'A', defaultValue: 'x', trim: true)", { type: 'string', default: 'x' }],
  ["string defaultValue: 'http://a/*}', name: 'A' // it's so\n", { default: 'http://a/*}' }],
  [`text(\n name: "A",\n defaultValue: '''$a\n'b' \\\\''',\n)`, { type: 'text', default: "$a\n'b' \\" }],
  [`string(name: 'A', defaultValue: "\\$a", description: '')`, { default: '$a' }],
  ["booleanParam name: 'A', defaultValue: true", { type: 'boolean', default: 'true' }],
  ["choice(name: 'A', choices: ['x', 'y'])", { default: 'x', choices: ['x', 'y'] }],
  ["choice(name: 'A', choices: 'x\\ny\\n')", { choices: ['x', 'y'] }],
  ["password(name: 'A', defaultValue: 'x')", { type: 'password', default: null }],
  ["file(name: 'A', description: 'x')", { type: 'file', default: null }],
  ["base64File 'A'\n", { type: 'base64File' }],
  ["stashedFile('A')", { type: 'stashedFile' }],
])('%s is read', (declaration, expected) => {
  expect(read(`parameters { ${declaration} }`)).toMatchObject([{ name: 'A', ...expected }]);
});

test.each([
  `parameters { string(name: 'A', defaultValue: "\${env.B}") }`,
  "parameters { string name: 'A', defaultValue: 'x' + y }",
  "parameters { choice name: 'A', choices: ['x', other] }",
  "parameters { string(name: 'A', defaultValue: '\\u00e9') }",
  "parameters { /* string(name: 'A') */ }",
  "stages { stage('s') { input { parameters { string(name: 'A') } } } }",
])('%s is left to Jenkins', (sections) => {
  expect(read(sections)).toEqual([]);
});

test('the script wins over what config.xml kept of an earlier run', () => {
  const kept = typedParameters({ String: { A: '<defaultValue>old</defaultValue>', B: '' } });
  expect(read("parameters { string(name: 'A', defaultValue: 'new') }", kept)).toMatchObject([
    { name: 'B' },
    { name: 'A', default: 'new' },
  ]);
});

describe('the types in a script', () => {
  it.each([
    ["properties([parameters([choice(choices: ['a', 'b'], name: 'C'), text(name: 'T')])])", { C: 'choice', T: 'text' }],
    ["pipeline {\r\n parameters {\r\n  string name: '目标'\r\n }\r\n}", { 目标: 'string' }],
    [
      "def all = [password(description: 'a (b)', name: \"P\"), booleanParam(name: 'B')]",
      { P: 'password', B: 'boolean' },
    ],
    ["properties([parameters([string(name: 'P'), nonStoredPasswordParam(name: 'P')])])", { P: 'password' }],
    ["build job: 'other', parameters: [string(name: 'PASSED_ON', value: params.PASSED_ON)]", {}],
    ["properties([parameters([stashedFile('S'), fileParam(name: 'F')])])", { S: 'stashedFile', F: 'file' }],
    ["build job: 'other', parameters: [base64File(name: 'PASSED_ON', base64: 'YQ==')]", {}],
    ["// properties([parameters([string(name: 'OLD')])])", {}],
  ])('%s', (script, types) => {
    expect(typesInScript(script)).toEqual(types);
  });
});
