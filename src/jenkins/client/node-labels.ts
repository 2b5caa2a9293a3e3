import { clip } from '../../platform/text/words';

/* Reads the labels of a controller's nodes. */

export interface NodeLabels {
  builtIn: string[];
  /** Of each agent, online or not. An agent's name is one of its labels. */
  agents: string[][];
}

/** Which nodes take a step that asks for no label. */
export interface NodeUsage {
  builtInTakesAny: boolean;
  agentsTakeAny: boolean;
}

export interface LabelledComputer {
  assignedLabels?: { name?: string; nodes?: { nodeName?: string; mode?: string }[] }[];
}

/** These bound what is stored with a controller. A step that waits for a label beyond them is taken for one without a node. */
const MAX_LABELS = 20_000;
const MAX_LABEL_LENGTH = 255;

/** Sorted, so that the same nodes always give the same value. */
export function readNodeLabels(builtIn: LabelledComputer, agents: LabelledComputer[]): NodeLabels {
  let room = MAX_LABELS;
  const labelsOf = ({ assignedLabels = [] }: LabelledComputer) => {
    const names = assignedLabels.slice(0, room).map(({ name }) => clip(String(name), MAX_LABEL_LENGTH));
    room -= names.length;
    return names.sort();
  };
  return { builtIn: labelsOf(builtIn), agents: agents.map(labelsOf).filter(({ length }) => length > 0) };
}

/** A computer doesn't show its node's mode. Its labels do, and each node is the first of the label that is its name. */
export const USAGE_FIELDS = 'computer[assignedLabels[nodes[nodeName,mode]{0,1}]]';

export function readNodeUsage(computers: LabelledComputer[]): NodeUsage {
  const nodes = computers.flatMap(({ assignedLabels = [] }) => assignedLabels.flatMap((label) => label.nodes ?? []));
  return {
    builtInTakesAny: !nodes.some(({ nodeName, mode }) => !nodeName && mode === 'EXCLUSIVE'),
    agentsTakeAny: nodes.some(({ nodeName, mode }) => nodeName && mode !== 'EXCLUSIVE'),
  };
}
