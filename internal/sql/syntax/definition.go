package syntax

// CreateDatabase is CREATE DATABASE.
type CreateDatabase struct {
	IfNotExists bool           `parser:"('DATABASE' | 'SCHEMA') @('IF' 'NOT' 'EXISTS')?"`
	Name        Name           `parser:"@Ident"`
	Options     []*TableOption `parser:"@@*"`
}

// DropDatabase is DROP DATABASE.
type DropDatabase struct {
	IfExists bool `parser:"('DATABASE' | 'SCHEMA') @('IF' 'EXISTS')?"`
	Name     Name `parser:"@Ident"`
}

// DropTable is DROP TABLE.
type DropTable struct {
	IfExists bool        `parser:"('TABLE' | 'TABLES') @('IF' 'EXISTS')?"`
	Tables   []TableName `parser:"@@ (',' @@)* ('CASCADE' 'CONSTRAINTS'? | 'RESTRICT')? 'PURGE'?"`
}

// CreateTable is CREATE TABLE, with its own columns, like another table, or from a query.
type CreateTable struct {
	IfNotExists  bool           `parser:"'TABLE' @('IF' 'NOT' 'EXISTS')?"`
	Table        TableName      `parser:"@@"`
	Like         *TableName     `parser:"('LIKE' @@ | (?= '(' 'LIKE') '(' 'LIKE' @@ ')')?"`
	Elements     []*Element     `parser:"((?! '(' 'SELECT') '(' @@ (',' @@)* ')')?"`
	Options      []*TableOption `parser:"(@@ ','?)*"`
	Partitioning *Partitioning  `parser:"@@? ('WITH' 'COLUMN' 'GROUP' '(' (~')')* ')')?"`
	Replace      bool           `parser:"( ( @'REPLACE'"`
	Ignore       bool           `parser:"  | @'IGNORE' )? 'AS'?"`
	Select       *Select        `parser:"  (@@ | '(' @@ ')') )?"`
}

// An Element is the primary key or a column.
type Element struct {
	Key    *PrimaryKey `parser:"  ('CONSTRAINT' Ident?)? @@"`
	Column *Column     `parser:"| @@"`
}

// A PrimaryKey lists the columns of the key.
type PrimaryKey struct {
	Parts []*KeyPart `parser:"'PRIMARY' 'KEY' Ident? ('USING' Ident)? '(' @@ (',' @@)* ')' ('USING' ('BTREE' | 'HASH' | 'INDEX') | 'COMMENT' String | 'BLOCK_SIZE' '='? Number | 'LOCAL' | 'ENABLE')*"`
}

// A KeyPart is one column of a key.
type KeyPart struct {
	Column     Name   `parser:"@Ident"`
	Prefix     *Count `parser:"('(' @Number ')')?"`
	Descending bool   `parser:"('ASC' | @'DESC')?"`
}

// A Column defines a column. ON UPDATE is read and dropped, since nothing updates a row.
type Column struct {
	Name       Name     `parser:"@Ident"`
	Type       Type     `parser:"@@"`
	NotNull    bool     `parser:"( @('NOT' 'NULL')"`
	Nullable   bool     `parser:"| @'NULL'"`
	Default    *Operand `parser:"| 'DEFAULT' @@"`
	PrimaryKey bool     `parser:"| @('PRIMARY' 'KEY' | 'KEY')"`
	Comment    Text     `parser:"| 'COMMENT' @String"`
	Charset    Name     `parser:"| ('CHARACTER' 'SET' | 'CHARSET') @(Ident | String)"`
	Collation  Name     `parser:"| 'COLLATE' @(Ident | String)"`
	Binary     bool     `parser:"| @'BINARY'"`
	OnUpdate   *Operand `parser:"| 'ON' 'UPDATE' @@ | 'CONSTRAINT' Ident | 'ENABLE' | 'VISIBLE' | ('COLUMN_FORMAT' | 'STORAGE') (Ident | 'DEFAULT') )*"`
}

// A TableOption sets the default collation or the comment, or is about storage.
type TableOption struct {
	Charset   Name           `parser:"'DEFAULT'? ( ('CHARACTER' 'SET' | 'CHARSET') '='? @(Ident | String)"`
	Collation Name           `parser:"           | 'COLLATE' '='? @(Ident | String)"`
	Comment   *Text          `parser:"           | 'COMMENT' '='? @String"`
	Storage   *StorageOption `parser:"           | @@ )"`
}

