-- Safe for older programs.

-- loadHook is false where an operator forbids loading the hook. The other two hold what the hook in init.groovy.d and the
-- loaded one have reported, each with the Jenkins session for which that holds.
ALTER TABLE controllers
  ADD loadHook BOOLEAN NOT NULL DEFAULT TRUE,
  ADD installedHook TEXT NULL,
  ADD loadedHook TEXT NULL;

-- A hook that has enrolled does so again only when its Jenkins restarts.
UPDATE controllers SET installedHook = JSON_OBJECT('session', session) WHERE hookKey IS NOT NULL AND installedHook IS NULL;
