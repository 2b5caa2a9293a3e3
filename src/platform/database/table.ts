import { type DataSource, type EntityMetadata, getMetadataArgsStorage } from 'typeorm';

export type EntityClass<Entity = object> = new () => Entity;

type Row = Record<string, unknown>;
type Column = EntityMetadata['columns'][number];

/** Every entity that has been loaded. A repository imports its entities, so none that is in use can be missing. */
export const loadedEntities = (): EntityClass[] =>
  getMetadataArgsStorage().tables.map(({ target }) => target as EntityClass);

/** Converts between an entity's values and its table's, as TypeORM does, for the statements that are written by hand. */
export class Table {
  private static readonly known = new WeakMap<EntityMetadata, Table>();

  readonly name: string;
  private readonly columns: Map<string, Column>;
  /** The columns that the driver doesn't give as the entity has them. */
  private readonly converted: Set<Column>;

  private constructor(
    metadata: EntityMetadata,
    private readonly driver: DataSource['driver'],
  ) {
    this.name = metadata.tableName;
    this.columns = new Map(metadata.columns.map((column) => [column.propertyName, column]));
    this.converted = new Set(
      metadata.columns.filter(
        ({ type, transformer, databaseName, propertyName }) =>
          type === 'boolean' || type === 'simple-json' || transformer || databaseName !== propertyName,
      ),
    );
  }

  static of(source: DataSource, entity: EntityClass): Table {
    const metadata = source.getMetadata(entity);
    const table = Table.known.get(metadata) ?? new Table(metadata, source.driver);
    Table.known.set(metadata, table);
    return table;
  }

  /** The values by their columns' names. */
  toRow(values: object): Row {
    const row: Row = {};
    for (const property of Object.keys(values)) {
      const [column, value] = [this.columns.get(property), (values as Row)[property]];
      if (!column) throw new Error(`the entity of ${this.name} has no column ${property}`);
      row[column.databaseName] = this.converted.has(column) ? this.driver.preparePersistentValue(value, column) : value;
    }
    return row;
  }

  /** Changes the rows in place: 0 and 1 become booleans, and JSON is parsed. Columns of other tables stay as they are. */
  hydrate(rows: Row[]): void {
    for (const column of this.converted) {
      const { databaseName, propertyName } = column;
      if (!rows[0] || !(databaseName in rows[0])) continue;
      for (const row of rows) row[propertyName] = this.driver.prepareHydratedValue(row[databaseName], column);
    }
  }
}
