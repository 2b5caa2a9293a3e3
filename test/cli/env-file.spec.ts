import { temporaryFolder } from '../support/cleanup';
import { startScheduler } from '../support/scheduler';
import { Cli } from './jsched';

describe('.env', () => {
  it('has every setting read, however the file is typed', async () => {
    const { url, token } = await startScheduler();
    const files = {
      'a line of spaces': `JSCHED_URL=${url}\n   \nJSCHED_TOKEN=${token}\n`,
      'an indented comment': `JSCHED_URL=${url}\n  # 令牌\nJSCHED_TOKEN=${token}\n`,
      'a line without a value': `JSCHED_URL=${url}\nJSCHED_TENANT=\nnotes\nJSCHED_TOKEN=${token}`,
      'a BOM, CRLF and tabs': `\uFEFFJSCHED_URL=${url}\r\n\t\r\n\tJSCHED_TOKEN = ${token} \r\n`,
      'export, quotes and a comment': `export JSCHED_URL="${url}" # it's ours\nexport JSCHED_TOKEN='${token}'\n`,
    };
    for (const [how, text] of Object.entries(files)) {
      const cli = new Cli(await temporaryFolder(), {});
      await cli.write({ '.env': text });
      expect([how, await cli.start('whoami').ended]).toMatchObject([how, { code: 0, stderr: '' }]);
    }
  });
});
