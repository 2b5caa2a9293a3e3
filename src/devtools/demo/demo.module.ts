import { Controller, type DynamicModule, Get, Inject, Module, Param, Post } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import { z } from 'zod';
import { dtoOf } from '../../gateway/http/dto';
import { plainName } from '../../gateway/http/fields';
import { Problem } from '../../gateway/http/problem';
import { Route } from '../../gateway/http/route';
import type { SimulatedJenkins } from '../simulator';

/** The simulated controllers, by the names under which they are registered. */
export type Simulators = Map<string, SimulatedJenkins>;
const SIMULATORS = 'simulators';

class DemoDto extends dtoOf(z.object({ controllers: z.array(z.object({ name: z.string(), running: z.boolean() })) })) {}
class SimulatorPath extends dtoOf(z.object({ name: plainName })) {}

/** Lets the dashboard kill and start the simulated controllers. */
@ApiTags('demo')
@Controller('api/v1/demo')
class DemoApi {
  constructor(@Inject(SIMULATORS) private readonly simulators: Simulators) {}

  @Get()
  @Route({ id: 'demo.get', access: 'viewer', summary: "List the demo's simulated controllers", answers: DemoDto })
  get(): DemoDto {
    return { controllers: [...this.simulators].map(([name, { running }]) => ({ name, running })) };
  }

  @Post('controllers/:name/kill')
  @Route({ id: 'demo.kill', access: 'operator', summary: 'Crash a simulated controller', status: 204 })
  kill(@Param() { name }: SimulatorPath): Promise<void> {
    return this.named(name).crash();
  }

  @Post('controllers/:name/start')
  @Route({ id: 'demo.start', access: 'operator', summary: 'Start a simulated controller again', status: 204 })
  async start(@Param() { name }: SimulatorPath): Promise<void> {
    const jenkins = this.named(name);
    await jenkins.boot().catch((error: unknown) => {
      if (!jenkins.running) throw error;
    });
  }

  private named(name: string): SimulatedJenkins {
    const jenkins = this.simulators.get(name.toLowerCase());
    if (!jenkins) throw Problem.notFound(`simulated controller "${name}"`);
    return jenkins;
  }
}

/** Routes that only the demo has. */
@Module({})
export class DemoModule {
  static with(simulators: Simulators): DynamicModule {
    return { module: DemoModule, controllers: [DemoApi], providers: [{ provide: SIMULATORS, useValue: simulators }] };
  }
}
