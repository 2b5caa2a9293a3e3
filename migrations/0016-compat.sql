-- Finds a job's builds that have started without reading its backlog, or those that were cancelled in it.
ALTER TABLE builds
  ADD COLUMN started BOOLEAN AS (startedAt IS NOT NULL) STORED INVISIBLE,
  ADD KEY by_outcome (jobId, status, started, id);

-- A folder also exists, without a row, while it holds a job. configXml is sealed, and null if it was never saved.
CREATE TABLE IF NOT EXISTS folders (
  tenant VARCHAR(255) NOT NULL,
  nameKey VARCHAR(255) NOT NULL,
  name VARCHAR(255) NOT NULL,
  configXml MEDIUMTEXT NULL,
  PRIMARY KEY (tenant, nameKey),
  FOREIGN KEY (tenant) REFERENCES tenants (name) ON DELETE CASCADE
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

-- The paths of an execution's artifacts when it had finished, as JSON. One that left none has no row.
CREATE TABLE IF NOT EXISTS artifact_lists (
  attemptId BIGINT NOT NULL PRIMARY KEY,
  paths MEDIUMTEXT NOT NULL
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;
