-- Safe for older programs.

ALTER TABLE controllers ADD nodes MEDIUMTEXT NULL;

ALTER TABLE attempts
  ADD waitsFor VARCHAR(32) NULL,
  ADD earliestNumber INT NULL,
  ADD failure TEXT NULL;

-- The fact "nodes" is read from the encrypted config.xml, as an instance starts. Other jobs than these can't have it.
UPDATE job_versions SET factsIncomplete = TRUE
WHERE facts LIKE '%"kind":"pipeline"%' OR facts LIKE '%"kind":"matrix"%' OR facts LIKE '%"type":"other"%';
