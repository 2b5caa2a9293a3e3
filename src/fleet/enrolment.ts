import { Injectable } from '@nestjs/common';
import { Problem } from '../gateway/problem';
import { JenkinsError } from '../jenkins/jenkins-error';
import { jobNameKey } from '../jenkins/job-name';
import { Clock } from '../platform/clock';
import { sha256 } from '../platform/secrets';
import type { Controller } from './controller.entity';
import { Fleet } from './fleet';
import type { ControllerBody, EnrolBody } from './fleet.dto';
import { probe } from './probe';
import { noToken, Registry, secretFieldOf } from './registry';

const ASK_MS = 2000;

type Application = ControllerBody & Partial<Pick<EnrolBody, 'key' | 'session' | 'executors'>>;

const taken = (name: string, why: string) =>
  new Problem(
    403,
    'forbidden',
    `The name "${name}" belongs to a controller ${why}, which an enrolment token can't replace.`,
  );

/**
 * Registrations with an enrolment token. To speak for a known controller, the caller shows its hook's key, or credentials
 * that work at its registered address. What an operator has set stays.
 */
@Injectable()
export class Enrolment {
  constructor(
    private readonly fleet: Fleet,
    private readonly registry: Registry,
    private readonly clock: Clock,
  ) {}

  /** Returns the controller's name. A hook on a Jenkins that is registered already gets that entry, whatever it asks for. */
  async enrol(wanted: string, body: Application): Promise<string> {
    const { url, username, key, session, tenants, capabilities: reported } = body;
    const secret = body.apiToken ?? body.password;
    if (!secret) throw noToken();
    const all = await this.fleet.read();
    const hookKey = key && sha256(key);
    const named = all.find(({ nameKey }) => nameKey === jobNameKey(wanted));
    // An address may have passed to another machine, so it alone gives nobody a name that a hook has chosen.
    const possible =
      named?.hookKey === hookKey
        ? all.filter((it) => it === named)
        : all.filter((it) => it === named || !it.enrolled || it.hookKey === hookKey);
    const twin = hookKey ? await this.twinOf(possible, { url, session, hookKey }) : undefined;
    const known = twin ?? named;
    const name = known?.name ?? wanted;
    const hasKey = known?.hookKey === hookKey;
    if (known && !hasKey && !twin && known.url !== url) throw taken(name, 'at another address');
    if (known && tenants !== undefined && String(tenants) !== String(known.tenants))
      throw Problem.field('tenants', "can't be changed with an enrolment token; leave it out", 403, 'forbidden');

    const address = !known || (known.enrolled && hasKey) ? url : known.url;
    // A copy of its home has its key too.
    if (known?.state === 'up' && known.url !== url && !twin) throw taken(name, 'that still answers at another address');
    const caCertificate = body.caCertificate ?? known?.caCertificate ?? null;
    const access = { url: address, username, secret, caCertificate };
    const probed = await probe(access, secretFieldOf(body), this.clock.now());
    if (known && !hasKey && 'away' in probed) throw taken(name, `that can't be asked now (${probed.away})`);

    const { requireApproval } = await this.fleet.settings();
    await this.registry.store(name, probed, (old?: Controller) => {
      if (old?.id !== known?.id || old?.revision !== known?.revision)
        throw new Problem(409, 'conflict', `The controller "${name}" was changed meanwhile. Try again.`);
      // An approval was for the Jenkins that had the key.
      if (old?.enrolled && old.hookKey && !hasKey && requireApproval)
        return { access, reported, hookKey, approved: false };
      if (old) return { reported, hookKey, ...(old.enrolled && { access }) };
      return {
        access,
        reported,
        hookKey,
        tenants,
        enrolled: true,
        approved: !requireApproval,
        executors: body.executors ?? 0,
      };
    });
    return name;
  }

  /**
   * The entry of the very Jenkins that calls. A hook speaks as soon as Jenkins has started, before a poll has seen its
   * session, so the controllers that it could be are asked for theirs.
   */
  private async twinOf(all: Controller[], caller: { url: string; session?: string; hookKey: string }) {
    const seen = all.find(({ url, session }) => url === caller.url || session === caller.session);
    if (seen) return seen;
    const possible = all.filter(({ hookKey }) => hookKey === null || hookKey === caller.hookKey);
    const sessions = await Promise.all(possible.map((it) => this.sessionOf(it)));
    return (
      possible.find((_, index) => sessions[index] === caller.session) ??
      // An operator's address may lead through a proxy that has yet to notice the start.
      possible.find(({ hookKey, enrolled }, index) => hookKey && !enrolled && !sessions[index])
    );
  }

  private async sessionOf(controller: Controller): Promise<string | null> {
    try {
      return (await this.fleet.client(controller).controller.queue(ASK_MS)).session ?? null;
    } catch (error) {
      if (error instanceof JenkinsError) return null;
      throw error;
    }
  }
}