// Partitioning is PARTITION BY. MySQL counts the partitions before SUBPARTITION BY, and OceanBase after.
type Partitioning struct {
	By         Method       `parser:"'PARTITION' 'BY' @@"`
	Count      *Count       `parser:"( 'PARTITIONS' @Number"`
	Sub        *Method      `parser:"| 'SUBPARTITION' ( 'BY' @@"`
	Template   []*Part      `parser:"                 | 'TEMPLATE' '(' 'SUBPARTITION' @@ (',' 'SUBPARTITION' @@)* ')' )"`
	SubCount   *Count       `parser:"| 'SUBPARTITIONS' @Number )*"`
	Partitions []*Partition `parser:"((?! '(' 'SELECT') '(' 'PARTITION' @@ (',' 'PARTITION' @@)* ')')?"`
}

// A Method is RANGE, LIST, HASH or KEY, in any case, with its expression or columns.
type Method struct {
	Name    Name   `parser:"@('RANGE' | 'LIST' | 'HASH' | 'KEY') ('ALGORITHM' '=' Number)?"`
	Columns bool   `parser:"@'COLUMNS'?"`
	Args    []Expr `parser:"'(' (@@ (',' @@)*)? ')'"`
}

// A Partition is a first-level partition, after its keyword.
type Partition struct {
	Part          Part    `parser:"@@"`
	Subpartitions []*Part `parser:"('(' 'SUBPARTITION' @@ (',' 'SUBPARTITION' @@)* ')')?"`
}

// A Part is the name and bound of a partition of either level.
type Part struct {
	Name Name `parser:"@Ident"`
	// Below and In may hold OpMaxValue, OpDefault and OpRow.
	Below   []Expr         `parser:"('VALUES' ( 'LESS' 'THAN' ('(' @@ (',' @@)* ')' | (?= 'MAXVALUE') @@)"`
	In      []Expr         `parser:"          | 'IN'? '(' @@ (',' @@)* ')' ))?"`
	Options []*TableOption `parser:"@@*"`
}

// AlterTable changes the partitions, columns or name of a table. DISABLE KEYS and ENABLE KEYS set no field but Table.
type AlterTable struct {
	Table    TableName    `parser:"'TABLE' @@"`
	Add      []*Partition `parser:"( (?= 'ADD' 'PARTITION') 'ADD' 'PARTITION' ('(' 'PARTITION' @@ (',' 'PARTITION' @@)* ')' | @@ (',' 'PARTITION' @@)*)"`
	Drop     bool         `parser:"| (?= ('DROP' | 'TRUNCATE') ('PARTITION' | 'SUBPARTITION')) ( @'DROP'"`
	Truncate bool         `parser:"  | @'TRUNCATE' ) ('PARTITION' | 'SUBPARTITION')"`
	// Names is empty for ALL.
	Names    Names           `parser:"  ('ALL' | '(' @Ident (',' @Ident)* ')' | @Ident (',' @Ident)*) ('UPDATE' 'GLOBAL' 'INDEXES')?"`
	Exchange *Exchange       `parser:"| @@ | ('DISABLE' | 'ENABLE') 'KEYS'"`
	RenameTo *TableName      `parser:"| 'RENAME' (?! 'COLUMN' | 'INDEX' | 'KEY' | 'PARTITION') ('TO' | 'AS')? @@"`
	Optimize Names           `parser:"| 'OPTIMIZE' ('PARTITION' | 'SUBPARTITION') @Ident (',' @Ident)*"`
	Columns  []*ColumnChange `parser:"| @@ (',' @@)* )"`
}

// A ColumnChange adds columns or drops some. ALGORITHM and LOCK are read and dropped, since no row is touched.
type ColumnChange struct {
	Add   []*Column `parser:"  'ADD' (?! 'PRIMARY' | 'CONSTRAINT' | 'INDEX' | 'KEY' | 'UNIQUE' | 'FULLTEXT' | 'SPATIAL' | 'FOREIGN' | 'CHECK') 'COLUMN'? ( '(' @@ (',' @@)* ')' | @@"`
	First bool      `parser:"  ( @'FIRST'"`
	After Name      `parser:"  | 'AFTER' @Ident )? )"`
	Drop  Names     `parser:"| 'DROP' (?! 'PRIMARY' | 'CONSTRAINT' | 'INDEX' | 'KEY' | 'FOREIGN' | 'CHECK') 'COLUMN'? (@Ident | '(' @Ident (',' @Ident)* ')') | ('ALGORITHM' | 'LOCK') '='? (Ident | 'DEFAULT')"`
}

// A Renaming is one pair of RENAME TABLE.
type Renaming struct {
	From TableName `parser:"@@"`
	To   TableName `parser:"'TO' @@"`
}

// Exchange is EXCHANGE PARTITION.
type Exchange struct {
	Partition Name      `parser:"'EXCHANGE' ('PARTITION' | 'SUBPARTITION') @Ident"`
	With      TableName `parser:"'WITH' 'TABLE' @@ ('INCLUDING' 'INDEXES')? (('WITH' | 'WITHOUT') 'VALIDATION')?"`
}
