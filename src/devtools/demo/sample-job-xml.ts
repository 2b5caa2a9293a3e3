/* The `config.xml` files of the demo's jobs. */

const parameter = (kind: string, name: string, value: string, description: string) => `
        <hudson.model.${kind}ParameterDefinition>
          <name>${name}</name>
          <description>${description}</description>
          <defaultValue>${value}</defaultValue>
        </hudson.model.${kind}ParameterDefinition>`;

const taking = (...parameters: string[]) => `<properties>
    <hudson.model.ParametersDefinitionProperty>
      <parameterDefinitions>${parameters.join('')}
      </parameterDefinitions>
    </hudson.model.ParametersDefinitionProperty>
  </properties>`;

const OF_A_BRANCH = taking(
  parameter('String', 'BRANCH', 'main', 'What to build'),
  parameter('Boolean', 'BREAK', 'false', 'Make a test fail'),
);

const freestyle = (command: string, properties: string, publishers = '') => `<project>
  <concurrentBuild>true</concurrentBuild>
  ${properties}
  <builders>
    <hudson.tasks.Shell><command><![CDATA[${command}]]></command></hudson.tasks.Shell>
  </builders>
  <publishers>${publishers}</publishers>
</project>`;

const pipeline = (script: string) => `<flow-definition>
  ${OF_A_BRANCH}
  <definition class="org.jenkinsci.plugins.workflow.cps.CpsFlowDefinition">
    <script><![CDATA[${script}]]></script>
    <sandbox>true</sandbox>
  </definition>
</flow-definition>`;

export const GREETING = freestyle(
  'echo "Hello, $WHO, from build $BUILD_NUMBER"',
  taking(parameter('String', 'WHO', 'world', 'Whom to greet')),
);

/** Writes a coloured line a second. */
const testRun = (seconds: number) => String.raw`#!/bin/sh
printf '\033[1mTesting %s\033[0m\n' "$BRANCH"
for suite in $(seq ${seconds}); do sleep 1; printf '\033[32mPASS\033[0m suite %s of ${seconds}\n' $suite; done
if test "$BREAK" = true; then printf '\033[31mFAIL\033[0m a total is off by one\n'; exit 1; fi
echo "$BUILD_TAG passed" > report.txt`;

export const testJob = (seconds: number): string =>
  freestyle(
    testRun(seconds),
    OF_A_BRANCH,
    '<hudson.tasks.ArtifactArchiver><artifacts>report.txt</artifacts></hudson.tasks.ArtifactArchiver>',
  );

export const stagedJob = (seconds: number): string =>
  pipeline(`node {
  stage('Compile') { sh 'sleep ${seconds / 2}' }
  stage('Test') { sh 'sleep ${seconds / 2}; test "$BREAK" = false' }
}`);

export const RELEASE = pipeline(`stage('Approve') { input message: 'Release the shop?', ok: 'Release' }
node { stage('Release') { sh 'sleep 5' } }`);
