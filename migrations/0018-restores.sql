-- A dump writes a FLOAT with six digits, so a mark that has been through one is no longer 16777215. The two tables are
-- named to be the first and the last that a dump loads. era changes with every restore.
CREATE TABLE IF NOT EXISTS aa_seal (
  singleton TINYINT NOT NULL PRIMARY KEY,
  mark FLOAT NOT NULL,
  era BIGINT NOT NULL
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

INSERT IGNORE INTO aa_seal VALUES (1, 16777215, FLOOR(RAND() * 1e15));

CREATE TABLE IF NOT EXISTS zz_seal (
  singleton TINYINT NOT NULL PRIMARY KEY,
  mark FLOAT NOT NULL
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

INSERT IGNORE INTO zz_seal VALUES (1, 16777215);

-- renewals only rises, so an instance that sees it fall knows that commits were lost. renewedAt dates a backup.
ALTER TABLE leader_lease
  MODIFY epoch BIGINT NOT NULL,
  ADD renewals BIGINT NOT NULL DEFAULT 0,
  ADD renewedAt DATETIME(3) NULL;

ALTER TABLE leader_epoch MODIFY epoch BIGINT NOT NULL;

-- What happened between lostSince and noticedAt is unknown.
CREATE TABLE IF NOT EXISTS restores (
  era BIGINT NOT NULL PRIMARY KEY,
  lostSince DATETIME(3) NOT NULL,
  noticedAt DATETIME(3) NOT NULL,
  falseAlarm BOOLEAN NOT NULL DEFAULT FALSE
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

-- When the first of the events that led to the build happened, or when it was released. Null stands for createdAt.
ALTER TABLE builds ADD originAt DATETIME(3) NULL;
