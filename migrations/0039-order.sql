-- Safe for older programs.

-- A build's try at passing a milestone. settled says that its build has ended, and has superseded the older ones.
CREATE TABLE IF NOT EXISTS milestones (
  questionId BIGINT NOT NULL PRIMARY KEY,
  buildId BIGINT NOT NULL,
  attemptId BIGINT NOT NULL,
  jobId INT NOT NULL,
  number INT NOT NULL,
  ordinal INT NOT NULL,
  passed BOOLEAN NOT NULL,
  settled BOOLEAN NOT NULL,
  KEY by_attempt (attemptId),
  KEY by_job (jobId, number),
  KEY unsettled (settled),
  FOREIGN KEY (buildId) REFERENCES builds (id) ON DELETE CASCADE
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

-- An open build that a newer one of its job has superseded. toldAttempt is the attempt that was interrupted in this round.
CREATE TABLE IF NOT EXISTS supersessions (
  buildId BIGINT NOT NULL PRIMARY KEY,
  byNumber INT NOT NULL,
  milestone BOOLEAN NOT NULL,
  round INT NOT NULL DEFAULT 1,
  toldAttempt INT NOT NULL DEFAULT 0,
  FOREIGN KEY (buildId) REFERENCES builds (id) ON DELETE CASCADE
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

-- perLabel is JSON.
CREATE TABLE IF NOT EXISTS throttle_categories (
  tenant VARCHAR(255) NOT NULL,
  name VARCHAR(255) NOT NULL,
  maxTotal INT NOT NULL,
  maxPerNode INT NOT NULL,
  perLabel TEXT NOT NULL,
  PRIMARY KEY (tenant, name),
  FOREIGN KEY (tenant) REFERENCES tenants (name) ON DELETE CASCADE
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;
