import { z } from 'zod';
import { BuildDto } from '../../builds/lifecycle/builds.dto';
import { dtoOf } from '../../gateway/http/dto';
import { pageSchema } from '../../gateway/http/paging';

export class QueueDto extends dtoOf(
  z.object({
    hot: z.number().describe('Waiting builds in the hot window.'),
    spilled: z.number().describe('Waiting builds in the database alone.'),
    lanes: z.number(),
  }),
) {}

export class LanePage extends dtoOf(
  pageSchema(z.object({ builds: z.number().describe('How many wait in it.'), head: BuildDto.schema })),
) {}
