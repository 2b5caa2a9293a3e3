import { parseXml, type XmlElement } from './xml';

/* The kinds of job and folder that the simulator knows, by the root element of their `config.xml`. */

export interface ItemKind {
  name: 'freestyle' | 'maven' | 'matrix' | 'pipeline' | 'folder';
  itemClass: string;
  runClass: string;
  /** The fields of the root element, in the order Jenkins writes them. */
  fields: string[];
  /** Whether elements outside `fields` are kept, for kinds whose fields are not all listed. */
  open: boolean;
  defaults: XmlElement;
}

const FOLDER = 'com.cloudbees.hudson.plugins.folder.Folder';

const JOB_FIELDS = 'actions description displayName logRotator keepDependencies properties';
const PROJECT_FIELDS = `${JOB_FIELDS} scm scmCheckoutStrategy quietPeriod scmCheckoutRetryCount assignedNode canRoam
  disabled blockBuildWhenDownstreamBuilding blockBuildWhenUpstreamBuilding jdk authToken triggers concurrentBuild
  customWorkspace`;

const JOB_DEFAULTS = '<keepDependencies>false</keepDependencies><properties/><disabled>false</disabled>';
const PROJECT_DEFAULTS = `${JOB_DEFAULTS}<scm class="hudson.scm.NullSCM"/><canRoam>false</canRoam>
  <blockBuildWhenDownstreamBuilding>false</blockBuildWhenDownstreamBuilding>
  <blockBuildWhenUpstreamBuilding>false</blockBuildWhenUpstreamBuilding>
  <triggers/><concurrentBuild>false</concurrentBuild><publishers/><buildWrappers/>`;
const FOLDER_DEFAULTS = `<properties/>
  <folderViews class="com.cloudbees.hudson.plugins.folder.views.DefaultFolderViewHolder">
    <views><hudson.model.AllView>
      <owner class="${FOLDER}" reference="../../../.."/><name>All</name>
      <filterExecutors>false</filterExecutors><filterQueue>false</filterQueue>
      <properties class="hudson.model.View$PropertyList"/>
    </hudson.model.AllView></views>
    <tabBar class="hudson.views.DefaultViewsTabBar"/>
  </folderViews>
  <healthMetrics/><icon class="com.cloudbees.hudson.plugins.folder.icons.StockFolderIcon"/>`;

const shape = (fields: string, defaults: string, open = false) => ({
  fields: fields.split(/\s+/),
  defaults: parseXml(`<defaults>${defaults}</defaults>`),
  open,
});

const KINDS: Record<string, ItemKind> = {
  project: {
    name: 'freestyle',
    itemClass: 'hudson.model.FreeStyleProject',
    runClass: 'hudson.model.FreeStyleBuild',
    ...shape(`${PROJECT_FIELDS} builders publishers buildWrappers`, `${PROJECT_DEFAULTS}<builders/>`),
  },
  'maven2-moduleset': {
    name: 'maven',
    itemClass: 'hudson.maven.MavenModuleSet',
    runClass: 'hudson.maven.MavenModuleSetBuild',
    ...shape(PROJECT_FIELDS, `${PROJECT_DEFAULTS}<prebuilders/><postbuilders/>`, true),
  },
  'matrix-project': {
    name: 'matrix',
    itemClass: 'hudson.matrix.MatrixProject',
    runClass: 'hudson.matrix.MatrixBuild',
    ...shape(`${PROJECT_FIELDS} axes builders publishers buildWrappers`, PROJECT_DEFAULTS, true),
  },
  'flow-definition': {
    name: 'pipeline',
    itemClass: 'org.jenkinsci.plugins.workflow.job.WorkflowJob',
    runClass: 'org.jenkinsci.plugins.workflow.job.WorkflowRun',
    ...shape(`${JOB_FIELDS} definition triggers quietPeriod authToken concurrentBuild disabled`, JOB_DEFAULTS),
  },
  [FOLDER]: {
    name: 'folder',
    itemClass: FOLDER,
    runClass: '',
    ...shape('actions description displayName properties folderViews healthMetrics icon', FOLDER_DEFAULTS),
  },
};

export function kindOf(root: XmlElement): ItemKind {
  const kind = Object.hasOwn(KINDS, root.name) ? KINDS[root.name] : undefined;
  if (!kind) throw new Error(`Unknown root element ${root.name}`);
  return kind;
}
