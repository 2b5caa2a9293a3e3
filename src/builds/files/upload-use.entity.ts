import { Entity, PrimaryColumn } from 'typeorm';

/** Keeps an upload for as long as the build is kept. */
@Entity('upload_uses')
export class UploadUse {
  @PrimaryColumn('bigint') buildId!: number;
  @PrimaryColumn('char') uploadId!: string;
}
