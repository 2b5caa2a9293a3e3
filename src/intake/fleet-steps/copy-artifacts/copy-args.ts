import { z } from 'zod';

const text = z.string().max(10_000);
const flag = z.boolean().default(false);

/** `type` is a symbol or a class. The other fields are its arguments as text, and `value` is one without a name. */
const writtenSelector = z.object({ type: text }).catchall(text);
export type WrittenSelector = z.infer<typeof writtenSelector>;

/** What the scheduler reads of the step's arguments. The hook has expanded their variables. */
export const copyArgs = z.object({
  projectName: text,
  selector: writtenSelector.nullish(),
  parameters: text.default(''),
  filter: text.default(''),
  excludes: text.default(''),
  flatten: flag,
  optional: flag,
  includeBuildNumberInTargetPath: flag,
});
export type CopyArgs = z.infer<typeof copyArgs>;
