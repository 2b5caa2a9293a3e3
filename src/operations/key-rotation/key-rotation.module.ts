import { Module } from '@nestjs/common';
import { KeyRotationService } from './key-rotation.service';
import { KeysApi } from './keys.api';
import { ReencryptionProgressRepository } from './reencryption-progress.repository';
import { Reencryptor } from './reencryptor';

/** Changing JSCHED_SECRET_KEY while the scheduler runs. */
@Module({ controllers: [KeysApi], providers: [KeyRotationService, ReencryptionProgressRepository, Reencryptor] })
export class KeyRotationModule {}
