-- An older program would start a build without its files.

-- A file for builds' parameters. Without a sha256 it is still arriving, or is being deleted.
CREATE TABLE IF NOT EXISTS uploads (
  rowId BIGINT NOT NULL AUTO_INCREMENT PRIMARY KEY,
  id CHAR(32) CHARACTER SET ascii NOT NULL,
  tenant VARCHAR(255) NOT NULL,
  name VARCHAR(255) NOT NULL,
  size INT NOT NULL,
  sha256 CHAR(64) CHARACTER SET ascii NULL,
  chunksKey CHAR(32) CHARACTER SET ascii NOT NULL,
  secret TEXT NULL,
  expiresAt DATETIME(3) NULL,
  UNIQUE KEY by_id (id),
  KEY expiring (expiresAt),
  KEY by_tenant (tenant, expiresAt)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

CREATE TABLE IF NOT EXISTS upload_chunks (
  chunksKey CHAR(32) CHARACTER SET ascii NOT NULL,
  start INT NOT NULL,
  bytes MEDIUMBLOB NOT NULL,
  PRIMARY KEY (chunksKey, start)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

CREATE TABLE IF NOT EXISTS upload_uses (
  buildId BIGINT NOT NULL,
  uploadId CHAR(32) CHARACTER SET ascii NOT NULL,
  PRIMARY KEY (buildId, uploadId),
  KEY by_upload (uploadId)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

ALTER TABLE builds ADD files MEDIUMTEXT NULL;
