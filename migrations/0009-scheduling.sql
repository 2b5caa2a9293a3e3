ALTER TABLE tenants
  ADD weight INT NOT NULL DEFAULT 1,
  ADD maxRunning INT NULL,
  ADD maxPriority TINYINT NOT NULL DEFAULT 9,
  ADD backlogLimit INT NULL;

ALTER TABLE controllers
  ADD tenants MEDIUMTEXT NULL,
  ADD reservation TEXT NULL;

ALTER TABLE builds
  ADD groupName VARCHAR(255) NULL,
  ADD groupKey CHAR(32) CHARACTER SET ascii NULL,
  ADD KEY by_group (groupKey, status, id);

ALTER TABLE attempts
  ADD placement TEXT NULL,
  ADD warm BOOLEAN NOT NULL DEFAULT FALSE,
  ADD workspace INT NOT NULL DEFAULT 1,
  ADD locks BOOLEAN NOT NULL DEFAULT FALSE,
  ADD KEY by_end (finishedAt);

-- revision rises with every change to these settings or to the pauses.
CREATE TABLE IF NOT EXISTS scheduling (
  singleton TINYINT NOT NULL PRIMARY KEY,
  revision INT NOT NULL,
  settings TEXT NOT NULL
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

INSERT IGNORE INTO scheduling VALUES (1, 0, '{}');

-- The fleet's pause has no tenant. A tenant's has no job.
CREATE TABLE IF NOT EXISTS pauses (
  id INT NOT NULL AUTO_INCREMENT PRIMARY KEY,
  tenant VARCHAR(255) NULL,
  jobId INT NULL,
  reason VARCHAR(1000) NULL,
  pausedBy VARCHAR(600) NOT NULL,
  pausedAt DATETIME(3) NOT NULL,
  FOREIGN KEY (tenant) REFERENCES tenants (name) ON DELETE CASCADE
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

-- recent holds the milliseconds of a job's last builds, newest first, separated by commas.
CREATE TABLE IF NOT EXISTS job_durations (
  jobId INT NOT NULL PRIMARY KEY,
  recent VARCHAR(255) CHARACTER SET ascii NOT NULL
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

-- A row counts while the job still has nameKey. The execution is the one that last used the workspace.
CREATE TABLE IF NOT EXISTS workspaces (
  jobId INT NOT NULL,
  controllerId INT NOT NULL,
  nameKey VARCHAR(255) NOT NULL,
  count INT NOT NULL,
  executionJob VARCHAR(300) NOT NULL,
  executionNumber INT NOT NULL,
  usedAt DATETIME(3) NOT NULL,
  PRIMARY KEY (jobId, controllerId),
  KEY by_controller (controllerId, jobId),
  FOREIGN KEY (controllerId) REFERENCES controllers (id) ON DELETE CASCADE
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

-- A job whose warm-ups have yet to be given controllers. Without a count, its policy says how many.
CREATE TABLE IF NOT EXISTS warm_up_requests (
  id INT NOT NULL AUTO_INCREMENT PRIMARY KEY,
  jobId INT NOT NULL,
  count INT NULL,
  UNIQUE KEY by_job (jobId)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

-- The latest warm-up of a job on a controller.
CREATE TABLE IF NOT EXISTS warm_ups (
  id INT NOT NULL AUTO_INCREMENT PRIMARY KEY,
  jobId INT NOT NULL,
  controllerId INT NOT NULL,
  status VARCHAR(16) NOT NULL,
  reason TEXT NULL,
  yields INT NOT NULL DEFAULT 0,
  job VARCHAR(255) NULL,
  marker VARCHAR(100) NULL,
  changedAt DATETIME(3) NOT NULL,
  UNIQUE KEY by_job (jobId, controllerId),
  KEY by_status (status, id),
  FOREIGN KEY (controllerId) REFERENCES controllers (id) ON DELETE CASCADE
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;
