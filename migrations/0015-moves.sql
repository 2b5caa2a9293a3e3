-- A job that was imported, and how far its cut-over is. name is the one at the source, whatever the job is called here.
CREATE TABLE IF NOT EXISTS moves (
  jobId INT NOT NULL PRIMARY KEY,
  tenant VARCHAR(255) NOT NULL,
  name VARCHAR(255) NOT NULL,
  nameKey VARCHAR(255) NOT NULL,
  source VARCHAR(2048) NOT NULL,
  -- Of the config.xml as it was last imported, which tells on which side it has been edited since.
  digest CHAR(32) CHARACTER SET ascii NOT NULL,
  stage ENUM('imported', 'leaving', 'moved', 'returning') NOT NULL,
  -- The job was disabled before it was handed over, and is to be so afterwards.
  staysDisabled BOOLEAN NOT NULL,
  adoptedBy VARCHAR(255) NULL,
  -- The config.xml that the adoption replaced, sealed.
  original MEDIUMTEXT NULL,
  changedAt DATETIME(3) NOT NULL,
  UNIQUE KEY by_name (tenant, nameKey)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;
