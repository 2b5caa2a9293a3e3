-- keyId seals all that is written. Values under oldKeyId may remain for as long as that is set. signingKey is sealed.
ALTER TABLE installation
  ADD oldKeyId CHAR(8) NULL,
  ADD signingKey TEXT NULL,
  ADD rotatedAt DATETIME(3) NULL;

-- Only a lock. Whoever seals shares it, and a change of installation.keyId takes it alone.
CREATE TABLE IF NOT EXISTS key_lock (
  singleton TINYINT NOT NULL PRIMARY KEY
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

INSERT IGNORE INTO key_lock VALUES (1);

-- The running instances, and the keys that each was started with.
CREATE TABLE IF NOT EXISTS key_holders (
  id CHAR(36) CHARACTER SET ascii NOT NULL PRIMARY KEY,
  name VARCHAR(300) NOT NULL,
  keyId CHAR(8) NOT NULL,
  oldKeyId CHAR(8) NULL,
  seenAt DATETIME(3) NOT NULL
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

-- How far the latest rotation is in each sealed column. One without a row has not been begun.
CREATE TABLE IF NOT EXISTS resealing (
  place VARCHAR(130) CHARACTER SET ascii NOT NULL PRIMARY KEY,
  afterId BIGINT NOT NULL,
  resealed BIGINT NOT NULL,
  damaged BIGINT NOT NULL,
  done BOOLEAN NOT NULL
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;
