-- counted says that the row's fact is in report_blocks.
ALTER TABLE builds
  ADD counted BOOLEAN NOT NULL DEFAULT FALSE,
  ADD logRemoved BOOLEAN NOT NULL DEFAULT FALSE,
  ADD KEY ageing (counted, logRemoved, finishedAt),
  ADD KEY by_time (tenant, createdAt),
  ADD KEY by_number (number, jobId);

ALTER TABLE attempts
  ADD counted BOOLEAN NOT NULL DEFAULT FALSE,
  ADD KEY ageing (counted, finishedAt);

-- With the job in the index, other tenants' attempts are passed over without reading their builds.
ALTER TABLE attempts
  DROP KEY by_controller,
  ADD KEY by_controller (controllerId, buildId, jobId);

ALTER TABLE deliveries ADD KEY ageing (status, createdAt);

ALTER TABLE audit_entries ADD KEY ageing (at);

-- Facts of builds or attempts that ended on one day, counted from 1970 in UTC. fact-format.ts has their layout.
-- A block only grows. earliest is when the first of its facts began.
CREATE TABLE IF NOT EXISTS report_blocks (
  id INT NOT NULL AUTO_INCREMENT PRIMARY KEY,
  series VARCHAR(16) CHARACTER SET ascii NOT NULL,
  day INT NOT NULL,
  earliest DATETIME(3) NOT NULL,
  count INT NOT NULL,
  facts MEDIUMBLOB NOT NULL,
  KEY by_day (series, day, earliest, count)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

-- What facts refer to by number: a controller's name, or a requirement as JSON.
CREATE TABLE IF NOT EXISTS report_names (
  id INT NOT NULL AUTO_INCREMENT PRIMARY KEY,
  digest CHAR(32) CHARACTER SET ascii NOT NULL,
  kind VARCHAR(16) CHARACTER SET ascii NOT NULL,
  text MEDIUMTEXT NOT NULL,
  UNIQUE KEY by_digest (digest)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

-- A stretch of time in which a controller, by its number in report_names, had so many slots or was down.
CREATE TABLE IF NOT EXISTS controller_spans (
  id INT NOT NULL AUTO_INCREMENT PRIMARY KEY,
  controller INT NOT NULL,
  slots INT NOT NULL,
  down BOOLEAN NOT NULL,
  since DATETIME(3) NOT NULL,
  until DATETIME(3) NULL,
  KEY by_end (until),
  KEY by_controller (controller, until)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;
