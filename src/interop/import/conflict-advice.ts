/** Ends the server's message about an import conflict. The command line puts the names of its flags in its place. */
export const CONFLICT_ADVICE = 'Say whether to keep the one here or to overwrite it.';
