import type { Requirements } from '../fleet/capabilities/capabilities';
import { describeNeed, type Need } from '../fleet/capabilities/needs';
import { failedSetUpOf, hasNodeFor, hasNodeOnceSetUpFor } from '../fleet/controllers/controller-nodes';
import type { Controller } from '../fleet/controllers/controller.entity';
import { asLabelExpression } from '../jenkins/syntax/label-expression';
import { wellFormed } from '../platform/text/well-formed';
import type { JobRequirements } from './versions/job-version.entity';

// Whether a controller has nodes for the steps of a Pipeline or a matrix, which ask Jenkins itself for one.

interface NodeRequest {
  version: JobRequirements;
  /** Of one build. Without it, the parameter's default counts. */
  parameterLabel?: string | null;
}

/** What the step that made a build says of its start. */
export interface StartTerms {
  /** The step waits for the build. */
  awaited?: true;
  /** The end of its quiet period, in milliseconds. */
  notBefore?: number;
  /** The build that must have ended first, in that attempt and with one of those results. */
  after?: { id: number; jobId: number; attempt: number; results: string[] };
}

/** A build's stored `requires`, which is part of what makes its lane. `node` is the value of its job's label parameter. */
export type BuildRequirements = Requirements & {
  node?: string;
  start?: StartTerms;
  /** Of the parameters that choose its lockable resources. */
  resourceValues?: Record<string, string>;
};

/** The label that the job's node or label parameter holds in a build, if any. */
export function parameterLabelOf({ facts }: JobRequirements, requires = '{}'): string | null {
  const parameter = facts.nodes?.parameter;
  const label = parameter && ((JSON.parse(requires) as BuildRequirements).node ?? parameter.default);
  return label ? wellFormed(asLabelExpression(label)) : null;
}

/** The labels that the job's steps are known to ask for. Each may be on another node. */
export function stepLabelsOf({ version, parameterLabel }: NodeRequest): string[] {
  const { facts, policy } = version;
  if (!facts.nodes) return [];
  const chosen = parameterLabel === undefined ? parameterLabelOf(version) : parameterLabel;
  const named = facts.nodes.labels;
  const labels = facts.kind === 'pipeline' && chosen ? [...new Set([...named, chosen])] : named;
  return labels.filter((label) => !policy.uses.ignore.includes(label));
}

/** A round asks about the same few labels for every build. A controller that changes is another object. */
const answers = new WeakMap<Controller, Map<string, boolean>>();

function couldServe(controller: Controller, label: string): boolean {
  const known = answers.get(controller) ?? new Map<string, boolean>();
  const answer = known.get(label) ?? hasNodeOnceSetUpFor(controller, label);
  answers.set(controller, known.set(label, answer));
  return answer;
}

export const missingStepLabels = (controller: Controller, request: NodeRequest): string[] =>
  stepLabelsOf(request).filter((label) => !couldServe(controller, label));

export const describeLabels = (labels: string[]): string =>
  labels.map((expression) => describeNeed({ kind: 'labels', expression })).join(' and ');

/** Whether the job's steps may depend on the set-up of the built-in node. */
export const asksForNodes = (request: NodeRequest): boolean =>
  request.version.facts.nodes?.unlabelled === true || stepLabelsOf(request).length > 0;

/**
 * Why the job's steps would hang or run in the wrong place, on a controller whose built-in node could not be set up. The
 * words follow the controller's name.
 */
export function whyNodeIsUnfit(controller: Controller, request: NodeRequest & { needs: Need[] }): string | null {
  const failed = failedSetUpOf(controller);
  if (!failed || !request.version.facts.nodes) return null;
  const { unlabelled } = request.version.facts.nodes;
  const lacking = stepLabelsOf(request).filter((it) => couldServe(controller, it) && !hasNodeFor(controller, it));
  const fault =
    (lacking.length > 0 && `lacks ${describeLabels(lacking)} on its built-in node`) ||
    (unlabelled && !failed.builtInTakesAny && 'takes only steps with a label on its built-in node') ||
    (unlabelled &&
      failed.agentsTakeAny &&
      request.needs.length > 0 &&
      "has agents that take steps without a label, and may not meet the build's requirements");
  return fault ? `${fault}. Change that in Jenkins: the scheduler can't, as ${failed.problem}` : null;
}
