import { Injectable } from '@nestjs/common';
import { AttemptMarkers } from '../../builds/lifecycle/attempt-markers';
import type { Controller } from '../../fleet/controllers/controller.entity';
import { FleetService } from '../../fleet/controllers/fleet.service';
import { JenkinsError } from '../../jenkins/jenkins-error';
import { markerPrefix } from '../../jenkins/syntax/marker';
import { Installation } from '../../platform/database/installation';
import { Log } from '../../platform/logging/log';
import { type SignOfLife, SignOfLifeCodec } from './sign-of-life-codec';
import { StandbyRepository } from './standby.repository';

export const TRACES_TIMEOUT_MS = 2000;

/** What one controller shows of this installation, or of another with the same data. */
export interface ControllerTraces {
  controller: string;
  sign: SignOfLife | null;
  /** The markers of this installation's attempts that run or wait there. */
  markers: string[];
}

/** Reads the controllers for proof that the database is an earlier state of another, and acts on it. */
@Injectable()
export class CloneEvidence {
  constructor(
    private readonly fleet: FleetService,
    private readonly signs: SignOfLifeCodec,
    private readonly attemptMarkers: AttemptMarkers,
    private readonly standby: StandbyRepository,
    private readonly installation: Installation,
    private readonly log: Log,
  ) {}

  /** The traces on the approved controllers that answer in time. Nothing is written there. */
  async gather(): Promise<ControllerTraces[]> {
    const approved = (await this.fleet.readAll()).filter((controller) => controller.approved);
    return (await Promise.all(approved.map((controller) => this.tracesOn(controller)))).flat();
  }

  /** Returns whether the traces show something that the database never had. It then counts as restored, and its instances start again. */
  async declareRestoredIfProven({ controller, sign, markers }: ControllerTraces): Promise<boolean> {
    // Read after the traces, as a leader of this same database may have raised the serial meanwhile.
    const { serial, era, plainMarkersCount } = await this.standby.read();
    if (era === null) return false;
    const unknown = await Promise.all(markers.map((marker) => this.attemptMarkers.checkUnknown(marker, era)));
    const ahead = sign !== null && sign.serial > serial;
    // A release that makes unsigned markers leaves no signs of life, so watching for those would take it for gone.
    const plain = plainMarkersCount && unknown.includes('plain');
    if (!ahead && !plain && !unknown.includes('signed')) return false;
    this.log.warn('the database is a copy, or has gone back in time', {
      controller,
      cause: `the controller shows ${ahead ? 'a sign of life' : 'an attempt'} that the database never had`,
    });
    await this.standby.declareRestored(era, plain ? controller : undefined);
    return true;
  }

  private async tracesOn(controller: Controller): Promise<ControllerTraces[]> {
    const calls = this.fleet.client(controller).controller;
    try {
      const [description, { running, queue }] = await Promise.all([
        calls.ownDescription(TRACES_TIMEOUT_MS),
        calls.observe(TRACES_TIMEOUT_MS),
      ]);
      const prefix = markerPrefix(this.installation.id);
      const markers = [...running, ...queue].flatMap(({ marker }) => (marker?.startsWith(prefix) ? marker : []));
      return [{ controller: controller.name, sign: this.signs.find(description ?? ''), markers }];
    } catch (error) {
      if (error instanceof JenkinsError) return [];
      throw error;
    }
  }
}
