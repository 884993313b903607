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
	Tables   []TableName `parser:"@@ (',' @@)*"`
	// DropsConstraints also drops the foreign keys that reference the tables.
	DropsConstraints bool `parser:"('CASCADE' @'CONSTRAINTS'? | 'RESTRICT')? 'PURGE'?"`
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

// An Element is a constraint or a column. How a global index is partitioned is read and dropped.
type Element struct {
	Constraint *Constraint   `parser:"  @@"`
	Spread     *Partitioning `parser:"  @@?"`
	Column     *Column       `parser:"| @@"`
}

// A Column defines a column. ON UPDATE is read and dropped, since nothing updates a row.
type Column struct {
	Name          Name                `parser:"@Ident"`
	Type          Type                `parser:"@@"`
	NotNull       bool                `parser:"( @('NOT' 'NULL')"`
	Nullable      bool                `parser:"| @'NULL'"`
	OnNull        bool                `parser:"| 'DEFAULT' @('ON' 'NULL')?"`
	Default       *Operand            `parser:"  @@"`
	AutoIncrement bool                `parser:"| @'AUTO_INCREMENT'"`
	Identity      *Identity           `parser:"| (?! 'GENERATED' 'ALWAYS' 'AS' '(') @@"`
	Constraints   []*ColumnConstraint `parser:"| @@"`
	Comment       Text                `parser:"| 'COMMENT' @String"`
	Charset       Name                `parser:"| ('CHARACTER' 'SET' | 'CHARSET') @(Ident | String)"`
	Collation     Name                `parser:"| 'COLLATE' @(Ident | String)"`
	Binary        bool                `parser:"| @'BINARY'"`
	OnUpdate      *Operand            `parser:"| 'ON' 'UPDATE' @@ | 'ENABLE' | 'VISIBLE' | ('COLUMN_FORMAT' | 'STORAGE') (Ident | 'DEFAULT') )*"`
}

// A TableOption sets the default collation, the comment or the first id, or is about storage.
type TableOption struct {
	Charset   Name           `parser:"'DEFAULT'? ( ('CHARACTER' 'SET' | 'CHARSET') '='? @(Ident | String)"`
	Collation Name           `parser:"           | 'COLLATE' '='? @(Ident | String)"`
	Comment   *Text          `parser:"           | 'COMMENT' '='? @String"`
	FirstID   *ID            `parser:"           | 'AUTO_INCREMENT' '='? @Number"`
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

// AlterTable changes the partitions, columns, constraints or name of a table. DISABLE KEYS and ENABLE KEYS set no field but Table.
type AlterTable struct {
	Table    TableName    `parser:"'TABLE' @@"`
	Add      []*Partition `parser:"( (?= 'ADD' 'PARTITION') 'ADD' 'PARTITION' ('(' 'PARTITION' @@ (',' 'PARTITION' @@)* ')' | @@ (',' 'PARTITION' @@)*)"`
	Drop     bool         `parser:"| (?= ('DROP' | 'TRUNCATE') ('PARTITION' | 'SUBPARTITION')) ( @'DROP'"`
	Truncate bool         `parser:"  | @'TRUNCATE' ) ('PARTITION' | 'SUBPARTITION')"`
	// Names is empty for ALL.
	Names    Names      `parser:"  ('ALL' | '(' @Ident (',' @Ident)* ')' | @Ident (',' @Ident)*) ('UPDATE' 'GLOBAL' 'INDEXES')?"`
	Exchange *Exchange  `parser:"| @@ | ('DISABLE' | 'ENABLE') 'KEYS'"`
	RenameTo *TableName `parser:"| (?! 'RENAME' ('COLUMN' | 'INDEX' | 'KEY' | 'PARTITION')) 'RENAME' ('TO' | 'AS')? @@"`
	Optimize Names      `parser:"| 'OPTIMIZE' ('PARTITION' | 'SUBPARTITION') @Ident (',' @Ident)*"`
	Changes  []*Change  `parser:"| @@ (',' @@)* )"`
}

// A Change is one item of ALTER TABLE. ALGORITHM, LOCK and DUPLICATE_SCOPE are read and dropped.
type Change struct {
	Add            []*Element `parser:"  'ADD' 'COLUMN'? ( '(' @@ (',' @@)* ')' | @@"`
	First          bool       `parser:"  ( @'FIRST'"`
	After          Name       `parser:"  | 'AFTER' @Ident )? )"`
	DropIndex      Name       `parser:"| 'DROP' ( ('INDEX' | (?= 'KEY' Ident) 'KEY') @Ident"`
	DropForeignKey Name       `parser:"  | 'FOREIGN' 'KEY' @Ident"`
	DropCheck      Name       `parser:"  | 'CHECK' @Ident"`
	DropConstraint Name       `parser:"  | 'CONSTRAINT' @Ident"`
	DropColumns    Names      `parser:"  | 'COLUMN'? (@Ident | '(' @Ident (',' @Ident)* ')') )"`
	// RenameIndex is the old name and the new.
	RenameIndex Names `parser:"| (?= 'RENAME' ('INDEX' | 'KEY')) 'RENAME' ('INDEX' | 'KEY') @Ident 'TO' @Ident"`
	AlterCheck  Name  `parser:"| (?= 'ALTER' ('CHECK' | 'CONSTRAINT')) 'ALTER' ('CHECK' | 'CONSTRAINT') @Ident"`
	NotEnforced bool  `parser:"  @'NOT'? 'ENFORCED'"`
	NextID      *ID   `parser:"| 'AUTO_INCREMENT' '='? @Number | ('ALGORITHM' | 'LOCK' | 'SET'? 'DUPLICATE_SCOPE') '='? (Ident | String | 'DEFAULT')"`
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
