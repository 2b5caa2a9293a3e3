import { fileURLToPath } from 'node:url';

/** The path of a program that a script in scripts/ installs from conda-forge into .tools/`folder`. */
export function condaProgram(folder, name) {
  if (process.env.TEST_SUITE === 'plain')
    throw new Error(`${name} comes from conda-forge, so a test that needs it belongs in a *.conda.spec.ts`);
  return fileURLToPath(new URL(`../.tools/${folder}/bin/${name}`, import.meta.url));
}
