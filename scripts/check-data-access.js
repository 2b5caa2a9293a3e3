// Checks who may use which table. Arguments narrow the report to those folders.
const { readdirSync, readFileSync } = require('node:fs');
const paths = require('node:path');
const ts = require('typescript');
const areas = require('./areas');

const SQL_TEXT =
  /\b(SELECT|INSERT|UPDATE|DELETE FROM|REPLACE INTO|ALTER TABLE|WHERE|JOIN|ORDER BY|IS (NOT )?NULL|IN \()|[=<>] \?/;
const WRITTEN_TABLE =
  /\b(?:INTO|(?<!KEY |FOR )UPDATE(?: IGNORE)?|DELETE(?: FROM)?|ALTER TABLE|TRUNCATE)\s+(\w+|\$\{\})/g;
const READ_TABLE = /\b(?:FROM|\w*JOIN)\s+(\w+)/g;
const LOCKS = /\bFOR UPDATE|\bLOCK IN SHARE MODE/;
/** Of `Sql`, `Transaction` and `Database`. */
const SQL_MEMBERS = new Set(['manager', 'rows', 'entities', 'execute', 'insertMany', 'rowsFor']);
/** Of those and of TypeORM's manager. Each takes the entity as its first argument. */
const WRITING_METHODS =
  /^(insert|insertMany|update|updateAll|upsert|save|delete|deleteAll|increment|decrement|add|set|into)$/;

/** These may hold SQL in any file, and read any table. */
const isExempt = (path) => /^src\/(platform\/database|operations\/doctor)\//.test(path);
const areaOf = (path) => areas.indexOf(path.split('/')[1]);

/** The text of a string or a template, with `${}` for each value. */
function textOf(node) {
  if (ts.isStringLiteralLike(node)) return node.text;
  if (ts.isTemplateExpression(node))
    return [node.head, ...node.templateSpans.map(({ literal }) => literal)].map(({ text }) => text).join('${}');
  return undefined;
}

/** Each place in a file that uses the database, with the tables that it writes and reads. */
function usesIn(path, source, tableOfClass) {
  const file = ts.createSourceFile(path, source, ts.ScriptTarget.Latest);
  const uses = [];
  const add = (node, use) =>
    uses.push({
      line: file.getLineAndCharacterOfPosition(node.getStart(file)).line + 1,
      written: [],
      read: [],
      ...use,
    });
  const visit = (node) => {
    const text = textOf(node) ?? '';
    const tables = (pattern) => [...text.matchAll(pattern)].map(([, table]) => table);
    if (SQL_TEXT.test(text))
      add(node, { written: tables(WRITTEN_TABLE), read: tables(READ_TABLE), locks: LOCKS.test(text) });
    if (ts.isCallExpression(node) && ts.isPropertyAccessExpression(node.expression)) {
      const { name, expression: receiver } = node.expression;
      const [first] = node.arguments;
      const isOnSql = /(\b(tx|sql|database)|\.manager)$/.test(receiver.getText(file));
      const table = first && isOnSql && (textOf(first) ?? tableOfClass.get(first.getText(file)));
      if (table && WRITING_METHODS.test(name.text))
        add(node, { written: [table], byName: textOf(first) !== undefined });
      else if (isOnSql && (SQL_MEMBERS.has(name.text) || SQL_MEMBERS.has(receiver.name?.text)))
        add(node, { read: table ? [table] : [] });
    }
    ts.forEachChild(node, visit);
  };
  visit(file);
  return uses;
}

/** `sources` maps each file's path to its text. Gives one line for each fault. */
function dataAccessFaults(sources, tables) {
  const faults = [];
  const [ownerOf, tableOfClass] = [new Map(), new Map()];
  for (const [path, source] of sources) {
    for (const [, table, name] of source.matchAll(/^@Entity\('(\w+)'\)\s+export class (\w+)/gm)) {
      if (ownerOf.has(table) || tableOfClass.has(name)) faults.push(`${path}: ${table} or ${name} is declared twice`);
      if (!path.endsWith('.entity.ts')) faults.push(`${path}: an entity belongs in a *.entity.ts`);
      ownerOf.set(table, paths.dirname(path));
      tableOfClass.set(name, table);
    }
  }
  for (const table of tables) if (!ownerOf.has(table)) faults.push(`migrations: ${table} has no entity`);

  for (const [path, source] of sources) {
    const [isRepository, isQueries] = ['.repository.ts', '.queries.ts'].map((ending) => path.endsWith(ending));
    for (const { line, written, read, locks, byName } of usesIn(path, source, tableOfClass)) {
      const fault = (text) => faults.push(`${path}:${line}: ${text}`);
      if (byName) fault('name the entity, not the table');
      for (const table of written) {
        const isOwner = (isRepository || isExempt(path)) && ownerOf.get(table) === paths.dirname(path);
        const isGeneric = !ownerOf.has(table) && isExempt(path);
        if (!isOwner && !isGeneric)
          fault(`only a *.repository.ts in ${ownerOf.get(table) ?? "its owner's folder"} may write ${table}`);
      }
      if (isExempt(path)) continue;
      if (!isRepository && !isQueries) fault('SQL and TypeORM calls belong in a *.repository.ts or a *.queries.ts');
      for (const table of read.filter((each) => ownerOf.has(each))) {
        const owner = ownerOf.get(table);
        const isOwnModule = path.startsWith(`${owner}/`) || owner.startsWith(paths.dirname(path));
        if (areaOf(owner) > areaOf(path)) fault(`${table} belongs to a later area, ${owner}`);
        else if (isRepository && !isOwnModule && written.length === 0 && !locks)
          fault(`a read of another module's table, ${table}, belongs in a *.queries.ts`);
      }
    }
  }
  return [...new Set(faults)];
}

module.exports = { dataAccessFaults };

if (require.main === module) {
  process.chdir(paths.join(__dirname, '..'));
  const read = (path) => readFileSync(path, 'utf8');
  const filesIn = (folder) => readdirSync(folder, { recursive: true }).map((file) => paths.join(folder, file));
  const sources = new Map(
    filesIn('src')
      .filter((path) => /(?<!\.spec)\.ts$/.test(path))
      .map((path) => [path, read(path)]),
  );
  const tables = filesIn('migrations').flatMap(
    (path) => read(path).match(/(?<=CREATE TABLE IF NOT EXISTS )\w+/g) ?? [],
  );
  const folders = process.argv.slice(2);
  const faults = dataAccessFaults(sources, tables).filter(
    (line) => folders.length === 0 || folders.some((folder) => line.startsWith(folder)),
  );
  for (const line of faults) console.error(line);
  process.exitCode = faults.length > 0 ? 1 : 0;
}
