import type { NodeLabels, NodeUsage } from '../../jenkins/client/node-labels';
import type { ControllerInventory } from '../../jenkins/client/script-calls';
import { BUILT_IN_LABELS, matchesLabels, parseLabelExpression } from '../../jenkins/syntax/label-expression';
import { listed, quoted } from '../../platform/text/words';
import type { Capabilities } from '../capabilities/capabilities';
import { labelsOf } from '../capabilities/needs';

// A controller's nodes, and which labels a step can get there.

/** What became of `groovy/set-up-node.groovy` on a controller. `key` stands for the Jenkins process, the script and its labels. */
export type NodeSetUp = { key: string } & ({ state: 'pending' | 'done' } | FailedSetUp);

/** `problem` continues "the scheduler can't set up its built-in node, as". */
export type FailedSetUp = { state: 'failed'; problem: string } & NodeUsage;

export type ControllerNodes = NodeLabels & { setUp: NodeSetUp };

interface WithNodes {
  nodes: ControllerNodes | null;
  inventory: ControllerInventory | null;
  capabilities: Capabilities;
}

/** Of a controller that is yet to be started. */
export const EXPECTED_NODES: ControllerNodes = { builtIn: [], agents: [], setUp: { key: '', state: 'done' } };

export const hasClouds = ({ inventory }: WithNodes): boolean => Boolean(inventory?.cloudLabels?.length);

export const failedSetUpOf = ({ nodes }: Pick<WithNodes, 'nodes'>): FailedSetUp | null =>
  nodes?.setUp.state === 'failed' ? nodes.setUp : null;

/** Whether one of the controller's nodes or clouds has the label now. A cloud doesn't say which of its labels go together. */
export function hasNodeFor({ nodes, inventory }: WithNodes, label: string): boolean {
  const expression = parseLabelExpression(label);
  const ofClouds = inventory?.cloudLabels ?? [];
  const candidates = [nodes?.builtIn ?? [], ...(nodes?.agents ?? []), ofClouds, ...ofClouds.map((it) => [it])];
  return candidates.some((labels) => labels.length > 0 && matchesLabels(expression, labels));
}

export const isOnBuiltIn = ({ nodes }: WithNodes, label: string): boolean =>
  matchesLabels(parseLabelExpression(label), nodes?.builtIn ?? []);

/** As `hasNodeFor`, once the built-in node has the labels that the scheduler matches. */
export const hasNodeOnceSetUpFor = (controller: WithNodes, label: string): boolean =>
  matchesLabels(parseLabelExpression(label), [
    ...labelsOf(controller.capabilities),
    ...(controller.nodes?.builtIn ?? []),
  ]) || hasNodeFor(controller, label);

/** The labels that the scheduler matches, and that the built-in node lacks. */
export const labelsNotOnNode = ({ labels }: Capabilities, { builtIn }: NodeLabels): string[] =>
  labels.filter((label) => !builtIn.includes(label) && !BUILT_IN_LABELS.includes(label));

/** What builds lose because the built-in node could not be set up, each with its cure in Jenkins. */
export function nodeLossesOf(controller: Omit<WithNodes, 'inventory'>): string[] {
  const failed = failedSetUpOf(controller);
  if (!failed || !controller.nodes) return [];
  const lacking = labelsNotOnNode(controller.capabilities, controller.nodes);
  return [
    lacking.length > 0 && `It lacks ${listed(lacking.map(quoted))}, so no step can ask for that. Add it in Jenkins.`,
    !failed.builtInTakesAny &&
      'It takes only labelled steps, so Pipelines that may have others stay away. Set its usage to "as much as possible".',
    failed.agentsTakeAny &&
      'Agents may take steps without a label, so Pipelines with requirements stay away. Let the agents take only labelled jobs.',
  ].filter((loss) => loss !== false);
}

export function nodeWarningsOf(controller: WithNodes): string[] {
  const [failed, losses] = [failedSetUpOf(controller), nodeLossesOf(controller)];
  return failed && losses.length > 0
    ? [`The built-in node can't be set up, as ${failed.problem}. ${losses.join(' ')}`]
    : [];
}
