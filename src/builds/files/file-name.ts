import { z } from 'zod';

/** A file's name as Jenkins keeps it: without the folders before it, and without spaces around it. */
export const fileName = z
  .string()
  .overwrite((path) => path.slice(Math.max(path.lastIndexOf('/'), path.lastIndexOf('\\')) + 1).trim())
  .max(255)
  .refine((name) => !['', '.', '..'].includes(name), 'must end with the name of a file')
  .refine((name) => !/\p{Cc}/u.test(name), 'must not hold control characters')
  .refine((name) => !name.includes('\uFFFD'), 'is not UTF-8; send it as that');
