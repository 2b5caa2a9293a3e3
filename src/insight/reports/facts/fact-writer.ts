import { Injectable } from '@nestjs/common';
import type { Loop } from '../../../platform/loops/loop';
import { Loops } from '../../../platform/loops/loops';
import { FactReader } from './fact-reader';
import { CLOSED_ATTEMPTS, ENDED_BUILDS } from './fact-sources';

/** Writes down what reports are made from, while this instance leads. It keeps that off the way of a build. */
@Injectable()
export class FactWriter {
  constructor(loops: Loops, factReader: FactReader) {
    const counting: Loop = loops.onLeader({ name: 'counting builds', item: 'row', everyMs: 2000 }, async (term) => {
      const more = [
        await factReader.count(term, CLOSED_ATTEMPTS, counting),
        await factReader.count(term, ENDED_BUILDS, counting),
      ];
      if (more.includes(true)) counting.wake();
    });
  }
}
