-- Safe for older programs.

-- What a file is besides its bytes, so that copyArtifacts can restore it. All are NULL if its controller's hook didn't say.
ALTER TABLE artifact_files
  ADD mode SMALLINT NULL,
  ADD modifiedMs BIGINT NULL,
  ADD link TEXT NULL;
