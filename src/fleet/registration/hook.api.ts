import { Body, Controller, Get, Post, Res } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import type { FastifyReply } from 'fastify';
import { EventCenter } from '../../events/event-center';
import { type Caller, CurrentCaller } from '../../gateway/http/caller';
import { Problem } from '../../gateway/http/problem';
import { Route } from '../../gateway/http/route';
import { EnrolmentAdmissions } from '../../gateway/tenants/enrolment-admissions';
import { hookScript } from '../../jenkins/client/groovy-files';
import { jobNameKey } from '../../jenkins/syntax/job-name';
import { Settings } from '../../platform/config/settings';
import { sha256 } from '../../platform/crypto/digest';
import { EnrolBody, EnrolledDto, PushBody } from '../controllers/controllers.dto';
import { whyDrained } from '../controllers/drains.service';
import { FleetService } from '../controllers/fleet.service';
import { ControllerRegistry } from './controller-registry';
import { EnrolmentService } from './enrolment.service';
import { PodEnrolmentService } from './pod-enrolment.service';

/** The routes for the hook: the Groovy script by which a controller enrols itself and pushes its events. */
@ApiTags('maintenance')
@Controller('api/v1/hook')
export class HookApi {
  constructor(
    private readonly enrolment: EnrolmentService,
    private readonly controllerRegistry: ControllerRegistry,
    private readonly pods: PodEnrolmentService,
    private readonly enrolmentAdmissions: EnrolmentAdmissions,
    private readonly fleet: FleetService,
    private readonly events: EventCenter,
    private readonly settings: Settings,
  ) {}

  @Get()
  @Route({ id: 'hook.get', access: 'hook', summary: 'Get the file for init.groovy.d', answers: 'text/plain' })
  async script(@Res() reply: FastifyReply) {
    await reply.type('text/plain; charset=utf-8').send(hookScript({ JSCHED_URL: this.settings.publicUrl }));
  }

  @Post('enrol')
  @Route({
    id: 'hook.enrol',
    access: 'hook',
    summary: 'For the hook: register its controller',
    answers: EnrolledDto,
  })
  async enrol(
    @CurrentCaller() caller: Caller,
    @Body() { name: wanted, parts, ...body }: EnrolBody,
  ): Promise<EnrolledDto> {
    const controller = await this.fleet.readByName(
      await (caller.pod ? this.pods.enrol(caller, caller.pod, body) : this.enrolment.enrol(caller, wanted, body)),
    );
    await this.controllerRegistry.recordInstalledHook(controller, { session: body.session, parts });
    const { name, drained, problem, url, proposedUrl } = controller;
    if (drained) return { name, note: `It ${whyDrained(controller)}.` };
    if (proposedUrl) return { name, note: `It is reached at ${url} until an operator approves ${proposedUrl}.` };
    return { name, note: controller.version ? null : `The scheduler finds ${url} ${problem}.` };
  }

  @Post('events')
  @Route({
    id: 'hook.push',
    access: 'hook',
    summary: 'For the hook: have its controller polled at once',
    status: 204,
    audited: false,
  })
  async push(@CurrentCaller() caller: Caller, @Body() { name, key, event, session }: PushBody): Promise<void> {
    const [nameKey, hookKey] = [jobNameKey(name), sha256(key)];
    const controller = (await this.fleet.all()).find((it) => it.nameKey === nameKey && it.hookKey === hookKey);
    if (!controller) throw Problem.notFound(`controller "${name}" with that key`);
    await this.enrolmentAdmissions.note(caller, hookKey);
    this.events.emit('controller.pushed', { controllerId: controller.id, event, session });
  }
}
