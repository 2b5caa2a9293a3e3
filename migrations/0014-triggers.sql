-- JSON. Null for a build that was submitted through the API.
ALTER TABLE builds ADD cause TEXT NULL;

-- The triggers that the version's script declared when it last ran.
ALTER TABLE job_versions ADD learnedTriggers MEDIUMTEXT NULL;

-- This table and the next two follow from the jobs' current versions, and change with them in one transaction.
-- digest covers all that decides the ticks, and since is when that last changed. buildId is its newest build.
CREATE TABLE IF NOT EXISTS job_timers (
  jobId INT NOT NULL PRIMARY KEY,
  specs MEDIUMTEXT NOT NULL,
  digest CHAR(32) CHARACTER SET ascii NOT NULL,
  since DATETIME(3) NOT NULL,
  buildId BIGINT NULL
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

-- A digest of the tenant and the repository, for each one whose pushes a job wants.
CREATE TABLE IF NOT EXISTS job_repositories (
  repository CHAR(32) CHARACTER SET ascii NOT NULL,
  jobId INT NOT NULL,
  PRIMARY KEY (repository, jobId),
  KEY by_job (jobId)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

-- The holder is the end that declares the link. The other end is null while the tenant has no job of either name.
-- The keys are digests of the tenant and a name. threshold is the worst result that counts, from 0 for SUCCESS.
CREATE TABLE IF NOT EXISTS job_links (
  id BIGINT NOT NULL AUTO_INCREMENT PRIMARY KEY,
  holderId INT NOT NULL,
  named ENUM('upstream', 'downstream') NOT NULL,
  name TEXT NOT NULL,
  firstKey CHAR(32) CHARACTER SET ascii NOT NULL,
  fallback TEXT NULL,
  fallbackKey CHAR(32) CHARACTER SET ascii NULL,
  threshold TINYINT NOT NULL,
  upstreamId INT NULL,
  downstreamId INT NULL,
  KEY by_holder (holderId),
  KEY by_first (firstKey),
  KEY by_fallback (fallbackKey),
  KEY by_upstream (upstreamId),
  KEY by_downstream (downstreamId)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

-- Why what a job's script declared was left out, and why the latest of its triggers made no build.
CREATE TABLE IF NOT EXISTS trigger_problems (
  jobId INT NOT NULL,
  kind ENUM('declared', 'refused') NOT NULL,
  message TEXT NOT NULL,
  at DATETIME(3) NOT NULL,
  PRIMARY KEY (jobId, kind)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

-- A job that is owed a build, written with the end of the upstream build.
CREATE TABLE IF NOT EXISTS downstream_due (
  buildId BIGINT NOT NULL,
  jobId INT NOT NULL,
  cause TEXT NOT NULL,
  dueAt DATETIME(3) NOT NULL,
  tryAt DATETIME(3) NULL,
  PRIMARY KEY (buildId, jobId)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

-- The last minute whose ticks were all dealt with.
CREATE TABLE IF NOT EXISTS timer_progress (
  id TINYINT NOT NULL PRIMARY KEY,
  doneUntil DATETIME(3) NULL
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

INSERT IGNORE INTO timer_progress VALUES (1, NULL);

-- Sealed.
CREATE TABLE IF NOT EXISTS push_secrets (
  tenant VARCHAR(255) NOT NULL PRIMARY KEY,
  secret TEXT NOT NULL,
  previousSecret TEXT NULL,
  previousUntil DATETIME(3) NULL,
  FOREIGN KEY (tenant) REFERENCES tenants (name) ON DELETE CASCADE
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;
