package syntax

// A Control is a statement about connections or transactions. It has one field set.
type Control struct {
	Kill     *Kill        `parser:"  @@"`
	Begin    *Begin       `parser:"| @@"`
	Traits   *SetTraits   `parser:"| @@"`
	Commit   bool         `parser:"| @'COMMIT' 'WORK'?"`
	Rollback bool         `parser:"| @'ROLLBACK' 'WORK'?"`
	BackTo   *Name        `parser:"  ('TO' 'SAVEPOINT'? @Ident)?"`
	Save     *Name        `parser:"| 'SAVEPOINT' @Ident"`
	Release  *Name        `parser:"| 'RELEASE' 'SAVEPOINT' @Ident"`
	Lock     []*TableLock `parser:"| 'LOCK' ('TABLES' | 'TABLE') @@ (',' @@)*"`
	Unlock   bool         `parser:"| @'UNLOCK' ('TABLES' | 'TABLE')"`
}

// Kill ends a connection, or only its running statement.
type Kill struct {
	Query bool  `parser:"'KILL' (@'QUERY' | 'CONNECTION')?"`
	ID    Count `parser:"@Number"`
}

// Begin starts a transaction.
type Begin struct {
	Snapshot bool `parser:"'BEGIN' 'WORK'? | 'START' 'TRANSACTION' ( ( @'WITH' 'CONSISTENT' 'SNAPSHOT'"`
	Access   Name `parser:"                                        | 'READ' @('ONLY' | 'WRITE') ) ','? )*"`
}

// SetTraits is SET TRANSACTION. With no scope it is about the next transaction alone.
type SetTraits struct {
	Scope     Name  `parser:"(?= 'SET' ('GLOBAL' | 'SESSION')? 'TRANSACTION') 'SET' @('GLOBAL' | 'SESSION')? 'TRANSACTION'"`
	Isolation Names `parser:"( ( 'ISOLATION' 'LEVEL' @Ident @Ident?"`
	Access    Name  `parser:"  | 'READ' @('ONLY' | 'WRITE') ) ','? )+"`
}

// A TableLock is one table of LOCK TABLES.
type TableLock struct {
	Table TableName `parser:"@@ ('READ' 'LOCAL'? | 'LOW_PRIORITY'?"`
	Write bool      `parser:"@'WRITE')"`
}

// A Report is a form of SHOW that tells of the server.
type Report struct {
	Processes bool `parser:"  @'PROCESSLIST'"`
	Status    bool `parser:"| (?= ('GLOBAL' | 'SESSION')? 'STATUS') ('GLOBAL' | 'SESSION')? @'STATUS'"`
	Tables    bool `parser:"| ( @'TABLE' 'STATUS'"`
	Triggers  bool `parser:"  | @'TRIGGERS' )"`
	Database  Name `parser:"  (('FROM' | 'IN') @Ident)?"`
}
