import { Module } from '@nestjs/common';
import { KeysApi } from './keys.api';
import { Reencryptor } from './reencryptor';
import { KeyRotationService } from './key-rotation.service';

@Module({ controllers: [KeysApi], providers: [Reencryptor, KeyRotationService] })
export class KeyRotationModule {}
