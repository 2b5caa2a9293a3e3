import { append, appendClone, children, ensure, remove, writeXml } from '../dom/xml';
import { Element, type XmlNode } from '../dom/xml-element';
import { classOf, performedBuilders, postBuildTriggers } from '../facts/hook-builders';
import { localStarts } from '../facts/local-starts';

/*
 * Replaces the steps of a copy that reach other jobs by stand-ins. A stand-in is a stock shell step, so it fits wherever
 * a builder does, and every Jenkins keeps it. The hook's part `freestyle` knows it by its first line, and performs the
 * step whose XML follows. Without the hook the script runs, and fails.
 */

const SHELL = 'hudson.tasks.Shell';
const FIRST_LINE = '#!/usr/bin/env JSCHED_STAND_IN=1 sh';
/** The hook knows the stand-in of a post-build action by this second line. */
const AFTER_BUILD = '# Performed after the build.\n';
const NO_HOOK =
  'This step needs the hook of Jenkins Scheduler, which this controller lacks. See "jsched controllers get NAME".';

const failWith = (message: string) => `echo 'ERROR: ${message.replaceAll("'", String.raw`'\''`)}' >&2\nexit 1\n`;

/** Jenkins writes a script in its node's charset, so the XML is kept to ASCII. */
function standInScript(step: Element, note = ''): string {
  const original = new Element(classOf(step));
  for (const field of children(step)) appendClone(original, field);
  const xml = writeXml(original).replace(/[^\0-~]/gu, (character) => `&#${character.codePointAt(0)};`);
  return `${FIRST_LINE}\n${note}${failWith(NO_HOOK)}${xml}`;
}

/** `field` names the field of another step that holds it, unless it stands in a list. */
function shellStep(script: string, field?: string): Element {
  const step = new Element(field ?? SHELL);
  if (field) step.setAttribute('class', SHELL);
  append(step, 'command', script);
  return step;
}

function setNodes(parent: Element, nodes: XmlNode[]): void {
  parent.retain(() => false);
  for (const node of nodes) parent.appendChild(node);
}

function replaceBuilders(builders: Element[]): void {
  const standIns = new Map<XmlNode, Element>(
    builders.map((it) => [it, shellStep(standInScript(it), it.getAttribute('class') ? it.tagName : undefined)]),
  );
  const replaced = (node: XmlNode) => standIns.get(node) ?? node;
  for (const parent of new Set(builders.flatMap(({ parentNode }) => parentNode ?? [])))
    setNodes(parent, parent.nodes.map(replaced));
}

export function putStandIns(root: Element): void {
  // Only a version that an earlier release saved has any of these.
  const refused = localStarts(root);
  remove(refused.map(({ element }) => element));
  replaceBuilders(performedBuilders(root));
  // No stock publisher could hold a post-build trigger. As the first builder, it also fails early without the hook.
  const triggers = postBuildTriggers(root);
  remove(triggers);
  const scripts = [
    ...refused.map(({ objection }) => failWith(`The job ${objection}.`)),
    ...triggers.map((trigger) => standInScript(trigger, AFTER_BUILD)),
  ];
  if (scripts.length === 0) return;
  const builders = ensure(root, root.tagName === 'maven2-moduleset' ? 'prebuilders' : 'builders');
  setNodes(builders, [...scripts.map((script) => shellStep(script)), ...builders.nodes]);
}
