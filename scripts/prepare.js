// npm's `prepare`. It builds when the package is packed, which an install from a git URL does too.
// `npm ci` and `npm install` in a checkout also run it, and there scripts/setup.sh does the building.
const { execSync } = require('node:child_process');
const { realpathSync, rmSync } = require('node:fs');
const path = require('node:path');

const root = path.dirname(__dirname);
const { npm_command: command, npm_config_local_prefix: project = root } = process.env;

if (['pack', 'publish'].includes(command) || realpathSync(project) !== root) {
  // The compiler leaves what it once made of a source that is gone.
  rmSync(path.join(root, 'dist'), { recursive: true, force: true });
  // npm prints the tarball's name on stdout.
  execSync('npm run --silent build', { cwd: root, stdio: ['ignore', process.stderr, process.stderr] });
}
