import { z } from 'zod';
import { passes, plainName } from '../../gateway/http/fields';
import { parseLabelExpression } from '../../jenkins/syntax/label-expression';
import { checkRequirement, checkVersion } from './tool-version';

// What a controller has and what a job requires: how both are given and shown.

const QUOTE = 'must be text, such as "1.20": as a number, 1.20 would be read as 1.2';
const versionText = z
  .union([z.string(), z.int(QUOTE)], QUOTE)
  .transform(String)
  .pipe(z.string().trim().min(1).max(100));

const lowerName = plainName.toLowerCase();
const distinct = (items: string[]) => [...new Set(items)].sort();

/** Tool names ignore letter case, so two keys may not differ by it alone. */
function toolTable<Value>(value: z.ZodType<Value>, check: (tool: string, value: Value) => void) {
  return z.record(plainName, value).transform((given, context) => {
    const table = new Map<string, Value>();
    if (Object.keys(given).length > 100)
      context.addIssue({ code: 'custom', message: 'is over the limit of 100 tools' });
    for (const [name, entry] of Object.entries(given)) {
      const tool = name.toLowerCase();
      const addIssue = (issue: object) => context.addIssue({ code: 'custom', ...issue, path: [name] });
      if (table.has(tool)) addIssue({ message: 'is named twice; letter case makes no difference' });
      passes(() => check(tool, entry))(entry, { addIssue } as z.RefinementCtx);
      table.set(tool, entry);
    }
    return Object.fromEntries([...table].sort(([a], [b]) => (a < b ? -1 : 1)));
  });
}

export const capabilitiesInput = z.strictObject({
  labels: z.array(plainName).max(200).default([]).transform(distinct),
  languages: z.array(lowerName).max(200).default([]).transform(distinct),
  tools: toolTable(
    z.preprocess((versions) => [versions].flat(), z.array(versionText).max(50).transform(distinct)),
    (tool, versions) => versions.forEach((version) => checkVersion(tool, version)),
  ).default({}),
});

export const requiresInput = z
  .strictObject({
    labels: z
      .string('must be a label expression, such as "docker && !arm"')
      .trim()
      .normalize('NFC')
      .max(2000, { abort: true })
      .superRefine(passes((text) => text && parseLabelExpression(text)))
      .optional(),
    language: lowerName.optional(),
    tools: toolTable(versionText, checkRequirement).optional(),
  })
  .refine((it) => Buffer.byteLength(JSON.stringify(it)) <= 16 * 1024, 'is over the limit of 16 KB');

export const capabilitiesShown = z.object({
  labels: z.array(z.string()),
  languages: z.array(z.string()),
  tools: z.record(z.string(), z.array(z.string())),
});

export const requiresShown = z.object({
  labels: z.string().optional(),
  language: z.string().optional(),
  tools: z.record(z.string(), z.string()).optional(),
});

/** What a controller has. */
export type Capabilities = z.infer<typeof capabilitiesShown>;
/** What a job or a build asks for. */
export type Requirements = z.infer<typeof requiresShown>;

/** What an operator stated replaces what was reported: the labels, the languages and each tool. A tool stated without versions is removed. */
export function mergeCapabilities(stated: Capabilities, reported: Capabilities | null): Capabilities {
  const list = (field: 'labels' | 'languages') => (stated[field].length > 0 ? stated : (reported ?? stated))[field];
  const tools = Object.entries({ ...reported?.tools, ...stated.tools }).filter(([, versions]) => versions.length > 0);
  return {
    labels: list('labels'),
    languages: list('languages'),
    tools: Object.fromEntries(tools.sort(([a], [b]) => (a < b ? -1 : 1))),
  };
}
