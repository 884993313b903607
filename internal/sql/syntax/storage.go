package syntax

import (
	"github.com/alecthomas/participle/v2"
	"github.com/alecthomas/participle/v2/lexer"
)

// A StorageOption tells MySQL or OceanBase how or where to keep rows. It means nothing here.
type StorageOption struct{}

var storageSettings = wordSet(`ENGINE ROW_FORMAT COMPRESSION KEY_BLOCK_SIZE AVG_ROW_LENGTH MAX_ROWS MIN_ROWS PACK_KEYS CHECKSUM
	DELAY_KEY_WRITE STATS_PERSISTENT STATS_AUTO_RECALC STATS_SAMPLE_PAGES TABLESPACE AUTOEXTEND_SIZE ENCRYPTION
	REPLICA_NUM BLOCK_SIZE USE_BLOOM_FILTER ENABLE_MACRO_BLOCK_BLOOM_FILTER TABLET_SIZE PCTFREE PCTUSED INITRANS MAXTRANS
	TABLEGROUP PRIMARY_ZONE LOCALITY TABLE_MODE DUPLICATE_SCOPE DUPLICATE_READ_CONSISTENCY PROGRESSIVE_MERGE_NUM
	LOB_INROW_THRESHOLD MICRO_INDEX_CLUSTERED AUTO_INCREMENT_MODE ORGANIZATION PARALLEL
	AUTO_INCREMENT_CACHE_SIZE MERGE_ENGINE SEMISTRUCT_ENCODING_TYPE INSERT_METHOD`)

// storagePhrases take no value. A phrase comes before those that it starts with.
var storagePhrases = []string{
	"COMPRESS FOR ARCHIVE HIGH", "COMPRESS FOR ARCHIVE LOW", "COMPRESS FOR ARCHIVE", "COMPRESS FOR QUERY LOW", "COMPRESS FOR QUERY",
	"COMPRESS FOR OLTP", "COMPRESS BASIC", "COMPRESS", "NOCOMPRESS", "NOPARALLEL", "LOGGING", "NOLOGGING",
	"ENABLE ROW MOVEMENT", "DISABLE ROW MOVEMENT", "STORAGE DISK", "STORAGE MEMORY",
}

// Parse implements participle.Parseable.
func (*StorageOption) Parse(tokens *lexer.PeekingLexer) error {
	p := newParser(tokens)
	if !p.storageOption() {
		return participle.NextMatch
	}
	return p.err
}

func (p *parser) storageOption() (found bool) {
	switch {
	case p.phrase(storagePhrases...) != "":
		return true
	case p.oracle && p.accept("STORAGE", "("):
		for !p.Peek().EOF() && !p.sees(")") {
			p.Next()
		}
		p.expect(")")
		return true
	case storageSettings[p.word()]:
		p.Next()
	case p.phrase("DATA DIRECTORY", "INDEX DIRECTORY", "STORAGE ENGINE") == "":
		return false
	}
	p.accept("=")
	if p.Peek().EOF() || p.Peek().Type == symbolToken {
		p.fail("expected the value of the option")
	}
	p.Next()
	return true
}
