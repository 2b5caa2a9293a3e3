import { Command, CommandRunner } from 'nest-commander';
import { stopRequested } from '../../signals';

@Command({
  name: 'demo',
  description: 'Run a busy fleet of simulated controllers with a made-up history, and one build on JENKINS_URL if set.',
})
export class DemoCommand extends CommandRunner {
  async run(): Promise<void> {
    const stopping = stopRequested();
    const { runDemo } = await import('../../../devtools/demo/run-demo.js');
    await runDemo(stopping);
  }
}
