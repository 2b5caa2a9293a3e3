import type { Capabilities } from '../../../fleet/capabilities/capabilities';
import type { ControllerDto } from '../../../fleet/controllers/controllers.dto';
import { sizeText } from '../../../platform/text/size-text';
import { type Columns, fieldsText, tableText } from '../../terminal/table';
import { counted, localTime } from '../../terminal/text';

/* How controllers are printed. */

/**
 * The tenants that a controller serves. "shared" means all tenants that share, and "others" means tenants whose names
 * only an operator may see.
 */
export const tenantsText = ({ tenants }: Pick<ControllerDto, 'tenants'>): string | string[] =>
  tenants?.length === 0 ? 'others' : (tenants ?? 'shared');
export const toolsText = ({ capabilities }: Pick<ControllerDto, 'capabilities'>): string[] =>
  Object.entries(capabilities.tools).map(([tool, versions]) => `${tool} ${versions.join('/')}`);
const operationOf = ({ operation }: ControllerDto) => operation && `${operation.id} (${operation.kind})`;
const spaceOf = ({ disk }: ControllerDto) =>
  disk && `${sizeText(disk.free)}${disk.total ? ` of ${sizeText(disk.total)}` : ''} free`;

function stateOf({ state, approved, drained, disk }: ControllerDto): string {
  return [state, approved ? drained && 'drained' : 'unapproved', disk?.full && 'disk-full'].filter(Boolean).join(',');
}

/** Who drained the controller and why, as words that follow "drained". */
function drainOf({ drain }: ControllerDto): string | null {
  if (!drain) return null;
  const deadline = drain.deadline ? `, with the deadline ${localTime(drain.deadline)}` : '';
  return `by ${drain.by ?? 'the scheduler'}${deadline}${drain.reason ? `: ${drain.reason}` : ''}`;
}

/** Everything that keeps builds off the controller. */
function noteOf(controller: ControllerDto): string {
  const { problem, paused, keptOut, approved, proposedUrl, drain, operation, disk } = controller;
  const notes = [
    problem ?? paused ?? keptOut?.reason,
    !approved && 'awaits approval',
    proposedUrl && `its move to ${proposedUrl} awaits approval with --url`,
    drain && `drained ${drainOf(controller)}`,
    operation && `in operation ${operationOf(controller)}`,
    disk?.full && 'too little free space',
  ];
  return notes.filter(Boolean).join('; ');
}

function sourceOf({ stated, reported }: ControllerDto): string {
  if (!reported) return 'stated';
  return Object.values(stated).some((part) => Object.keys(part).length > 0) ? 'both' : 'reported';
}

export const CONTROLLER_COLUMNS: Columns<ControllerDto> = {
  NAME: ({ name }) => name,
  STATE: stateOf,
  BUILDS: ({ builds }) => builds,
  SLOTS: ({ slots }) => slots,
  FREE: ({ disk }) => disk && sizeText(disk.free),
  HOOK: ({ hook }) => hook,
  URL: ({ url }) => url,
  SOURCE: sourceOf,
  LABELS: ({ capabilities }) => capabilities.labels,
  TOOLS: toolsText,
  TENANTS: tenantsText,
  NOTE: noteOf,
};

function comparison({ capabilities, stated }: ControllerDto, reported: Capabilities): string {
  type Row = [name: string, read: (from: Capabilities) => string[] | string | undefined];
  const toolRow = (tool: string): Row => [
    tool,
    ({ tools }) => (Object.hasOwn(tools, tool) ? tools[tool]?.join(', ') || '(hidden)' : undefined),
  ];
  const tools = Object.keys({ ...reported.tools, ...stated.tools }).sort();
  const rows: Row[] = [
    ['labels', ({ labels }) => labels],
    ['languages', ({ languages }) => languages],
  ];
  return tableText([...rows, ...tools.map(toolRow)], {
    CAPABILITY: ([name]) => name,
    REPORTED: ([, read]) => read(reported),
    STATED: ([, read]) => read(stated),
    'IN EFFECT': ([, read]) => read(capabilities),
  });
}

export function controllerText(controller: ControllerDto): string[] {
  const { capabilities, reported, keptOut, plugins, disk, features } = controller;
  const fields = fieldsText({
    Controller: controller.name,
    State: stateOf(controller),
    Problem: controller.problem,
    'Down since': localTime(controller.downSince),
    Paused: controller.paused,
    'Kept out': keptOut && `until ${localTime(keptOut.until)}: ${keptOut.reason}`,
    Approved: controller.approved,
    Drained: drainOf(controller),
    Operation: operationOf(controller),
    URL: controller.url,
    'Proposed URL': controller.proposedUrl,
    User: controller.username,
    'Private CA': controller.caCertificate && true,
    Jenkins: controller.version,
    'Hook installed': controller.hook,
    Features: features.filter(({ state }) => state === 'present').map(({ name }) => name),
    Pool: controller.pool,
    Slots: controller.slots,
    Builds: controller.builds,
    'Other load': controller.otherLoad > 0 ? counted(controller.otherLoad, 'slot') : null,
    Disk: disk && `${spaceOf(controller)}${disk.full ? ', too little for builds' : ''}, at ${localTime(disk.at)}`,
    Labels: capabilities.labels,
    Languages: capabilities.languages,
    Tools: toolsText(controller),
    Tenants: tenantsText(controller),
    Plugins: plugins && Object.keys(plugins).length,
    Warnings: controller.warnings,
    Registered: localTime(controller.createdAt),
  });
  const lacks = features
    .filter(({ state }) => state === 'missing')
    .map(({ name, problem, cure }) => `The feature ${name} is missing, as ${problem}. ${cure}`);
  return [
    fields,
    ...(reported ? [comparison(controller, reported)] : []),
    ...(lacks.length > 0 ? [lacks.join('\n')] : []),
  ];
}

const withNote = (words: string, controller: ControllerDto) =>
  noteOf(controller) ? `${words} (${noteOf(controller)})` : words;

export const stateText = (controller: ControllerDto): string => withNote(`is ${controller.state}`, controller);

export function registeredText(controller: ControllerDto): string {
  const { name, state, slots, tenants } = controller;
  const status = withNote(state === 'up' ? `up, with ${counted(slots, 'slot')}` : state, controller);
  const restriction = tenants ? ` It takes only the builds of ${tenants.join(', ') || 'other tenants'}.` : '';
  return `${name} is registered and ${status}.${restriction}`;
}

export function refreshedText(controller: ControllerDto): string {
  const { name, plugins, warnings } = controller;
  const found = [plugins && counted(Object.keys(plugins).length, 'plugin'), spaceOf(controller)].filter(Boolean);
  return [`${name} is refreshed${found.length > 0 ? `: ${found.join(', ')}` : ''}.`, ...warnings].join(' ');
}

export function drainedText({ name, builds, drain }: ControllerDto): string {
  if (builds === 0) return `${name} is drained, and has no builds.`;
  const moved = drain?.deadline ? ` At ${localTime(drain.deadline)}, those that may be rerun are moved.` : '';
  return `${name} is drained: it has ${counted(builds, 'build')} to finish, and starts no more.${moved}`;
}
