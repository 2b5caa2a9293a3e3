import { Module } from '@nestjs/common';
import { KeysApi } from './keys.api';
import { Reencryptor } from './resealer';
import { KeyRotationService } from './rotation';

@Module({ controllers: [KeysApi], providers: [Reencryptor, KeyRotationService] })
export class KeyRotationModule {}
