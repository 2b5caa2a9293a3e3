// The entry of `nest start`, which gives its program no arguments. It runs `jsched serve`.
process.argv.splice(2, 0, 'serve');
void import('./main.js');
