import { z } from 'zod';
import { dtoOf } from '../../gateway/http/dto';
import { wholeNumber } from '../../gateway/http/fields';
import { pageSchema } from '../../gateway/http/paging';
import { parameterShown } from '../../jobs/jobs.dto';
import { parametersInput } from '../../jobs/parameters';

export class InputPath extends dtoOf(z.object({ id: wholeNumber(1), input: z.string().max(1000) })) {}

export class ProceedBody extends dtoOf(z.strictObject({ parameters: parametersInput.default({}) })) {}

const input = z.object({
  id: z
    .string()
    .describe("Jenkins' id. A later pause of the build with the same one gets `~2`, `~3` and so on after it."),
  message: z.string(),
  ok: z.string(),
  parameters: z.array(parameterShown),
  submitters: z.array(z.string()).describe('The names and groups that may answer it. If empty, any submitter may.'),
  mayAnswer: z.boolean().describe('Whether your token may.'),
  problem: z.string().nullable().describe('Why the controller would refuse any answer, with the cure.'),
});

export class InputPage extends dtoOf(pageSchema(input)) {}
