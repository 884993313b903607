package shell

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/directload/directload/internal/console"
	"github.com/directload/directload/internal/sql"
	"github.com/directload/directload/table"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// typeAhead makes text what the line editor reads, and drops the prompts that it prints.
func typeAhead(t *testing.T, text string) {
	keys, screen := must(os.CreateTemp(t.TempDir(), "")), must(os.CreateTemp(t.TempDir(), ""))
	must(keys.WriteString(text))
	must(keys.Seek(0, 0))
	stdin, stdout := os.Stdin, os.Stdout
	os.Stdin, os.Stdout = keys, screen
	t.Cleanup(func() {
		os.Stdin, os.Stdout = stdin, stdout
		_, _ = keys.Close(), screen.Close()
	})
}

func TestInterruptCancelsTheStatementAndNotThePrompt(t *testing.T) {
	engine := must(sql.Open(sql.Config{Dir: filepath.Join(t.TempDir(), "data")}))
	t.Cleanup(func() { _ = engine.Close() })
	var holderOut, out bytes.Buffer
	holder := Shell{Session: must(engine.NewSession(table.MySQL)), Out: &holderOut, Err: &holderOut, NoHeader: true}
	defer holder.Session.Close()
	hold := func(script string) string {
		holderOut.Reset()
		holder.RunScript(t.Context(), strings.NewReader(script))
		return holderOut.String()
	}
	hold("CREATE TABLE t (id INT); BEGIN; INSERT INTO t VALUES (1)")

	const blocked, later = "INSERT INTO t SELECT 2;\n", "SELECT COUNT(*) AS n\nFROM t;\n"
	typeAhead(t, blocked+"SET @password = 'x';\nSET @url = 's3://b/k?access_key=x';\n"+later)
	history, interrupts, status := filepath.Join(t.TempDir(), "history"), make(chan struct{}, 1), make(chan int)
	prompt := Shell{Session: must(engine.NewSession(table.MySQL)), Out: &out, Err: &out}
	go func() { status <- prompt.RunPrompt(t.Context(), &console.Editor{History: history}, interrupts) }()
	for hold("SELECT store_status FROM __all_virtual_load_data_stat") != "none\n" {
		time.Sleep(time.Millisecond)
	}
	interrupts <- struct{}{}

	if got := <-status; got != 0 {
		t.Errorf("the exit status is %d", got)
	}
	for _, want := range []string{"\nERROR 1317 (70100): Query execution was interrupted\n", "| 0 |\n+---+\n1 row in set (", "Bye\n"} {
		if !strings.Contains(out.String(), want) {
			t.Errorf("%q is not in:\n%s", want, &out)
		}
	}
	if got, want := string(must(os.ReadFile(history))), blocked+"SELECT COUNT(*) AS n FROM t;\n"; got != want {
		t.Errorf("the history is %q, want %q", got, want)
	}
}
